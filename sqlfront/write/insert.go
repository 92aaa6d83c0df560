package write

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/sqlerr"
)

// input is a value that a statement gives for a column. Its type is nil if it gives none.
type input struct {
	value any
	typ   sql.Type
}

// source is the VALUES list or the query of an INSERT.
type source struct {
	node sql.Node
	// tuples is nil for a query.
	tuples [][]sql.Expression
	// positions holds where each of the source's columns goes.
	positions []int
	width     int
}

func sourceOf(ctx *sql.Context, n *plan.InsertInto) source {
	// The library's projection into the table's order would convert defaults by its own rules.
	schema := n.Destination.Schema(ctx)
	s := source{node: n.Source.Children()[0], width: len(schema)}
	if values, ok := s.node.(*plan.Values); ok {
		s.tuples = values.ExpressionTuples
	}
	for _, name := range n.ColumnNames {
		s.positions = append(s.positions, schema.IndexOfColName(name))
	}
	return s
}

// eachInput passes the source's rows to act, in the order of the destination's columns.
func (s *Statement) eachInput(ctx *sql.Context, from source, act func([]input) error) error {
	var schema sql.Schema
	if from.tuples == nil {
		schema = from.node.Schema(ctx)
	}
	inputs, number := make([]input, from.width), 0
	return s.eachRow(ctx, from.node, func(row sql.Row) error {
		row = row[len(row)-len(from.positions):]
		for i, position := range from.positions {
			switch {
			case from.tuples == nil:
				inputs[position] = input{row[i], schema[i].Type}
			case isDefault(from.tuples[number][i]):
				inputs[position] = input{}
			default:
				inputs[position] = input{row[i], from.tuples[number][i].Type(ctx)}
			}
		}
		number++
		return act(inputs)
	})
}

// inserter writes the rows of an INSERT or REPLACE.
type inserter struct {
	*Writer
	node *plan.InsertInto
	// lone is set for a VALUES list of one row.
	lone       bool
	duplicates int
	generated  bool
}

func (s *Statement) insert(ctx *sql.Context, n *plan.InsertInto) error {
	t, err := s.targetOf(ctx, n.Destination, "", "INSERT")
	if err != nil {
		return err
	}
	from := sourceOf(ctx, n)
	t.rowNumber, t.expectedRows = 0, len(from.tuples)
	it := &inserter{Writer: t.Writer, node: n, lone: len(from.tuples) == 1}
	if t.cells != nil {
		err = t.cells.putAll(ctx, n, from)
	} else {
		t.lenient = t.lenient || n.Ignore
		err = s.eachInput(ctx, from, func(inputs []input) error { return it.write(ctx, inputs) })
	}
	if err != nil {
		return err
	}
	if it.report(); !it.generated && s.InsertID == 0 {
		s.reportInsertID(ctx, slices.Concat(from.tuples...))
	}
	return nil
}

// report follows the last row.
func (it *inserter) report() {
	if !it.lone {
		it.statement.info = fmt.Sprintf("Records: %d  Duplicates: %d", it.rowNumber, it.duplicates)
	}
	if it.generated {
		it.session.RecordInsertID(it.statement.InsertID)
	}
}

func (it *inserter) write(ctx *sql.Context, inputs []input) error {
	it.rowNumber++
	row, omitted := make(engine.Row, len(it.table.Columns)), make([]bool, len(it.table.Columns))
	for i := range row {
		if omitted[i] = inputs[i].typ == nil; !omitted[i] {
			if err := it.take(ctx, row, i, inputs[i]); err != nil {
				return err
			}
		}
	}
	return it.add(ctx, row, omitted)
}

// take converts the value that is given for the column at position.
func (it *inserter) take(ctx *sql.Context, row engine.Row, position int, given input) (err error) {
	if row[position], err = it.store(ctx, position, given.value, given.typ); err != nil {
		return err
	}
	// The defaults of other columns see the zero that stands in for an ignored NULL.
	if it.node.Ignore && len(it.triggers) == 0 && !it.table.Columns[position].AutoIncrement {
		return it.requireValue(ctx, row, position)
	}
	return nil
}

func (it *inserter) add(ctx *sql.Context, row engine.Row, omitted []bool) error {
	if err := it.fillDefaults(ctx, row, omitted); err != nil {
		return err
	}
	done, err := it.attempt(it.node.Ignore, func() error { return it.put(ctx, row, omitted) })
	if !done {
		it.duplicates++
	}
	return err
}

func (it *inserter) put(ctx *sql.Context, row engine.Row, omitted []bool) error {
	if err := it.beforeInsert(ctx, row); err != nil {
		return err
	}
	if err := it.fillMissing(ctx, row, omitted, it.lone && !it.node.Ignore); err != nil {
		return err
	}
	generated, err := it.number(ctx, row)
	if err != nil {
		return err
	}
	if err := it.Complete(ctx, row); err != nil {
		return err
	}
	for {
		err := it.insert(ctx, row)
		duplicate, ok := errors.AsType[*engine.DuplicateError](err)
		switch {
		case err == nil:
			it.count(row, generated)
			return it.finishRow(ctx, ast.InsertStr, nil, row)
		case !ok || !it.node.IsReplace && !it.node.OnDupExprs.HasUpdates():
			return err
		}
		old, err := it.current(ctx, cloneRow(duplicate.Existing))
		switch {
		case err != nil:
			return err
		case old == nil: // deleted while this statement waited for it
		case !it.node.IsReplace:
			if generated {
				it.reserved.giveBack()
			}
			return it.updateDuplicate(ctx, old, row)
		default:
			if _, err := it.deleteRow(ctx, old, false); err != nil {
				return err
			}
			// MySQL counts a row that is replaced by its equal once.
			if !sameCells(old, row) || it.narrowed || len(it.triggers) > 0 {
				it.statement.Affected++
				it.duplicates++
			}
		}
	}
}

func (it *inserter) count(row engine.Row, generated bool) {
	it.statement.Affected++
	if !it.generated {
		it.statement.InsertID, it.generated = it.idOf(row), generated
	}
}

// fillDefaults gives the omitted columns their defaults: first the constants, which expressions may read.
func (w *Writer) fillDefaults(ctx *sql.Context, row engine.Row, omitted []bool) error {
	for _, expressions := range []bool{false, true} {
		for i := range row {
			if text := w.table.Columns[i].Default; omitted[i] && text != "" && strings.HasPrefix(text, "(") == expressions {
				var err error
				if row[i], err = w.defaultOf(ctx, i, row); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// defaultOf returns the default of the column at position, which has one, in row.
func (w *Writer) defaultOf(ctx *sql.Context, position int, row engine.Row) (cell []byte, err error) {
	text := w.table.Columns[position].Default
	if w.defaults == nil {
		w.defaults = make([]sql.Expression, len(row))
	}
	if w.defaults[position] == nil {
		if w.defaults[position], err = w.compiler.Compile(ctx, w.table, text); err != nil {
			return nil, err
		}
	}
	var values sql.Row
	if strings.HasPrefix(text, "(") {
		if values, err = columns.Values(ctx, w.table, row); err != nil {
			return nil, err
		}
	}
	return w.evaluate(ctx, position, w.defaults[position], values)
}

// fillMissing deals with the NOT NULL columns that have neither a value nor a default.
// refuseNull refuses a NULL that was given, whatever the sql_mode.
func (w *Writer) fillMissing(ctx *sql.Context, row engine.Row, omitted []bool, refuseNull bool) error {
	for i := range row {
		c := &w.table.Columns[i]
		if row[i] != nil || c.Nullable || c.Hidden || c.AutoIncrement || c.Generated != "" {
			continue
		}
		var err error
		switch {
		case omitted[i] && c.Type.Kind == catalog.KindEnum:
			row[i], err = columns.Zero(ctx, &c.Type)
		case omitted[i]:
			err = w.fillZero(ctx, row, i, errNoDefault(c))
		case refuseNull:
			err = sqlerr.Null(c.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func errNoDefault(c *catalog.Column) error {
	return sqlerr.New(sqlerr.NoDefault, "Field '%s' doesn't have a default value", c.Name)
}

func (it *inserter) updateDuplicate(ctx *sql.Context, old, proposed engine.Row) error {
	before, err := columns.Values(ctx, it.table, old)
	if err != nil {
		return err
	}
	values, err := columns.Values(ctx, it.table, proposed)
	if err != nil {
		return err
	}
	// The assignments read the existing row followed by the proposed one.
	both := slices.Concat(before, values)
	row, assigned := slices.Clone(old), make([]bool, len(old))
	assignments := it.node.OnDupExprs.ExplicitUpdateExprs()
	for _, e := range assignments {
		set := e.(*expression.SetField)
		position := it.table.PositionOf(set.LeftChild.(sql.Nameable).Name())
		if err := it.assign(ctx, set.RightChild, both, position, row, both); err != nil {
			return err
		}
		assigned[position] = true
	}
	changed, err := it.updateRow(ctx, old, row, assigned)
	s := it.statement
	switch {
	case changed:
		s.Affected += 2
		it.duplicates++
		if !it.generated {
			s.InsertID = it.idOf(row)
		}
	case s.CountMatches:
		s.Affected++
		it.duplicates++
	}
	if !it.generated {
		s.reportInsertID(ctx, assignments)
	}
	return err
}
