package write

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/sqlerr"
)

// insertIter writes the rows of an INSERT or REPLACE, and yields the new ones for AFTER triggers.
type insertIter struct {
	*Writer
	node    *plan.InsertInto
	source  sql.RowIter
	outcome *Outcome
	// from holds the types of the source's values, by column, where they are known.
	from []sql.Type
	// values is the statement's VALUES list, if it has one.
	values *plan.Values

	duplicates int
	generated  bool
}

func buildInsert(ctx *sql.Context, builder sql.NodeExecBuilder, n *plan.InsertInto, row sql.Row) (sql.RowIter, error) {
	w := writerOf(ctx, n.Destination)
	if w == nil {
		return nil, plan.ErrInsertIntoNotSupported.New()
	}
	outcome, outermost := claimOutcome(ctx)
	it := &insertIter{Writer: w, node: n, outcome: outcome}
	w.lenient, w.rowNumber = w.lenient || n.Ignore, 0
	var err error
	if n.IsReplace {
		err = w.refuseTriggers(ctx, ast.DeleteStr, "REPLACE")
	} else if n.OnDupExprs.HasUpdates() {
		err = w.refuseTriggers(ctx, ast.UpdateStr, "ON DUPLICATE KEY UPDATE")
		outcome.setsInsertID = callsLastInsertID(ctx, n.OnDupExprs.ExplicitUpdateExprs())
	}
	if err != nil {
		return nil, err
	}
	it.describeSource(ctx)
	it.source, err = buildSource(ctx, builder, n.Source, row, outermost)
	return it, err
}

// describeSource looks beneath the projection that puts the source's values in the table's order.
func (it *insertIter) describeSource(ctx *sql.Context) {
	node := it.node.Source
	for {
		trigger, ok := node.(*plan.TriggerExecutor)
		if !ok {
			break
		}
		node = trigger.Left()
	}
	project, ok := node.(*plan.Project)
	if !ok {
		return
	}
	if it.values, ok = project.Child.(*plan.Values); ok {
		return
	}
	schema := project.Child.Schema(ctx)
	it.from = make([]sql.Type, len(it.table.Columns))
	for i, name := range it.node.ColumnNames {
		if position := it.table.PositionOf(name); position >= 0 && i < len(schema) {
			it.from[position] = schema[i].Type
		}
	}
}

func (it *insertIter) Next(ctx *sql.Context) (sql.Row, error) {
	for {
		values, err := nextRow(ctx, it.source)
		if err == io.EOF {
			it.finish()
		}
		if err != nil {
			return nil, err
		}
		it.rowNumber++
		values = values[len(values)-len(it.table.Columns):]
		row, err := it.cellsOf(ctx, values, it.from)
		if err != nil {
			return nil, err
		}
		inserted := false
		done, err := it.attempt(it.node.Ignore, func() (err error) {
			inserted, err = it.put(ctx, row)
			return err
		})
		switch {
		case err != nil:
			return nil, err
		case !done:
			it.duplicates++
		case inserted && it.node.HasAfterTrigger:
			return columns.Values(ctx, it.table, row)
		case inserted:
			return values, nil
		}
	}
}

func (it *insertIter) finish() {
	if it.values == nil || len(it.values.ExpressionTuples) > 1 {
		it.outcome.info = fmt.Sprintf("Records: %d  Duplicates: %d", it.rowNumber, it.duplicates)
	}
	if it.generated {
		it.session.RecordInsertID(it.outcome.InsertID)
	}
}

// put writes one row, and reports whether it went in as a new one.
func (it *insertIter) put(ctx *sql.Context, row engine.Row) (bool, error) {
	if err := it.fillMissing(ctx, row); err != nil {
		return false, err
	}
	generated, err := it.number(ctx, row)
	if err != nil {
		return false, err
	}
	if err := it.Complete(ctx, row); err != nil {
		return false, err
	}
	for {
		err := it.insert(ctx, row)
		duplicate, ok := errors.AsType[*engine.DuplicateError](err)
		switch {
		case err == nil:
			it.count(row, generated)
			return true, nil
		case !ok || !it.node.IsReplace && !it.node.OnDupExprs.HasUpdates():
			return false, err
		}
		old, err := it.current(ctx, cloneRow(duplicate.Existing))
		switch {
		case err != nil:
			return false, err
		case old == nil: // deleted while this statement waited for it
		case !it.node.IsReplace:
			return false, it.updateDuplicate(ctx, old, row)
		default:
			if _, err := it.remove(ctx, old, 0); err != nil {
				return false, err
			}
			// MySQL counts a row that is replaced by its equal once.
			if !sameCells(old, row) {
				it.outcome.Affected++
				it.duplicates++
			}
		}
	}
}

func (it *insertIter) count(row engine.Row, generated bool) {
	it.outcome.Affected++
	if it.generated {
		return
	}
	it.outcome.InsertID, it.generated = it.idOf(row), generated
	if generated {
		it.outcome.lastInsertID = it.outcome.InsertID
	}
}

// fillMissing deals with the NOT NULL columns that have neither a value nor a default.
func (it *insertIter) fillMissing(ctx *sql.Context, row engine.Row) error {
	for i := range row {
		c := &it.table.Columns[i]
		if row[i] != nil || c.Nullable || c.Hidden || c.AutoIncrement || c.Generated != "" {
			continue
		}
		var err error
		switch omitted := it.omitted(i); {
		case omitted && c.Type.Kind == catalog.KindEnum:
			row[i], err = columns.Zero(ctx, &c.Type)
		case omitted:
			err = it.fillZero(ctx, row, i, sqlerr.New(sqlerr.NoDefault, "Field '%s' doesn't have a default value", c.Name))
		case !it.node.Ignore && it.values != nil && len(it.values.ExpressionTuples) == 1:
			// A lone row's NULL is refused whatever the sql_mode.
			err = sqlerr.Null(c.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// omitted reports whether the current row leaves the column at position out, or says DEFAULT for it.
func (it *insertIter) omitted(position int) bool {
	i := slices.IndexFunc(it.node.ColumnNames, func(name string) bool { return it.table.PositionOf(name) == position })
	if i < 0 || it.values == nil {
		return i < 0
	}
	_, isDefault := it.values.ExpressionTuples[it.rowNumber-1][i].(*expression.Wrapper)
	return isDefault
}

func (it *insertIter) updateDuplicate(ctx *sql.Context, old, proposed engine.Row) error {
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
	assigned := make([]bool, len(old))
	for _, e := range it.node.OnDupExprs.ExplicitUpdateExprs() {
		set := e.(*expression.SetField)
		position := it.table.PositionOf(set.LeftChild.(sql.Nameable).Name())
		if both[position], err = it.assign(ctx, set, position, both); err != nil {
			return err
		}
		assigned[position] = true
	}
	row, changed, err := it.updateValues(ctx, old, before, both[:len(old)], assigned)
	switch {
	case err != nil:
		return err
	case changed:
		it.outcome.Affected += 2
		it.duplicates++
		if !it.generated && !it.outcome.setsInsertID {
			it.outcome.InsertID = it.idOf(row)
		}
	case it.outcome.CountMatches:
		it.outcome.Affected++
		it.duplicates++
	}
	return nil
}

func (it *insertIter) Close(ctx *sql.Context) error { return it.source.Close(ctx) }
