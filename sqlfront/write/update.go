package write

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/sqlerr"
)

// updateTarget is a table of an UPDATE.
type updateTarget struct {
	target
	name     string
	assigned []bool
	// seen holds the keys of the rows done so far, since a join may yield a row more than once.
	seen map[string]bool
	// old and row are the row at hand, before and after. They are nil if it is to be left alone.
	old, row engine.Row
}

type assignment struct {
	value    sql.Expression
	target   *updateTarget
	position int
}

type updater struct {
	*Statement
	node   *plan.UpdateSource
	joined bool

	targets          []*updateTarget
	assignments      []assignment
	matched, changed uint64
}

func (s *Statement) update(ctx *sql.Context, n *plan.Update) error {
	child := n.Child
	join, joined := child.(*plan.UpdateJoin)
	if joined {
		child = join.Child
	}
	u := &updater{Statement: s, node: child.(*plan.UpdateSource), joined: joined}
	if err := s.eachRow(ctx, u.node.Child, func(values sql.Row) error { return u.write(ctx, values) }); err != nil {
		return err
	}
	if len(u.targets) > 0 && u.targets[0].cells != nil {
		if err := u.targets[0].cells.flush(ctx); err != nil {
			return err
		}
	}
	s.info = fmt.Sprintf("Rows matched: %d  Changed: %d", u.matched, u.changed)
	if s.Affected = u.changed; s.CountMatches {
		s.Affected = u.matched
	}
	if u.matched > 0 {
		s.reportInsertID(ctx, u.node.UpdateExprs.ExplicitUpdateExprs())
	}
	return nil
}

// resolve is called once there is a row: a plan that can yield none may have lost its tables.
func (u *updater) resolve(ctx *sql.Context) error {
	for _, e := range u.node.UpdateExprs.ExplicitUpdateExprs() {
		set := e.(*expression.SetField)
		field, ok := set.LeftChild.(*expression.GetField)
		if !ok {
			return plan.ErrUpdateNotSupported.New()
		}
		i := slices.IndexFunc(u.targets, func(t *updateTarget) bool { return strings.EqualFold(t.name, field.Table()) })
		if i < 0 {
			t, err := u.findTarget(ctx, u.node.Child, field.Table(), "UPDATE")
			if err != nil {
				return err
			}
			if t.cells != nil && u.joined {
				return sqlerr.Unsupported("a multiple-table UPDATE of cells")
			}
			t.lenient, t.rowNumber = t.cells == nil && (t.lenient || u.node.Ignore), 0
			i = len(u.targets)
			u.targets = append(u.targets, &updateTarget{target: t, name: field.Table(), assigned: make([]bool, len(t.table.Columns)), seen: map[string]bool{}})
		}
		t := u.targets[i]
		position := t.table.PositionOf(field.Name())
		if t.cells != nil {
			position = slices.Index(cellColumnNames, strings.ToLower(field.Name()))
		} else {
			t.assigned[position] = true
		}
		u.assignments = append(u.assignments, assignment{set.RightChild, t, position})
	}
	return nil
}

// write evaluates the SET list on one row of the source, left to right, and writes the result.
func (u *updater) write(ctx *sql.Context, values sql.Row) error {
	if u.targets == nil {
		if err := u.resolve(ctx); err != nil {
			return err
		}
	}
	if t := u.targets[0]; t.cells != nil {
		u.matched++
		changed, err := t.cells.rewrite(ctx, values, u.assignments)
		if changed {
			u.changed++
		}
		return err
	}
	for _, t := range u.targets {
		if err := u.load(ctx, t, t.values(values)); err != nil {
			return err
		}
	}
	values = values.Copy()
	for _, a := range u.assignments {
		if t := a.target; t.row != nil {
			if err := t.assign(ctx, a.value, values, a.position, t.row, t.values(values)); err != nil {
				return err
			}
		}
	}
	for i, t := range u.targets {
		if err := u.store(ctx, t, i > 0); err != nil {
			return err
		}
	}
	return nil
}

// load reads the row as it now stands: a cascade may have changed it since the scan's snapshot.
func (u *updater) load(ctx *sql.Context, t *updateTarget, values sql.Row) error {
	t.old, t.row = nil, nil
	key, err := t.keyOf(ctx, values)
	if key == nil {
		return err
	}
	if u.joined {
		encoded := t.encodeKey(key)
		if t.seen[encoded] {
			return nil
		}
		t.seen[encoded] = true
	}
	t.rowNumber++
	t.old, err = t.current(ctx, key)
	t.row = slices.Clone(t.old)
	return err
}

// store writes a target's row. If stale, the write of another target may have changed it meanwhile.
func (u *updater) store(ctx *sql.Context, t *updateTarget, stale bool) (err error) {
	if stale && t.old != nil {
		t.old, err = t.current(ctx, t.old)
		for i, cell := range t.old {
			if !t.assigned[i] {
				t.row[i] = cell
			}
		}
	}
	if t.old == nil {
		return err
	}
	u.matched++
	changed := false
	done, err := t.attempt(u.node.Ignore, func() (err error) {
		changed, err = t.updateRow(ctx, t.old, t.row, t.assigned)
		return err
	})
	if done && changed {
		u.changed++
	}
	return err
}

// assign evaluates e on input, and puts the result at position in row and in its values.
func (w *Writer) assign(ctx *sql.Context, e sql.Expression, input sql.Row, position int, row engine.Row, values sql.Row) (err error) {
	switch c := &w.table.Columns[position]; {
	case c.Generated != "":
		return nil
	case !isDefault(e):
		row[position], err = w.evaluate(ctx, position, e, input)
	case c.Default != "":
		row[position], err = w.defaultOf(ctx, position, row)
	case c.Nullable:
		row[position] = nil
	default:
		err = w.fillZero(ctx, row, position, errNoDefault(c))
	}
	if err == nil {
		values[position], err = columns.Value(ctx, &w.table.Columns[position].Type, row[position])
	}
	return err
}
