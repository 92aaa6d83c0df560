package write

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

func (s *Statement) delete(ctx *sql.Context, n *plan.DeleteFrom) error {
	var targets []target
	err := s.eachRow(ctx, n.Child, func(row sql.Row) (err error) {
		// Targets are found once there is a row: a plan that can yield none may have lost its tables.
		if targets == nil {
			targets, err = s.deleteTargets(ctx, n)
		}
		for i := 0; i < len(targets) && err == nil; i++ {
			err = targets[i].deleteValues(ctx, targets[i].values(row))
		}
		return err
	})
	for _, t := range targets {
		if t.cells != nil && err == nil {
			err = t.cells.flush(ctx)
		}
	}
	return err
}

func (s *Statement) deleteTargets(ctx *sql.Context, n *plan.DeleteFrom) ([]target, error) {
	var targets []target
	for _, node := range n.GetDeleteTargets() {
		named, ok := node.(sql.Nameable)
		if !ok {
			return nil, plan.ErrDeleteFromNotSupported.New()
		}
		t, err := s.findTarget(ctx, n.Child, named.Name(), "DELETE")
		if err != nil {
			return nil, err
		}
		targets = append(targets, t)
	}
	return targets, nil
}

func (t target) deleteValues(ctx *sql.Context, values sql.Row) error {
	if t.cells != nil {
		return t.cells.erase(ctx, values)
	}
	key, err := t.keyOf(ctx, values)
	if key == nil {
		return err
	}
	found, err := t.deleteRow(ctx, key, t.statement.Returning)
	if found {
		t.statement.Affected++
	}
	return err
}
