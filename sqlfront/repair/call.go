package repair

import (
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

// call is a function or an operator with its arguments.
type call struct {
	// name is a function's, or a layout in which each ? stands for an argument.
	name   string
	args   []sql.Expression
	define definition
	body
}

// definition works out the type of a call, and how to evaluate it, from its arguments.
type definition func(ctx *sql.Context, args []operand) (body, error)

type evaluator func(ctx *sql.Context, row sql.Row) (any, error)

type body struct {
	typ  sql.Type
	eval evaluator
	// explicit and implicit are the claims of text to its collation. With neither it is coercible.
	explicit, implicit bool
	notNull            bool
}

// operand is an argument, with what is known of it before it has a value.
type operand struct {
	sql.Expression
	typ   sql.Type
	class scalar.Class
}

func operandOf(ctx *sql.Context, e sql.Expression) operand {
	t := scalar.Plain(e.Type(ctx))
	return operand{e, t, scalar.ClassOf(t)}
}

func operandsOf(ctx *sql.Context, args []sql.Expression) []operand {
	operands := make([]operand, len(args))
	for i, e := range args {
		operands[i] = operandOf(ctx, e)
	}
	return operands
}

func (o operand) describe(ctx *sql.Context) scalar.Operand {
	return scalar.OperandOf(ctx, o.Expression)
}

// value is an argument's value. Its conversions are for values that are not NULL.
type value struct {
	ctx *sql.Context
	v   any
	typ sql.Type
}

func (o operand) value(ctx *sql.Context, row sql.Row) (value, error) {
	v, err := o.Eval(ctx, row)
	return value{ctx, v, o.typ}, err
}

// constant returns the value of an argument that is known while planning and is not NULL.
func (o operand) constant(ctx *sql.Context) (value, bool) {
	if !isConstant(ctx, o.Expression) {
		return value{}, false
	}
	v, err := o.value(ctx, nil)
	return v, err == nil && v.v != nil
}

func (v value) text() string          { return scalar.Text(v.ctx, v.v, v.typ) }
func (v value) integer() int64        { return scalar.Integer(v.ctx, v.v, v.typ) }
func (v value) double() float64       { return scalar.Double(v.ctx, v.v, v.typ) }
func (v value) decimal() *apd.Decimal { return scalar.Decimal(v.ctx, v.v, v.typ) }
func (v value) isTrue() bool          { return v.v != nil && scalar.IsTrue(v.ctx, v.v, v.typ) }

// count returns an integer that is small enough to add to another.
func (v value) count() int { return int(min(max(v.integer(), -math.MaxInt32), math.MaxInt32)) }

// isConstant reports whether e is made of literals and of calls that this package defines.
func isConstant(ctx *sql.Context, e sql.Expression) bool {
	switch e.(type) {
	case *expression.Literal:
		return true
	case *call, expression.Tuple, *expression.CollatedExpression:
		for _, child := range e.Children() {
			if !isConstant(ctx, child) {
				return false
			}
		}
		return true
	}
	return false
}

// readsRows reports whether e holds a column, a subquery or a parameter yet to be bound.
func readsRows(ctx *sql.Context, e sql.Expression) bool {
	return holds[*expression.GetField](ctx, e) || holds[*plan.Subquery](ctx, e) || holds[*expression.BindVar](ctx, e)
}

// lenient returns the body of a function that is given the values of all its arguments, NULL or not.
func lenient(typ sql.Type, args []operand, f func(a []value) (any, error)) body {
	return body{typ: typ, eval: func(ctx *sql.Context, row sql.Row) (_ any, err error) {
		values := make([]value, len(args))
		for i, arg := range args {
			if values[i], err = arg.value(ctx, row); err != nil {
				return nil, err
			}
		}
		return f(values)
	}}
}

// strict returns the body of a function that is NULL if any argument is.
func strict(typ sql.Type, args []operand, f func(a []value) (any, error)) body {
	return lenient(typ, args, func(a []value) (any, error) {
		for _, v := range a {
			if v.v == nil {
				return nil, nil
			}
		}
		return f(a)
	})
}

// returning defines a strict function whose type does not depend on its arguments.
func returning(typ sql.Type, f func(a []value) (any, error)) definition {
	return func(_ *sql.Context, args []operand) (body, error) { return strict(typ, args, f), nil }
}

// claiming gives a body the claim of its arguments to a collation.
func (b body) claiming(o scalar.Operand) body {
	b.explicit, b.implicit = o.Claim == scalar.Explicit, o.Claim > scalar.Explicit && o.Claim <= scalar.Implicit
	return b
}

func newCall(ctx *sql.Context, name string, define definition, args ...sql.Expression) (sql.Expression, error) {
	operands := operandsOf(ctx, args)
	for _, o := range operands {
		if types.NumColumns(o.typ) != 1 {
			return nil, sql.ErrInvalidOperandColumns.New(1, types.NumColumns(o.typ))
		}
	}
	b, err := define(ctx, operands)
	if err != nil {
		return nil, err
	}
	return &call{name, args, define, b}, nil
}

var _ sql.FunctionExpression = (*call)(nil)

func (c *call) Resolved() bool                                  { return expression.ExpressionsResolved(c.args...) }
func (c *call) Type(*sql.Context) sql.Type                      { return c.typ }
func (c *call) IsNullable(*sql.Context) bool                    { return !c.notNull }
func (c *call) Children() []sql.Expression                      { return c.args }
func (c *call) FunctionName() string                            { return c.name }
func (c *call) Description() string                             { return c.name }
func (c *call) String() string                                  { return spell(c.name, c.args) }
func (c *call) Eval(ctx *sql.Context, row sql.Row) (any, error) { return c.eval(ctx, row) }

func (c *call) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return newCall(ctx, c.name, c.define, children...)
}

// Claim tells package scalar how firmly text holds to its collation.
func (c *call) Claim() byte {
	switch {
	case c.explicit:
		return scalar.Explicit
	case c.implicit:
		return scalar.Implicit
	}
	return scalar.Coercible
}

func (c *call) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	o := scalar.OperandOf(ctx, c)
	return o.Collation, o.Claim
}

func spell(name string, args []sql.Expression) string {
	layout := name
	if !strings.Contains(name, "?") {
		layout += "(" + strings.TrimSuffix(strings.Repeat("?,", len(args)), ",") + ")"
	}
	var text strings.Builder
	for _, arg := range args {
		var before string
		before, layout, _ = strings.Cut(layout, "?")
		text.WriteString(before)
		text.WriteString(arg.String())
	}
	return text.String() + layout
}

// builder makes the expression of a function or an operator.
type builder func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error)

func calling(name string, define definition) builder {
	return func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		return newCall(ctx, name, define, args...)
	}
}

func warn(ctx *sql.Context, code sqlerr.Code, format string, args ...any) {
	sqlerr.Warn(ctx.Session, sqlerr.New(code, format, args...))
}
