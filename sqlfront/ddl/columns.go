package ddl

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"cellar/catalog"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/describe"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
)

// MySQL's limits on a table. Comments are measured in characters.
const (
	maxColumns      = 4096
	maxComment      = 1024
	maxTableComment = 2048
)

func checkComment(comment string, most int, code sqlerr.Code, kind, name string) error {
	if utf8.RuneCountInString(comment) > most {
		return sqlerr.New(code, "Comment for %s '%s' is too long (max = %d)", kind, name, most)
	}
	return nil
}

func (d *draft) unknownColumn(name string) error {
	return sqlerr.New(sqlerr.UnknownColumn, "Unknown column '%s' in '%s'", name, d.Name)
}

func (d *draft) column(id catalog.ColumnID) *catalog.Column { return &d.Columns[d.Position(id)] }

// define builds a column that has no id or family yet.
func (d *draft) define(given *grammar.Column) (catalog.Column, error) {
	c := catalog.Column{
		Name: given.Name, Nullable: !given.NotNull && (!given.AutoIncrement || given.Null),
		AutoIncrement: given.AutoIncrement, Comment: given.Comment,
	}
	var err error
	if c.Type, err = typeOf(c.Name, given.Type, columns.Collation(d.Collation)); err != nil {
		return c, err
	}
	if c.AutoIncrement && !c.Type.Kind.IsInteger() {
		return c, badSpecifier(c.Name)
	}
	if given.Generated != nil {
		if c.AutoIncrement || given.OnUpdate != nil || given.Default != (grammar.Default{}) {
			return c, sqlerr.New(sqlerr.WrongUsage, "Incorrect usage of DEFAULT, ON UPDATE or AUTO_INCREMENT and generated column")
		}
		c.Generated, c.Virtual = "("+grammar.ExpressionText(given.Generated)+")", !given.Stored
		return c, checkGenerated(c.Name, given.Generated)
	}
	if given.OnUpdate != nil {
		if c.OnUpdate = nowText(&c.Type, *given.OnUpdate); c.OnUpdate == "" {
			return c, sqlerr.New(sqlerr.InvalidOnUpdate, "Invalid ON UPDATE clause for '%s' column", c.Name)
		}
	}
	return c, d.setDefault(&c, given.Default)
}

// nowText spells CURRENT_TIMESTAMP of so many digits, or returns nothing if the type is another.
func nowText(t *catalog.Type, digits int) string {
	switch {
	case t.Kind != catalog.KindDatetime && t.Kind != catalog.KindTimestamp, t.Scale != digits:
		return ""
	case digits == 0:
		return describe.Now
	}
	return describe.Now + "(" + strconv.Itoa(digits) + ")"
}

func (d *draft) setDefault(c *catalog.Column, given grammar.Default) error {
	invalid := sqlerr.New(sqlerr.InvalidDefault, "Invalid default value for '%s'", c.Name)
	c.Default = ""
	switch {
	case given.Literal != nil:
		literal, err := d.compiler.Compile(d.ctx, &catalog.Table{}, grammar.ExpressionText(given.Literal))
		if err != nil {
			return invalid
		}
		value, err := literal.Eval(d.ctx, nil)
		switch {
		case err != nil, value == nil && !c.Nullable && !c.AutoIncrement:
			return invalid
		case value == nil:
			return nil
		case isLarge(&c.Type), c.Type.Kind == catalog.KindJSON:
			err := sqlerr.New(sqlerr.LargeDefault, "BLOB, TEXT, GEOMETRY or JSON column '%s' can't have a default value", c.Name)
			return d.excuse(value == "" && !d.session.Variables().Strict, err)
		}
		cell, err := columns.Store(d.ctx, c, value, literal.Type(d.ctx), 1, false)
		if err != nil {
			return invalid
		}
		c.Default = describe.Literal(&c.Type, cell)
	case given.Now != nil:
		if c.Default = nowText(&c.Type, *given.Now); c.Default == "" {
			return invalid
		}
	case given.Expression != nil:
		if err := checkDefault(c.Name, given.Expression); err != nil {
			return err
		}
		c.Default = "(" + grammar.ExpressionText(given.Expression) + ")"
	}
	if c.Default != "" && (c.AutoIncrement || c.Generated != "") {
		return invalid
	}
	return nil
}

// editColumns applies the clauses that name a column as it was before the statement.
func (d *draft) editColumns(n *grammar.AlterTable) error {
	edited := map[catalog.ColumnID]bool{}
	take := func(name string) (*catalog.Column, error) {
		i := d.old.PositionOf(name)
		if i < 0 || edited[d.old.Columns[i].ID] || d.Position(d.old.Columns[i].ID) < 0 {
			return nil, d.unknownColumn(name)
		}
		edited[d.old.Columns[i].ID] = true
		return d.column(d.old.Columns[i].ID), nil
	}
	for i := range n.Columns {
		if n.Columns[i].Replaces == "" {
			continue
		}
		c, err := take(n.Columns[i].Replaces)
		if err != nil {
			return err
		}
		next, err := d.define(&n.Columns[i])
		if err != nil {
			return err
		}
		next.ID, next.Family = c.ID, c.Family
		*c = next
	}
	for _, rename := range n.Renames {
		if rename.Object == grammar.ColumnObject {
			c, err := take(rename.From)
			if err != nil {
				return err
			}
			c.Name = rename.To
		}
	}
	for _, given := range n.Defaults {
		c, err := take(given.Column)
		if err == nil {
			err = d.setDefault(c, given.Default)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addColumns adds the new columns, and moves those that name a place.
func (d *draft) addColumns(given []grammar.Column) error {
	if len(given) > maxColumns {
		return errTooManyColumns
	}
	for i := range given {
		g := &given[i]
		var c catalog.Column
		at := len(d.Columns)
		switch {
		case g.Replaces != "":
			at = d.Position(d.old.Columns[d.old.PositionOf(g.Replaces)].ID)
			c = d.Columns[at]
			d.Columns = slices.Delete(d.Columns, at, at+1)
		case g.IfNotExists && d.PositionOf(g.Name) >= 0:
			sqlerr.Note(d.session, duplicateColumn(g.Name))
			continue
		default:
			var err error
			if c, err = d.define(g); err != nil {
				return err
			}
			c.ID = d.newIDs[catalog.Fold(c.Name)]
		}
		if g.First {
			at = 0
		} else if g.After != "" {
			if at = d.PositionOf(g.After) + 1; at == 0 {
				return d.unknownColumn(g.After)
			}
		}
		d.Columns = slices.Insert(d.Columns, at, c)
		d.declaredNull[c.ID] = g.Null
	}
	return nil
}

var errTooManyColumns = sqlerr.New(sqlerr.TooManyColumns, "Too many columns")

func duplicateColumn(name string) error {
	return sqlerr.New(sqlerr.DuplicateColumn, "Duplicate column name '%s'", name)
}

// dropColumn takes a column out of the table and its indexes, where an added column of its name takes its place.
func (d *draft) dropColumn(id catalog.ColumnID) error {
	c := *d.column(id)
	for _, key := range d.ForeignKeys {
		if slices.Contains(key.Columns, id) {
			return sqlerr.New(sqlerr.ColumnInForeignKey, "Cannot drop column '%s': needed in a foreign key constraint '%s'", c.Name, key.Name)
		}
	}
	if d.IsDynamic(d.Position(id)) {
		d.Families = slices.DeleteFunc(d.Families, func(f catalog.Family) bool { return f.ID == c.Family })
	}
	d.Columns = slices.DeleteFunc(d.Columns, func(c catalog.Column) bool { return c.ID == id })
	without := func(parts []catalog.KeyPart) []catalog.KeyPart {
		i := slices.IndexFunc(parts, func(part catalog.KeyPart) bool { return part.Column == id })
		if i < 0 {
			return parts
		}
		if successor, added := d.newIDs[catalog.Fold(c.Name)]; added {
			parts[i].Column = successor
			return parts
		}
		return slices.Delete(parts, i, i+1)
	}
	d.Key = without(d.Key)
	for i := range d.Indexes {
		d.Indexes[i].Parts = without(d.Indexes[i].Parts)
	}
	d.Indexes = slices.DeleteFunc(d.Indexes, func(index catalog.Index) bool { return len(index.Parts) == 0 })
	// A check on this column alone goes with it.
	d.Checks = slices.DeleteFunc(d.Checks, func(check catalog.Check) bool {
		read := d.columnsRead(check.Expression)
		return len(read) == 1 && strings.EqualFold(read[0], c.Name)
	})
	return nil
}

func (d *draft) convertText(to grammar.Text) error {
	collation, err := collationOf(to, 0)
	if err != nil {
		return err
	}
	d.Collation = collation.Name()
	for i := range d.Columns {
		if c := &d.Columns[i]; c.Type.Collation != 0 {
			if c.Type, err = converted(c.Name, c.Type, collation); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *draft) checkColumns() error {
	switch {
	case len(d.Columns) > maxColumns:
		return errTooManyColumns
	case len(d.Columns) == 0 && len(d.old.Columns) > 0:
		return sqlerr.New(sqlerr.LastColumn, "You can't delete all columns with ALTER TABLE; use DROP TABLE instead")
	case len(d.Columns) == 0:
		return sqlerr.New(sqlerr.NoColumns, "A table must have at least 1 column")
	}
	seen := map[string]bool{}
	for _, c := range d.Columns {
		if err := checkName(c.Name, "column", sqlerr.BadColumnName); err != nil {
			return err
		}
		if err := checkComment(c.Comment, maxComment, sqlerr.ColumnCommentTooLong, "field", c.Name); err != nil {
			return err
		}
		if seen[catalog.Fold(c.Name)] {
			return duplicateColumn(c.Name)
		}
		seen[catalog.Fold(c.Name)] = true
	}
	return nil
}
