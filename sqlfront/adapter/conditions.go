package adapter

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"cellar/catalog"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/scalar"
	"cellar/sqlfront/write"
)

// source is a stored table as the filters just above it see it.
type source struct {
	*table
	ctx *sql.Context
	// ids holds the plan's ids of the table's columns.
	ids sql.ColSet
	// scope is the outer row, which precedes the table's columns in a filter's input.
	scope sql.Row
	// dry keeps subqueries from running and outer rows from being read: only the plan's shape is wanted.
	dry bool
	// err is the first error from evaluating a constant.
	err error
}

// positionOf returns the position in the descriptor of the column that e is, or -1.
func (s *source) positionOf(e sql.Expression) int {
	field, ok := e.(*expression.GetField)
	if !ok || !s.ids.Contains(field.Id()) {
		return -1
	}
	return s.shape.PositionOf(field.Name())
}

// isKeyed reports whether a condition on the column at position can narrow a read.
func (s *source) isKeyed(position int) bool {
	if position < 0 || s.cells {
		return position >= 0 && position <= s.cellPosition(write.VersionColumn)
	}
	id := s.shape.Columns[position].ID
	return s.shape.InKey(id) || s.shape.Indexed(id)
}

// conditionsOf reads filters that all hold.
func (s *source) conditionsOf(filters []sql.Expression) conditions {
	c := conditions{box: s.allRows()}
	for _, filter := range filters {
		for _, term := range expression.SplitConjunction(s.ctx, filter) {
			boxes := s.alternatives(term)
			c.box.and(s.shape, hull(s.shape, boxes))
			if len(boxes) > 1 && len(boxes[0]) > 0 {
				c.choices = append(c.choices, boxes)
			}
		}
	}
	return c
}

// alternatives returns at least one box. Every row for which e is true lies in one of them.
func (s *source) alternatives(e sql.Expression) []box {
	switch e := e.(type) {
	case *expression.And:
		return []box{s.conditionsOf([]sql.Expression{e}).box}
	case *expression.Or:
		var boxes []box
		for _, term := range expression.SplitDisjunction(e) {
			boxes = append(boxes, s.alternatives(term)...)
		}
		return boxes
	case like:
		return []box{s.prefixed(e)}
	case *expression.Between:
		b := s.comparison(sql.IndexScanOpGte, e.Val, e.Lower)
		b.and(s.shape, s.comparison(sql.IndexScanOpLte, e.Val, e.Upper))
		return []box{b}
	}
	op, left, right, ok := analyzer.IndexLeafChildren(e)
	if !ok {
		return []box{{}}
	}
	if list, ok := right.(expression.Tuple); ok && op == sql.IndexScanOpInSet && len(list) > 0 {
		boxes := make([]box, len(list))
		for i, item := range list {
			boxes[i] = s.comparison(sql.IndexScanOpEq, left, item)
		}
		if _, ofTuples := left.(expression.Tuple); ofTuples {
			return boxes
		}
		return []box{hull(s.shape, boxes)}
	}
	lefts, _ := left.(expression.Tuple)
	if rights, _ := right.(expression.Tuple); len(lefts) > 0 && len(lefts) == len(rights) && slices.Contains(orderings, op) {
		return s.rowOrdering(op, lefts, rights)
	}
	return []box{s.comparison(op, left, right)}
}

// like is package repair's LIKE.
type like interface {
	LikeOperands() (text, pattern, escape sql.Expression)
}

// prefixed reads what a pattern holds before its first wildcard.
func (s *source) prefixed(e like) box {
	operand, pattern, escape := e.LikeOperands()
	position := s.positionOf(operand)
	if !s.isKeyed(position) || escape != nil {
		return box{}
	}
	t := &s.shape.Columns[position].Type
	value, known := s.valueOf(pattern)
	if !known || value == nil || !t.Kind.IsText() && !t.Kind.IsBinary() {
		return box{}
	}
	// The pattern must match by the column's collation.
	if _, placed := columns.PlaceResult(s.ctx, t, value, pattern); !placed {
		return box{}
	}
	prefix := literalPrefix(scalar.Text(s.ctx, value, pattern.Type(s.ctx)))
	if len(prefix) == 0 {
		return box{}
	}
	return box{position: {startingWith(t, prefix)}}
}

func literalPrefix(pattern string) (prefix []byte) {
	for i := 0; i < len(pattern) && pattern[i] != '%' && pattern[i] != '_'; i++ {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		prefix = append(prefix, pattern[i])
	}
	return prefix
}

func (s *source) comparison(op sql.IndexScanOp, left, right sql.Expression) box {
	if lefts, ok := left.(expression.Tuple); ok {
		return s.rowComparison(op, lefts, right)
	}
	if right != nil && s.positionOf(left) < 0 {
		op, left, right = op.Swap(), right, left
	}
	position := s.positionOf(left)
	if !s.isKeyed(position) {
		return box{}
	}
	switch op {
	case sql.IndexScanOpIsNull:
		return box{position: {point(nil)}}
	case sql.IndexScanOpIsNotNull:
		return box{position: {{afterNull, unbounded}}}
	case sql.IndexScanOpEq, sql.IndexScanOpNullSafeEq, sql.IndexScanOpLt, sql.IndexScanOpLte, sql.IndexScanOpGt, sql.IndexScanOpGte:
		if intervals, ok := s.compareWith(op, &s.shape.Columns[position].Type, right); ok {
			return box{position: intervals}
		}
	default:
	}
	return box{}
}

// rowComparison reads (a, b) = (1, 2).
func (s *source) rowComparison(op sql.IndexScanOp, lefts expression.Tuple, right sql.Expression) box {
	b := box{}
	if rights, _ := right.(expression.Tuple); len(rights) == len(lefts) && (op == sql.IndexScanOpEq || op == sql.IndexScanOpNullSafeEq) {
		for i := range lefts {
			b.and(s.shape, s.comparison(op, lefts[i], rights[i]))
		}
	}
	return b
}

var orderings = []sql.IndexScanOp{sql.IndexScanOpLt, sql.IndexScanOpLte, sql.IndexScanOpGt, sql.IndexScanOpGte}

// rowOrdering reads (a, b) > (1, 2), as paging writes it, as a > 1 OR a = 1 AND b > 2.
func (s *source) rowOrdering(op sql.IndexScanOp, lefts, rights expression.Tuple) []box {
	strict := sql.IndexScanOpGt
	if op == sql.IndexScanOpLt || op == sql.IndexScanOpLte {
		strict = sql.IndexScanOpLt
	}
	boxes, equal := make([]box, len(lefts)), box{}
	for i := range lefts {
		if i == len(lefts)-1 {
			strict = op
		}
		boxes[i] = s.comparison(strict, lefts[i], rights[i])
		boxes[i].and(s.shape, equal)
		equal.and(s.shape, s.comparison(sql.IndexScanOpEq, lefts[i], rights[i]))
	}
	return boxes
}

// compareWith returns the values of type t for which `column op e` may hold, if e is the same for all rows.
func (s *source) compareWith(op sql.IndexScanOp, t *catalog.Type, e sql.Expression) ([]interval, bool) {
	if constant, deferred := s.classify(e); constant && deferred && s.dry {
		zero, err := columns.Zero(s.ctx, t)
		return intervalsAround(columns.Placement{Floor: zero, Ceiling: zero, Exact: true}, op), err == nil
	}
	value, known := s.valueOf(e)
	if !known {
		return nil, false
	}
	return matching(s.ctx, op, t, value, e)
}

// valueOf evaluates e if it is the same for all rows, and can be known now.
func (s *source) valueOf(e sql.Expression) (value any, known bool) {
	constant, deferred := s.classify(e)
	if !constant || deferred && s.dry || s.err != nil {
		return nil, false
	}
	input := s.scope
	if deferred {
		// A subquery counts on being given a row as wide as the filter's.
		input = slices.Concat(s.scope, make(sql.Row, len(s.Schema(s.ctx))))
	}
	value, s.err = e.Eval(s.ctx, input)
	return value, s.err == nil
}

// classify reports whether e has one value for all the table's rows, and whether that is known only
// when the statement runs.
func (s *source) classify(e sql.Expression) (constant, deferred bool) {
	varies := transform.InspectExpr(s.ctx, e, func(_ *sql.Context, e sql.Expression) bool {
		switch e := e.(type) {
		case *expression.GetField:
			deferred = true
			return s.ids.Contains(e.Id()) || !s.dry && e.Index() >= len(s.scope)
		case *plan.Subquery:
			deferred = true
			return !e.Correlated().Empty() || e.Volatile()
		case *expression.BindVar, *expression.ProcedureParam:
			deferred = true
		case expression.Tuple, volatile:
			return true
		}
		return false
	})
	return !varies, deferred
}
