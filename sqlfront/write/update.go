package write

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/engine"
	"cellar/sqlfront/columns"
)

// updateTarget is a table of an UPDATE with its part of the SET list.
type updateTarget struct {
	target
	name     string
	assigned []bool
	// seen holds the keys of the rows done so far, since a join may yield a row more than once.
	seen map[string]bool
}

type assignment struct {
	set      *expression.SetField
	target   *updateTarget
	position int
}

// resolveAssignments is called once there is a row: a plan that can yield none may have lost its tables.
func resolveAssignments(ctx *sql.Context, n *plan.UpdateSource) ([]*updateTarget, []assignment, error) {
	var targets []*updateTarget
	var assignments []assignment
	for _, e := range n.UpdateExprs.ExplicitUpdateExprs() {
		set := e.(*expression.SetField)
		field, ok := set.LeftChild.(*expression.GetField)
		if !ok {
			return nil, nil, plan.ErrUpdateNotSupported.New()
		}
		i := slices.IndexFunc(targets, func(t *updateTarget) bool { return strings.EqualFold(t.name, field.Table()) })
		if i < 0 {
			t, err := findTarget(ctx, n.Child, field.Table(), "UPDATE")
			if err != nil {
				return nil, nil, err
			}
			t.lenient, t.rowNumber = t.lenient || n.Ignore, 0
			i = len(targets)
			targets = append(targets, &updateTarget{target: t, name: field.Table(), assigned: make([]bool, len(t.table.Columns))})
		}
		position := targets[i].table.PositionOf(field.Name())
		targets[i].assigned[position] = true
		assignments = append(assignments, assignment{set, targets[i], position})
	}
	return targets, assignments, nil
}

// assignIter evaluates the SET list, left to right. It yields each row followed by its new version.
type assignIter struct {
	node        *plan.UpdateSource
	source      sql.RowIter
	targets     []*updateTarget
	assignments []assignment
	width       int
}

func buildAssignments(ctx *sql.Context, builder sql.NodeExecBuilder, n *plan.UpdateSource, row sql.Row) (sql.RowIter, error) {
	source, err := builder.Build(ctx, n.Child, row)
	return &assignIter{node: n, source: source, width: len(n.Child.Schema(ctx))}, err
}

func (it *assignIter) Next(ctx *sql.Context) (sql.Row, error) {
	before, err := it.source.Next(ctx)
	if err != nil {
		return nil, err
	}
	if it.targets == nil {
		if it.targets, it.assignments, err = resolveAssignments(ctx, it.node); err != nil {
			return nil, err
		}
	}
	for _, t := range it.targets {
		t.rowNumber++
	}
	after := before.Copy()
	for _, a := range it.assignments {
		if a.target.values(after)[a.position], err = a.target.assign(ctx, a.set, a.position, after); err != nil {
			return nil, err
		}
	}
	scope := len(before) - it.width
	return slices.Concat(before[scope:], after[scope:]), nil
}

func (it *assignIter) Close(ctx *sql.Context) error { return it.source.Close(ctx) }

// updateIter writes the rows of an assignIter, after any BEFORE triggers, and passes them on.
type updateIter struct {
	node    *plan.Update
	source  sql.RowIter
	outcome *Outcome
	// assignments is the node beneath the triggers and the join.
	assignments *plan.UpdateSource
	joined      bool
	targets     []*updateTarget
	triggered   bool

	matched, changed uint64
}

func buildUpdate(ctx *sql.Context, builder sql.NodeExecBuilder, n *plan.Update, row sql.Row) (sql.RowIter, error) {
	outcome, outermost := claimOutcome(ctx)
	it := &updateIter{node: n, outcome: outcome}
	for node := n.Child; it.assignments == nil; node = node.Children()[0] {
		switch node := node.(type) {
		case *plan.UpdateSource:
			it.assignments = node
		case *plan.UpdateJoin:
			it.joined = true
		}
	}
	outcome.setsInsertID = callsLastInsertID(ctx, it.assignments.UpdateExprs.ExplicitUpdateExprs())
	var err error
	it.source, err = buildSource(ctx, builder, n.Child, row, outermost)
	return it, err
}

func (it *updateIter) resolve(ctx *sql.Context) error {
	var err error
	if it.targets, _, err = resolveAssignments(ctx, it.assignments); err != nil {
		return err
	}
	for _, t := range it.targets {
		it.triggered = it.triggered || len(t.triggers()) > 0
		if it.joined {
			t.seen = map[string]bool{}
		}
		if it.node.IsJoin {
			if err := t.refuseTriggers(ctx, ast.UpdateStr, "a multiple-table UPDATE"); err != nil {
				return err
			}
		}
	}
	return nil
}

func (it *updateIter) Next(ctx *sql.Context) (sql.Row, error) {
	for {
		pair, err := nextRow(ctx, it.source)
		if err == io.EOF {
			it.outcome.info = fmt.Sprintf("Rows matched: %d  Changed: %d", it.matched, it.changed)
			if it.outcome.Affected = it.changed; it.outcome.CountMatches {
				it.outcome.Affected = it.matched
			}
		}
		if err == nil && it.targets == nil {
			err = it.resolve(ctx)
		}
		if err != nil {
			return nil, err
		}
		written := false
		for _, t := range it.targets {
			done, err := it.write(ctx, t, t.values(pair[:len(pair)/2]), t.values(pair))
			if err != nil {
				return nil, err
			}
			written = written || done
		}
		if written {
			return pair, nil
		}
	}
}

func (it *updateIter) write(ctx *sql.Context, t *updateTarget, before, after sql.Row) (bool, error) {
	key, err := t.keyOf(ctx, before)
	if key == nil || t.repeats(key) {
		return false, err
	}
	it.matched++
	t.rowNumber++
	var row engine.Row
	var changed bool
	done, err := t.attempt(it.node.Ignore, func() (err error) {
		row, changed, err = t.updateValues(ctx, key, before, after, t.assigned)
		return err
	})
	if !done || row == nil {
		return false, err
	}
	if changed {
		it.changed++
	}
	if it.triggered {
		var stored sql.Row
		stored, err = columns.Values(ctx, t.table, row)
		copy(after, stored)
	}
	return true, err
}

func (t *updateTarget) repeats(key engine.Row) bool {
	if t.seen == nil {
		return false
	}
	var encoded []byte
	for i, cell := range key {
		if cell != nil {
			encoded = t.table.Columns[i].Type.AppendKey(encoded, cell, 0)
		}
	}
	repeated := t.seen[string(encoded)]
	t.seen[string(encoded)] = true
	return repeated
}

func (it *updateIter) Close(ctx *sql.Context) error { return it.source.Close(ctx) }
