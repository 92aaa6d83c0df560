package repair

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"

	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

// aggregate is a function of many rows: of a group, or of a window if it has one.
type aggregate struct {
	name     string
	args     []sql.Expression
	distinct bool
	window   *sql.WindowDefinition
	id       sql.ColumnId
	define   reductionDefinition
	reduction
}

type reductionDefinition func(ctx *sql.Context, args []operand) (reduction, error)

// reduction is how an aggregate is computed. One of start and rank is set.
type reduction struct {
	typ   sql.Type
	start func() accumulator
	// rank computes a function that only a window has, for one row.
	rank func(ctx *sql.Context, p *partition, row int) (any, error)
	// values counts the leading arguments that DISTINCT tells apart, and that skip a row if one is NULL.
	values  int
	notNull bool
}

// accumulator takes the arguments of each row in turn. It may be asked for its result at any point.
type accumulator interface {
	add(a []value) error
	result(ctx *sql.Context) (any, error)
}

func aggregating(name string, define reductionDefinition) builder {
	return func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		a := aggregate{name: name, define: define}
		if len(args) > 0 {
			if distinct, ok := args[0].(*expression.DistinctExpression); ok {
				a.distinct, args = true, []sql.Expression{distinct.Child}
			}
		}
		return a.with(ctx, args)
	}
}

func (a aggregate) with(ctx *sql.Context, args []sql.Expression) (_ *aggregate, err error) {
	a.args = args
	a.reduction, err = a.define(ctx, operandsOf(ctx, args))
	return &a, err
}

var _ sql.Aggregation = (*aggregate)(nil)

func (a *aggregate) Resolved() bool               { return expression.ExpressionsResolved(a.Children()...) }
func (a *aggregate) Type(*sql.Context) sql.Type   { return a.typ }
func (a *aggregate) IsNullable(*sql.Context) bool { return !a.notNull }
func (a *aggregate) Children() []sql.Expression {
	return slices.Concat(a.args, a.window.ToExpressions())
}
func (a *aggregate) Id() sql.ColumnId              { return a.id }
func (a *aggregate) Window() *sql.WindowDefinition { return a.window }

func (a *aggregate) WithId(id sql.ColumnId) sql.IdExpression {
	with := *a
	with.id = id
	return &with
}

func (a *aggregate) WithWindow(_ *sql.Context, window *sql.WindowDefinition) sql.WindowAdaptableExpression {
	with := *a
	with.window = window
	return &with
}

func (a *aggregate) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	with, err := a.with(ctx, children[:len(a.args)])
	if err != nil {
		return nil, err
	}
	with.window, err = a.window.FromExpressions(ctx, children[len(a.args):])
	return with, err
}

// String is also the planner's identity for an aggregate, in lower case. So one whose literals have
// capitals, or whose tables' names have dots, ends in their checksum.
func (a *aggregate) String() string {
	text := spell(a.name, a.args)
	if a.distinct {
		text = strings.Replace(text, "(", "(distinct ", 1)
	}
	if a.window != nil {
		text += " " + a.window.String()
	}
	var literals string
	sql.Inspect(nil, a, func(_ *sql.Context, e sql.Expression) bool {
		if literal, ok := e.(*expression.Literal); ok && literal.Value() != nil {
			literals += literal.String()
		} else if field, ok := e.(*expression.GetField); ok && strings.Contains(field.Table(), ".") {
			literals += "T" + field.Table()
		}
		return true
	})
	if literals != strings.ToLower(literals) {
		text += fmt.Sprintf("#%x", crc32.ChecksumIEEE([]byte(literals)))
	}
	return text
}

var errMisplacedAggregate = sqlerr.New(sqlerr.BadGroupFunction, "Invalid use of group function")

func (a *aggregate) Eval(*sql.Context, sql.Row) (any, error) { return nil, errMisplacedAggregate }

// NewBuffer implements sql.Aggregation.
func (a *aggregate) NewBuffer(ctx *sql.Context) (sql.AggregationBuffer, error) {
	if a.start == nil {
		return nil, errMisplacedAggregate
	}
	b := &buffer{aggregate: a, accumulator: a.start(), operands: operandsOf(ctx, a.args), row: make([]value, len(a.args))}
	if a.distinct {
		b.columns, b.seen = alike(ctx, a.args[:a.values]...), map[string]bool{}
	}
	return b, nil
}

type buffer struct {
	*aggregate
	accumulator
	operands []operand
	row      []value
	columns  pairings
	seen     map[string]bool
}

func (b *buffer) Update(ctx *sql.Context, row sql.Row) (err error) {
	for i, arg := range b.operands {
		if b.row[i], err = arg.value(ctx, row); err != nil || i < b.values && b.row[i].v == nil {
			return err
		}
	}
	if b.distinct {
		values := make([]any, b.values)
		for i := range values {
			values[i] = b.row[i].v
		}
		key := b.columns.key(ctx, values, false)
		if b.seen[key] {
			return nil
		}
		b.seen[key] = true
	}
	return b.add(b.row)
}

func (b *buffer) Eval(ctx *sql.Context) (any, error) { return b.result(ctx) }
func (*buffer) Dispose(*sql.Context)                 {}

// plainOr leaves to the library an aggregate of one column or literal, which an index or a table's
// size may answer. repairStockAggregate sees to it later.
func plainOr(name string, own builder) builder {
	return func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		_, isField := args[0].(*expression.GetField)
		if _, isLiteral := args[0].(*expression.Literal); isField && scalar.ClassOf(args[0].Type(ctx)) != scalar.Member || isLiteral {
			return stockFunctions()[name].NewInstance(ctx, args)
		}
		return own(ctx, args...)
	}
}

func repairStockAggregate(ctx *sql.Context, stock sql.Aggregation) (sql.Expression, error) {
	a := aggregate{name: "count", define: defineCount, window: stock.Window(), id: stock.Id()}
	args := stock.Children()
	switch stock.(type) {
	case *aggregation.CountDistinct:
		a.distinct = true
		return a.with(ctx, args)
	case *aggregation.Min:
		a.name, a.define = "min", defineBest(-1)
	case *aggregation.Max:
		a.name, a.define = "max", defineBest(1)
	}
	if a.window == nil {
		return stock.WithChildren(ctx, sortKey(ctx, args[0]))
	}
	own, err := a.with(ctx, args[:1])
	return own.ordered(ctx), err
}

// ordered returns a with a window that sorts as keys do.
func (a *aggregate) ordered(ctx *sql.Context) sql.Expression {
	if a.window == nil {
		return nil
	}
	var partitions []sql.Expression
	for _, e := range a.window.PartitionBy {
		partitions = append(partitions, partitionKey{sortKey(ctx, e)})
	}
	return a.WithWindow(ctx, sql.NewWindowDefinition(partitions, sortConditions(ctx, a.window.OrderBy), a.window.Frame, "", ""))
}

// partitionKey keeps apart windows that the library would share a sort between, since it tells them
// by the text of their expressions run together.
type partitionKey struct{ sql.Expression }

func (p partitionKey) String() string { return "(" + p.Expression.String() + ")" }
