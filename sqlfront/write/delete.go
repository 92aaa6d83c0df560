package write

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

// deleteIter deletes the rows of its source from each target, and passes them on for AFTER triggers.
type deleteIter struct {
	node    *plan.DeleteFrom
	source  sql.RowIter
	outcome *Outcome
	targets []target
}

func buildDelete(ctx *sql.Context, builder sql.NodeExecBuilder, n *plan.DeleteFrom, row sql.Row) (sql.RowIter, error) {
	outcome, outermost := claimOutcome(ctx)
	source, err := buildSource(ctx, builder, n.Child, row, outermost)
	return &deleteIter{node: n, source: source, outcome: outcome}, err
}

// resolve is called once there is a row: a plan that can yield none may have lost its tables.
func (it *deleteIter) resolve(ctx *sql.Context) error {
	for _, node := range it.node.GetDeleteTargets() {
		named, ok := node.(sql.Nameable)
		if !ok {
			return plan.ErrDeleteFromNotSupported.New()
		}
		t, err := findTarget(ctx, it.node.Child, named.Name(), "DELETE")
		if err != nil {
			return err
		}
		it.targets = append(it.targets, t)
	}
	return nil
}

func (it *deleteIter) Next(ctx *sql.Context) (sql.Row, error) {
	for {
		row, err := nextRow(ctx, it.source)
		if err == nil && it.targets == nil {
			err = it.resolve(ctx)
		}
		if err != nil {
			return nil, err
		}
		before := it.outcome.Affected
		for _, t := range it.targets {
			found, err := t.deleteValues(ctx, t.values(row))
			if err != nil {
				return nil, err
			}
			if found {
				it.outcome.Affected++
			}
		}
		if it.outcome.Affected > before {
			return row, nil
		}
	}
}

func (it *deleteIter) Close(ctx *sql.Context) error { return it.source.Close(ctx) }
