package ddl

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
)

var (
	// sessionFunctions may stand in no expression of a table.
	sessionFunctions = strings.Fields(`benchmark found_rows get_lock is_free_lock is_used_lock last_insert_id load_file
		release_all_locks release_lock row_count row_generation sleep version`)
	// changingFunctions may stand only in a default: their value is not the row's alone.
	changingFunctions = strings.Fields(`connection_id curdate current_date current_role current_time current_timestamp
		current_user curtime database localtime localtimestamp now rand random_bytes schema session_user sysdate system_user
		user utc_date utc_time utc_timestamp uuid uuid_short`)
)

// forbidden returns the name of a function that an expression of a table may not call, or reports
// that it has something else which reaches beyond the row.
func forbidden(e ast.Expr, mayChange bool) (function string, variable, other bool) {
	grammar.Walk(e, func(node ast.SQLNode) {
		switch n := node.(type) {
		case *ast.ColName:
			variable = variable || strings.HasPrefix(n.Name.String(), "@")
		case *ast.Subquery, *ast.GroupConcatExpr, *ast.ValuesFuncExpr, *ast.Default:
			other = true
		case *ast.FuncExpr:
			name := n.Name.Lowered()
			changes := slices.Contains(changingFunctions, name) || name == "unix_timestamp" && len(n.Exprs) == 0
			if slices.Contains(sessionFunctions, name) || changes && !mayChange {
				function = name
			}
			other = other || n.IsAggregate() || n.Over != nil || n.Distinct || !n.Qualifier.IsEmpty()
		}
	})
	return function, variable, other
}

func defaultReadsVariable(column string) error {
	return sqlerr.New(sqlerr.DefaultVariable, "Default value expression of column '%s' cannot refer user or system variables.", column)
}

func checkGenerated(column string, e ast.Expr) error {
	switch function, variable, other := forbidden(e, false); {
	case function != "":
		return sqlerr.New(sqlerr.GeneratedNamedFunction, "Expression of generated column '%s' contains a disallowed function: %s.", column, function)
	case variable:
		return defaultReadsVariable(column)
	case other:
		return sqlerr.New(sqlerr.GeneratedFunction, "Expression of generated column '%s' contains a disallowed function.", column)
	}
	return nil
}

func checkDefault(column string, e ast.Expr) error {
	switch function, variable, other := forbidden(e, true); {
	case function != "":
		return sqlerr.New(sqlerr.DefaultNamedFunction, "Default value expression of column '%s' contains a disallowed function: %s.", column, function)
	case variable:
		return defaultReadsVariable(column)
	case other:
		return sqlerr.New(sqlerr.DefaultFunction, "Default value expression of column '%s' contains a disallowed function.", column)
	}
	return nil
}

func checkCondition(name string, e ast.Expr) error {
	switch function, variable, other := forbidden(e, false); {
	case function != "":
		return sqlerr.New(sqlerr.CheckFunction, "An expression of a check constraint '%s' contains disallowed function: %s.", name, function)
	case variable:
		return sqlerr.New(sqlerr.CheckVariable, "An expression of a check constraint '%s' cannot refer to a user or system variable.", name)
	case other:
		return sqlerr.New(sqlerr.CheckSubquery, "An expression of a check constraint '%s' contains disallowed function.", name)
	}
	return nil
}

// columnsRead names, once each, the columns that a stored expression reads. Only one in parentheses can.
func (d *draft) columnsRead(text string) (names []string) {
	if names, known := d.read[text]; known || !strings.HasPrefix(text, "(") {
		return names
	}
	e, err := grammar.ParseExpression(text, grammar.Mode{})
	if err != nil { // checkExpressions reports it
		return nil
	}
	grammar.Walk(e, func(node ast.SQLNode) {
		if column, ok := node.(*ast.ColName); ok && !slices.ContainsFunc(names, column.Name.EqualString) {
			names = append(names, column.Name.String())
		}
	})
	d.read[text] = names
	return names
}

// checkDependencies refuses to drop or rename a column that an expression which stays reads.
func (d *draft) checkDependencies() error {
	lost := func(text string) string {
		for _, name := range d.columnsRead(text) {
			if i := d.old.PositionOf(name); i >= 0 {
				if id := d.old.Columns[i].ID; d.Position(id) < 0 || !strings.EqualFold(d.column(id).Name, name) {
					return name
				}
			}
		}
		return ""
	}
	for _, old := range d.old.Columns {
		if d.Position(old.ID) < 0 {
			continue
		}
		c := d.column(old.ID)
		if name := lost(c.Generated); name != "" && c.Generated == old.Generated {
			return sqlerr.New(sqlerr.GeneratedDependency, "Column '%s' has a generated column dependency.", name)
		}
		if name := lost(c.Default); name != "" && c.Default == old.Default {
			return sqlerr.New(sqlerr.DefaultDependency, "Column '%s' of table '%s' has a default value expression dependency and cannot be dropped or renamed.", name, d.Name)
		}
	}
	for _, check := range d.Checks {
		if name := lost(check.Expression); name != "" {
			return sqlerr.New(sqlerr.CheckDependency, "Check constraint '%s' uses column '%s', hence column cannot be dropped or renamed.", check.Name, name)
		}
	}
	return nil
}

func (d *draft) checkExpressions() error {
	var texts []string
	for i, c := range d.Columns {
		for _, name := range d.columnsRead(c.Generated) {
			switch read := d.PositionOf(name); {
			case read < 0:
				return sqlerr.New(sqlerr.UnknownColumn, "Unknown column '%s' in 'generated column function'", name)
			case read >= i && d.Columns[read].Generated != "":
				return sqlerr.New(sqlerr.GeneratedOrder, "Generated column can refer only to generated columns defined prior to it.")
			case d.Columns[read].AutoIncrement:
				return sqlerr.New(sqlerr.GeneratedAutoIncrement, "Generated column '%s' cannot refer to auto-increment column.", c.Name)
			}
		}
		for _, name := range d.columnsRead(c.Default) {
			switch read := d.PositionOf(name); {
			case read < 0:
				return sqlerr.New(sqlerr.UnknownColumn, "Unknown column '%s' in 'default value expression'", name)
			case d.Columns[read].Generated != "":
				return sqlerr.Unsupported("a default that reads a generated column")
			case read >= i && strings.HasPrefix(d.Columns[read].Default, "("):
				return sqlerr.New(sqlerr.DefaultOrder, "Default value expression of column '%s' cannot refer to a column defined after it "+
					"if that column is a generated column or has an expression as default value.", c.Name)
			case d.Columns[read].AutoIncrement:
				return sqlerr.New(sqlerr.DefaultAutoIncrement, "Default value expression of column '%s' cannot refer to an auto-increment column.", c.Name)
			}
		}
		texts = append(texts, c.Generated, c.Default)
	}
	for _, check := range d.Checks {
		if err := d.checkColumnsOfCheck(check); err != nil {
			return err
		}
		texts = append(texts, check.Expression)
	}
	for _, text := range texts {
		if strings.HasPrefix(text, "(") {
			if _, err := d.compiler.Compile(d.ctx, d.Table, text); err != nil {
				return err
			}
		}
	}
	return nil
}

// derivedFrom describes a generated column or a check that the column is or feeds, if there is one.
func (d *draft) derivedFrom(c *catalog.Column) string {
	reads := func(text string) bool {
		return slices.ContainsFunc(d.columnsRead(text), func(name string) bool { return strings.EqualFold(name, c.Name) })
	}
	for _, other := range d.Columns {
		if other.Generated != "" && (other.ID == c.ID || reads(other.Generated)) {
			return "generated column '" + other.Name + "'"
		}
	}
	for _, check := range d.Checks {
		if check.Enforced && reads(check.Expression) {
			return "check constraint '" + check.Name + "'"
		}
	}
	return ""
}
