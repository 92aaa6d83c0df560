package programs

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/session"
	"cellar/sqlfront/sqlerr"
)

// Trigger is a trigger, parsed for the use of one statement.
type Trigger struct {
	// Time and Event are spelled as vitess spells them, such as ast.BeforeStr and ast.InsertStr.
	Time, Event string
	Body        ast.Statement

	table    *catalog.Table
	database string
	definer  grammar.Account
	program  *program
}

// Triggers returns the triggers of t, in the order that they fire.
func Triggers(c *catalog.Catalog, t *catalog.Table) ([]*Trigger, error) {
	d := c.DatabaseByID(t.Database)
	var triggers []*Trigger
	for _, definition := range d.Triggers {
		if definition.Table != t.ID {
			continue
		}
		create, err := parse(definition)
		if err != nil {
			return nil, err
		}
		spec := create.AST.(*ast.DDL).TriggerSpec
		triggers = append(triggers, &Trigger{
			Time: strings.ToLower(spec.Time), Event: strings.ToLower(spec.Event), Body: spec.Body,
			table: t, database: d.Name, definer: create.Schema.(*grammar.Trigger).Definer,
		})
	}
	return triggers, nil
}

// Fire runs the trigger for one row. Either of old and row may be nil. SET NEW.c changes row.
func (t *Trigger) Fire(ctx *sql.Context, runner Runner, old, row engine.Row) error {
	if t.program == nil {
		t.program = newProgram(runner)
	}
	for i := range t.table.Columns {
		c := &t.table.Columns[i]
		name := strings.ToLower(c.Name)
		if old != nil {
			cell := old[i]
			t.program.scope.variables["old."+name] = variable{c, &cell}
		}
		if row != nil {
			t.program.scope.variables["new."+name] = variable{c, &row[i]}
		}
	}
	// What a trigger inserts does not change LAST_INSERT_ID() for its caller.
	lastInsertID := &session.Of(ctx).GetLastQueryInfo().LastInsertId
	defer lastInsertID.Store(lastInsertID.Load())
	return t.program.enter(ctx, frame{table: t.table}, t.database, t.definer, t.Body)
}

// CheckTrigger refuses a new trigger of t that misuses NEW or OLD.
func CheckTrigger(t *catalog.Table, spec *ast.TriggerSpec) (err error) {
	missing := map[string]string{ast.InsertStr: "OLD", ast.DeleteStr: "NEW"}[strings.ToLower(spec.Event)]
	grammar.Walk(spec.Body, func(node ast.SQLNode) {
		switch n := node.(type) {
		case *ast.SetVarExpr:
			switch row := strings.ToUpper(n.Name.Qualifier.String()); {
			case row == "OLD":
				err = sqlerr.New(sqlerr.TriggerRowReadOnly, "Updating of OLD row is not allowed in trigger")
			case row == "NEW" && strings.EqualFold(spec.Time, ast.AfterStr):
				err = sqlerr.New(sqlerr.TriggerRowReadOnly, "Updating of NEW row is not allowed in after trigger")
			}
		case *ast.ColName:
			switch row := strings.ToUpper(n.Qualifier.String()); {
			case row != "OLD" && row != "NEW":
			case row == missing:
				err = sqlerr.New(sqlerr.NoTriggerRow, "There is no %s row in on %s trigger", row, strings.ToUpper(spec.Event))
			case t.PositionOf(n.Name.String()) < 0:
				err = sqlerr.New(sqlerr.UnknownColumn, "Unknown column '%s' in '%s'", n.Name.String(), row)
			}
		}
	})
	return err
}
