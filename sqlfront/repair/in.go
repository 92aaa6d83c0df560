package repair

import (
	"slices"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

// newIn leaves to the library, until Plan, a subquery that it may join and rows that it must allow.
func newIn(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	own, err := newMembership(ctx, args[0], args[1])
	switch query, isQuery := args[1].(*plan.Subquery); {
	case err != nil:
		return nil, err
	case isQuery:
		return newInSubquery(ctx, args[0], query)
	case len(own.columns[0]) == 1:
		return own, nil
	case !readsRows(ctx, own):
		return constantCondition(ctx, own)
	}
	return expression.NewInTuple(args[0], args[1]), nil
}

// membership is IN, with a list or a subquery.
type membership struct {
	condition
	// columns pairs the subject with each item of the list, or with the subquery.
	columns []pairings
	// fixed is set if the items are the same for every row, and then sets keeps them.
	fixed bool
	sets  atomic.Pointer[[]*valueSet]
}

var _ sql.IndexComparisonExpression = (*membership)(nil)

func newMembership(ctx *sql.Context, left, right sql.Expression) (*membership, error) {
	m := &membership{condition: condition{left, right}, fixed: isConstant(ctx, right)}
	if query, ok := right.(*plan.Subquery); ok {
		m.fixed = query.CanCacheResults()
	}
	for _, item := range m.items() {
		columns, err := pair(ctx, "IN", left, item)
		if err != nil {
			return nil, err
		}
		m.columns = append(m.columns, columns)
	}
	return m, nil
}

func (m *membership) items() []sql.Expression {
	if list, ok := m.right.(expression.Tuple); ok {
		return list
	}
	return []sql.Expression{m.right}
}

// Children lists the items one by one, since the analyzer allows a list only under its own IN.
func (m *membership) Children() []sql.Expression {
	return append([]sql.Expression{m.left}, m.items()...)
}

func (m *membership) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	if _, isList := m.right.(expression.Tuple); isList {
		return newMembership(ctx, children[0], expression.Tuple(children[1:]))
	}
	return newMembership(ctx, children[0], children[1])
}

func (m *membership) String() string { return spell("(? IN ?)", m.condition.Children()) }

func (m *membership) IndexScanOperation() (sql.IndexScanOp, sql.Expression, sql.Expression, bool) {
	_, isList := m.right.(expression.Tuple)
	return sql.IndexScanOpInSet, m.left, m.right, isList
}

func (m *membership) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	subject, err := m.left.Eval(ctx, row)
	if err != nil {
		return nil, err
	}
	sets := m.sets.Load()
	if sets == nil {
		gathered, err := m.gather(ctx, row)
		if err != nil {
			return nil, err
		}
		if sets = &gathered; m.fixed {
			m.sets.Store(sets)
		}
	}
	var result any = false
	for _, set := range *sets {
		if found := set.contains(ctx, subject); found == true {
			return true, nil
		} else if found == nil {
			result = nil
		}
	}
	return result, nil
}

// gather puts the items in one set for each way that they compare with the subject.
func (m *membership) gather(ctx *sql.Context, row sql.Row) ([]*valueSet, error) {
	var sets []*valueSet
	add := func(columns pairings, v any) {
		i := slices.IndexFunc(sets, func(s *valueSet) bool {
			return slices.EqualFunc(s.columns, columns, func(a, b pairing) bool { return a.Comparator == b.Comparator })
		})
		if i < 0 {
			i, sets = len(sets), append(sets, &valueSet{columns: columns, keys: map[string]bool{}})
		}
		prepared, _ := columns.prepare(ctx, nil, v, true)
		sets[i].add(prepared)
	}
	if query, ok := m.right.(*plan.Subquery); ok {
		values, err := query.EvalMultiple(ctx, row)
		for _, v := range values {
			add(m.columns[0], v)
		}
		return sets, err
	}
	for i, item := range m.items() {
		v, err := item.Eval(ctx, row)
		if err != nil {
			return nil, err
		}
		add(m.columns[i], v)
	}
	return sets, nil
}

// valueSet holds prepared rows, at least one.
type valueSet struct {
	columns pairings
	keys    map[string]bool
	// whole and partial list the distinct rows without and with a NULL.
	whole, partial [][]any
}

// appendKey appends the key of a prepared row.
func (p pairings) appendKey(key []byte, row []any) []byte {
	for i, v := range row {
		if v == nil {
			key = append(key, 0)
		} else {
			key = p[i].AppendKey(append(key, 1), v)
		}
	}
	return key
}

func hasNull(row []any) bool { return slices.ContainsFunc(row, func(v any) bool { return v == nil }) }

func (s *valueSet) add(row []any) {
	key := string(s.columns.appendKey(nil, row))
	switch {
	case s.keys[key]:
	case hasNull(row):
		s.partial = append(s.partial, row)
	default:
		s.whole = append(s.whole, row)
	}
	s.keys[key] = true
}

func (s *valueSet) contains(ctx *sql.Context, subject any) any {
	var space [64]byte
	row, _ := s.columns.prepare(ctx, nil, subject, false)
	mayEqual := func(other []any) bool { return s.columns.test(sql.IndexScanOpEq, row, other) == nil }
	switch partial := hasNull(row); {
	case !partial && s.keys[string(s.columns.appendKey(space[:0], row))]:
		return true
	case slices.ContainsFunc(s.partial, mayEqual), partial && slices.ContainsFunc(s.whole, mayEqual):
		return nil
	}
	return false
}
