package ddl

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/write"
)

// defaults fills in the columns that a statement gives no value.
type defaults struct {
	*statement
	table *catalog.Table
	// positions holds those of the columns, with the ones whose default may read others last.
	positions   []int
	expressions map[int]sql.Expression
	// zeroes gives a NOT NULL column without a default its type's zero, as ADD COLUMN does.
	zeroes bool
}

func (s *statement) defaultsOf(t *catalog.Table, given []bool) (*defaults, error) {
	d := &defaults{statement: s, table: t, expressions: map[int]sql.Expression{}}
	var last []int
	for i, c := range t.Columns {
		if given[i] || c.Hidden || c.AutoIncrement || c.Generated != "" {
			continue
		}
		if strings.HasPrefix(c.Default, "(") {
			last = append(last, i)
		} else {
			d.positions = append(d.positions, i)
		}
		if c.Default != "" {
			var err error
			if d.expressions[i], err = s.compiler.Compile(s.ctx, t, c.Default); err != nil {
				return nil, err
			}
		}
	}
	d.positions = append(d.positions, last...)
	return d, nil
}

func (d *defaults) fill(row engine.Row, number int) (err error) {
	for _, i := range d.positions {
		switch c := &d.table.Columns[i]; {
		case c.Default != "":
			row[i], err = d.evaluate(c, d.expressions[i], row, number)
		case c.Nullable:
		case d.zeroes && isDate(&c.Type): // sql_mode may forbid this zero.
			row[i], err = columns.Store(d.ctx, c, "0000-00-00", nil, number, !d.session.Variables().Strict)
		case d.zeroes || !d.session.Variables().Strict:
			row[i], err = columns.Zero(d.ctx, &c.Type)
		default:
			err = sqlerr.New(sqlerr.NoDefault, "Field '%s' doesn't have a default value", c.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *defaults) evaluate(c *catalog.Column, e sql.Expression, row engine.Row, number int) (cell []byte, err error) {
	var values sql.Row
	if strings.HasPrefix(c.Default, "(") {
		if values, err = columns.Values(d.ctx, d.table, row); err != nil {
			return nil, err
		}
	}
	value, err := e.Eval(d.ctx, values)
	if err != nil {
		return nil, err
	}
	return columns.Store(d.ctx, c, value, e.Type(d.ctx), number, !d.session.Variables().Strict)
}

// changesCells reports whether any stored row may need other cells, or may not fit, after the statement.
func (d *draft) changesCells() bool {
	return slices.ContainsFunc(d.Columns, func(c catalog.Column) bool {
		i := d.old.Position(c.ID)
		if i < 0 {
			return !c.Nullable || c.Default != "" || c.Generated != "" || c.AutoIncrement
		}
		old := &d.old.Columns[i]
		return !old.Type.SameCells(&c.Type) || old.Nullable && !c.Nullable || c.AutoIncrement && !old.AutoIncrement ||
			c.Generated != "" && c.Generated != old.Generated || !old.Type.Equal(&c.Type) && d.derivedFrom(&c) != ""
	})
}

// converter turns the rows of a table into those of its next version.
type converter struct {
	*defaults
	old    *catalog.Table
	writer *write.Writer
	// sources holds each column's position in old, or -1, and sourceTypes its type there if that changes.
	sources     []int
	sourceTypes []sql.Type
	count       int
	// numbers is set if a column becomes AUTO_INCREMENT, and next is the value to give.
	numbers bool
	next    uint64
}

func (d *draft) newConverter(next uint64) (c *converter, err error) {
	t := d.Clone()
	c = &converter{old: d.old, writer: write.NewWriter(d.session, d.compiler, t), next: max(next, 1)}
	given := make([]bool, len(t.Columns))
	for i, column := range t.Columns {
		source := d.old.Position(column.ID)
		var from sql.Type
		if given[i] = source >= 0; given[i] && !d.old.Columns[source].Type.SameCells(&column.Type) {
			from = d.old.Columns[source].Type.SQL()
		}
		c.sources, c.sourceTypes = append(c.sources, source), append(c.sourceTypes, from)
		c.numbers = c.numbers || column.AutoIncrement && (source < 0 || !d.old.Columns[source].AutoIncrement)
	}
	if c.defaults, err = d.defaultsOf(t, given); err != nil {
		return nil, err
	}
	c.zeroes = true
	return c, nil
}

func (c *converter) convert(old engine.Row) (row engine.Row, err error) {
	c.count++
	row = make(engine.Row, len(c.sources))
	for i, source := range c.sources {
		column := &c.table.Columns[i]
		if source >= 0 && column.Generated == "" {
			if row[i], err = c.recast(i, old[source]); err != nil {
				return nil, err
			}
		}
		if column.AutoIncrement && c.numbers {
			if row[i], err = c.number(column, row[i]); err != nil {
				return nil, err
			}
		}
	}
	if err := c.fill(row, c.count); err != nil {
		return nil, err
	}
	return row, c.writer.Complete(c.ctx, row)
}

func (c *converter) recast(i int, cell []byte) ([]byte, error) {
	column, strict := &c.table.Columns[i], c.session.Variables().Strict
	switch {
	case cell == nil && strict && !column.Nullable && !column.AutoIncrement:
		return nil, &engine.NullError{Column: column.Name}
	case cell == nil || c.sourceTypes[i] == nil:
		return cell, nil
	}
	value, err := columns.Value(c.ctx, &c.old.Columns[c.sources[i]].Type, cell)
	if err != nil {
		return nil, err
	}
	return columns.Store(c.ctx, column, value, c.sourceTypes[i], c.count, !strict)
}

// number replaces NULL and zero in a column that becomes AUTO_INCREMENT.
func (c *converter) number(column *catalog.Column, cell []byte) ([]byte, error) {
	if cell != nil && (catalog.Uint(cell) != 0 || c.session.Variables().NoAutoValueOnZero) {
		if column.Type.Unsigned || catalog.Int(cell) > 0 {
			c.next = max(c.next, catalog.Uint(cell)+1)
		}
		return cell, nil
	}
	if _, greatest := column.Type.IntegerRange(); c.next > greatest {
		return nil, sqlerr.New(sqlerr.AutoIncrementExhausted, "Failed to read auto-increment value from storage engine")
	}
	c.next++
	return write.IntegerCell(&column.Type, c.next-1), nil
}
