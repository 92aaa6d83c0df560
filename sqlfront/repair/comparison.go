package repair

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

var comparisonSymbols = map[sql.IndexScanOp]string{
	sql.IndexScanOpEq: ast.EqualStr, sql.IndexScanOpNullSafeEq: ast.NullSafeEqualStr,
	sql.IndexScanOpLt: ast.LessThanStr, sql.IndexScanOpLte: ast.LessEqualStr,
	sql.IndexScanOpGt: ast.GreaterThanStr, sql.IndexScanOpGte: ast.GreaterEqualStr,
}

func comparisonOperator(symbol string) builder {
	symbol, negated := strings.CutPrefix(symbol, "not ")
	switch symbol {
	case ast.NotEqualStr:
		return then(comparisonOperator(ast.EqualStr), newNot)
	case ast.InStr:
		return negatedIf(negated, newIn)
	case ast.LikeStr:
		return negatedIf(negated, newLike)
	case ast.RegexpStr:
		return negatedIf(negated, named("regexp_like"))
	}
	for op, s := range comparisonSymbols {
		if s == symbol {
			return func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
				return plannedComparison(ctx, op, args[0], args[1])
			}
		}
	}
	return nil
}

// plannedComparison returns the library's comparison where the analyzer needs to see one, to plan a join
// or to allow rows as operands. Plan replaces it. The analyzer would evaluate one of constants, and
// would turn one with a subquery into a join.
func plannedComparison(ctx *sql.Context, op sql.IndexScanOp, left, right sql.Expression) (sql.Expression, error) {
	own, err := newComparison(ctx, op, left, right)
	if err != nil {
		return nil, err
	}
	_, leftQuery := left.(*plan.Subquery)
	_, rightQuery := right.(*plan.Subquery)
	if len(own.columns) == 1 && (leftQuery || rightQuery || !readsRows(ctx, own)) {
		return own, nil
	}
	var stock sql.Expression
	switch op {
	case sql.IndexScanOpEq:
		stock = expression.NewEquals(left, right)
	case sql.IndexScanOpNullSafeEq:
		stock = expression.NewNullSafeEquals(left, right)
	case sql.IndexScanOpLt:
		stock = expression.NewLessThan(left, right)
	case sql.IndexScanOpLte:
		stock = expression.NewLessThanOrEqual(left, right)
	case sql.IndexScanOpGt:
		stock = expression.NewGreaterThan(left, right)
	default:
		stock = expression.NewGreaterThanOrEqual(left, right)
	}
	if !readsRows(ctx, own) {
		return constantCondition(ctx, own)
	}
	return stock, nil
}

// constantCondition evaluates a comparison of rows that reads no column, which the analyzer would
// refuse as it stands and get wrong as its own.
func constantCondition(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	v, err := e.Eval(ctx, nil)
	return expression.NewLiteral(v, types.Boolean), err
}

// pairing is how a column of the left operand compares with one of the right.
type pairing struct {
	scalar.Comparator
	left, right sql.Type
}

// pairings has one pairing for single values, and one for each column of rows.
type pairings []pairing

// columnsOf describes the columns of a value or a row.
func columnsOf(ctx *sql.Context, e sql.Expression) []scalar.Operand {
	var columns []scalar.Operand
	if row, ok := e.(expression.Tuple); ok {
		for _, column := range row {
			columns = append(columns, columnsOf(ctx, column)...)
		}
		return columns
	}
	row, ok := e.Type(ctx).(types.TupleType)
	if !ok {
		return []scalar.Operand{scalar.OperandOf(ctx, e)}
	}
	for _, t := range row {
		columns = append(columns, scalar.OperandOf(ctx, expression.NewGetField(0, t, "", true)))
	}
	return columns
}

func pair(ctx *sql.Context, symbol string, left, right sql.Expression) (pairings, error) {
	lefts, rights := columnsOf(ctx, left), columnsOf(ctx, right)
	if len(lefts) != len(rights) {
		return nil, sql.ErrInvalidOperandColumns.New(len(lefts), len(rights))
	}
	p := make(pairings, len(lefts))
	for i := range p {
		c, err := scalar.ComparatorOf(lefts[i], rights[i], symbol)
		if err != nil {
			return nil, err
		}
		p[i] = pairing{c, lefts[i].Type, rights[i].Type}
	}
	return p, nil
}

// appendColumns appends a value, or the values of a row.
func appendColumns(columns []any, v any) []any {
	row, ok := v.([]any)
	if !ok {
		return append(columns, v)
	}
	for _, column := range row {
		columns = appendColumns(columns, column)
	}
	return columns
}

// prepare appends the prepared columns of a value of one side, and reports the first that is not valid.
func (p pairings) prepare(ctx *sql.Context, dst []any, v any, right bool) (_ []any, invalid any) {
	dst = appendColumns(dst, v)
	for len(dst) < len(p) { // A subquery without a row gives one NULL.
		dst = append(dst, nil)
	}
	for i, column := range dst {
		from, valid := p[i].left, true
		if right {
			from = p[i].right
		}
		if column != nil {
			dst[i], valid = p[i].Prepare(ctx, column, from)
		}
		if !valid && p[i].As == scalar.Datetime {
			invalid = column
		}
	}
	return dst, invalid
}

// test compares two prepared rows, and returns true, false or nil.
func (p pairings) test(op sql.IndexScanOp, left, right []any) any {
	order, unknown := 0, false
	for i := 0; i < len(p) && order == 0; i++ {
		switch a, b := left[i], right[i]; {
		case a != nil && b != nil:
			order = p[i].Compare(a, b)
		case op == sql.IndexScanOpEq:
			unknown = true
		case op != sql.IndexScanOpNullSafeEq:
			return nil
		case a != nil || b != nil:
			return false
		}
	}
	switch op {
	case sql.IndexScanOpLt:
		return order < 0
	case sql.IndexScanOpLte:
		return order <= 0
	case sql.IndexScanOpGt:
		return order > 0
	case sql.IndexScanOpGte:
		return order >= 0
	default:
		if unknown && order == 0 {
			return nil
		}
		return order == 0
	}
}

// condition is what comparisons have in common.
type condition struct{ left, right sql.Expression }

func (c condition) Resolved() bool               { return c.left.Resolved() && c.right.Resolved() }
func (c condition) Type(*sql.Context) sql.Type   { return types.Boolean }
func (c condition) IsNullable(*sql.Context) bool { return true }
func (c condition) Children() []sql.Expression   { return []sql.Expression{c.left, c.right} }

// comparison compares two values or two rows, as keys do.
type comparison struct {
	condition
	op      sql.IndexScanOp
	columns pairings
	// literals holds each side once it has been prepared, if it is a literal.
	literals [2]atomic.Pointer[[]any]
}

var _ sql.IndexComparisonExpression = (*comparison)(nil)

func newComparison(ctx *sql.Context, op sql.IndexScanOp, left, right sql.Expression) (*comparison, error) {
	columns, err := pair(ctx, comparisonSymbols[op], left, right)
	return &comparison{condition: condition{left, right}, op: op, columns: columns}, err
}

func (c *comparison) String() string { return spell("(? "+comparisonSymbols[c.op]+" ?)", c.Children()) }

func (c *comparison) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return newComparison(ctx, c.op, children[0], children[1])
}

func (c *comparison) IndexScanOperation() (sql.IndexScanOp, sql.Expression, sql.Expression, bool) {
	return c.op, c.left, c.right, true
}

func (c *comparison) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	var space [2][1]any
	left, err := c.side(ctx, row, space[0][:0], c.left, 0)
	if err != nil {
		return nil, err
	}
	right, err := c.side(ctx, row, space[1][:0], c.right, 1)
	if err != nil {
		return nil, err
	}
	return c.columns.test(c.op, left, right), nil
}

func (c *comparison) side(ctx *sql.Context, row sql.Row, dst []any, e sql.Expression, side int) ([]any, error) {
	if prepared := c.literals[side].Load(); prepared != nil {
		return *prepared, nil
	}
	v, err := e.Eval(ctx, row)
	if err != nil {
		return nil, err
	}
	dst, invalid := c.columns.prepare(ctx, dst, v, side == 1)
	if _, isLiteral := e.(*expression.Literal); isLiteral {
		if text, ok := invalid.(string); ok {
			return nil, sqlerr.New(sqlerr.WrongValue, "Incorrect DATETIME value: '%.128s'", text)
		}
		prepared := slices.Clone(dst)
		c.literals[side].Store(&prepared)
	}
	return dst, nil
}

// newNot keeps the library's NOT from what the analyzer gets wrong under it: NULL, and IN with a subquery.
func newNot(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	if !holds[*plan.InSubquery](ctx, args[0]) && types.IsBoolean(args[0].Type(ctx)) && readsRows(ctx, args[0]) {
		return expression.NewNot(args[0]), nil
	}
	return newCall(ctx, "(NOT ?)", returning(types.Boolean, func(a []value) (any, error) { return !a[0].isTrue(), nil }), args...)
}

// truthOperator is IS [NOT] TRUE or FALSE, for values of every type.
func truthOperator(phrase string) builder {
	if strings.HasSuffix(phrase, "null") {
		return nil
	}
	wanted, negated := strings.HasSuffix(phrase, "true"), strings.Contains(phrase, "not")
	return calling("(? "+phrase+")", func(_ *sql.Context, args []operand) (body, error) {
		return lenient(types.Boolean, args, func(a []value) (any, error) { return (a[0].v != nil && a[0].isTrue() == wanted) != negated, nil }), nil
	})
}

// newBetween evaluates its subject once, unless it is a column, whose bounds an index may use.
func newBetween(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	if _, isColumn := args[0].(*expression.GetField); isColumn {
		low, err := plannedComparison(ctx, sql.IndexScanOpGte, args[0], args[1])
		if err != nil {
			return nil, err
		}
		high, err := plannedComparison(ctx, sql.IndexScanOpLte, args[0], args[2])
		return expression.NewAnd(low, high), err
	}
	return newCall(ctx, "(? BETWEEN ? AND ?)", func(ctx *sql.Context, args []operand) (body, error) {
		low, err := pair(ctx, "between", args[0].Expression, args[1].Expression)
		if err != nil {
			return body{}, err
		}
		high, err := pair(ctx, "between", args[0].Expression, args[2].Expression)
		return lenient(types.Boolean, args, func(a []value) (any, error) {
			above, below := low.testValues(a[0].ctx, sql.IndexScanOpGte, a[0].v, a[1].v), high.testValues(a[0].ctx, sql.IndexScanOpLte, a[0].v, a[2].v)
			if above == false || below == true {
				return above, nil
			}
			return below, nil
		}), err
	}, args...)
}

func (p pairings) testValues(ctx *sql.Context, op sql.IndexScanOp, a, b any) any {
	left, _ := p.prepare(ctx, nil, a, false)
	right, _ := p.prepare(ctx, nil, b, true)
	return p.test(op, left, right)
}
