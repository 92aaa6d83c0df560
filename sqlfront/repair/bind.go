package repair

import (
	"context"
	"reflect"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// Bind plans a statement with the repaired operators. The tree is changed only until it returns.
func Bind(ctx *sql.Context, b *planbuilder.Builder, tree ast.Statement, text string) (sql.Node, *sql.QueryFlags, error) {
	e := respell(tree)
	defer e.undo()
	if e.err != nil {
		return nil, nil, e.err
	}
	node, flags, err := b.BindOnly(tree, text, nil)
	if err == nil {
		err = checkGrouping(ctx, node)
	}
	for _, r := range []rewriting{retypingUnions(), {node: supplySubqueries}, {node: sortBeforeDistinct}} {
		if err == nil {
			node, err = r.nodes(ctx, node)
		}
	}
	return node, flags, err
}

// Parser gives the library trees with the repaired operators.
type Parser struct{ sql.Parser }

// ParseSimple implements sql.Parser.
func (p Parser) ParseSimple(query string) (ast.Statement, error) {
	tree, err := p.Parser.ParseSimple(query)
	return tree, respelled(tree, err)
}

// Parse implements sql.Parser.
func (p Parser) Parse(ctx *sql.Context, query string, multi bool) (tree ast.Statement, parsed, rest string, err error) {
	tree, parsed, rest, err = p.Parser.Parse(ctx, query, multi)
	return tree, parsed, rest, respelled(tree, err)
}

// ParseWithOptions implements sql.Parser.
func (p Parser) ParseWithOptions(ctx context.Context, query string, delimiter rune, multi bool, options ast.ParserOptions) (
	tree ast.Statement, parsed, rest string, err error,
) {
	tree, parsed, rest, err = p.Parser.ParseWithOptions(ctx, query, delimiter, multi, options)
	return tree, parsed, rest, respelled(tree, err)
}

// ParseOneWithOptions implements sql.Parser.
func (p Parser) ParseOneWithOptions(ctx context.Context, query string, options ast.ParserOptions) (ast.Statement, int, error) {
	tree, end, err := p.Parser.ParseOneWithOptions(ctx, query, options)
	return tree, end, respelled(tree, err)
}

func respelled(tree ast.Statement, err error) error {
	if err != nil {
		return err
	}
	return respell(tree).err
}

func respell(tree ast.Statement) *editor {
	e := &editor{replace: operator}
	e.enter = func(node ast.SQLNode) error {
		switch node := node.(type) {
		case *ast.AliasedExpr:
			// Elsewhere an integer may be a position or a limit, which the planner must see as written.
			retypeLiteral(e, &node.Expr)
		case *ast.SetVarExpr:
			if node.Scope == ast.SetScope_User {
				retypeLiteral(e, &node.Expr)
			}
		case *ast.JSONTableExpr:
			// The library would read the text with doubles for all its numbers.
			set[ast.Expr](e, &node.Data, &ast.ConvertExpr{Expr: node.Data, Type: &ast.ConvertType{Type: "json"}})
		case *ast.SetOp:
			balanceUnion(e, node)
			nameColumns(e, node.Left)
			nameColumns(e, node.Right)
		case *ast.Select:
			if err := expandRollup(e, node); err != nil {
				return err
			}
			if err := separateWindows(e, node); err != nil {
				return err
			}
			bindHavingEarly(e, node)
		}
		return refuseFiles(node)
	}
	e.walk(reflect.ValueOf(tree))
	return e
}

// operator returns what stands in for an expression, or nil to keep it.
func operator(e ast.Expr) (ast.Expr, error) {
	switch e := e.(type) {
	case *ast.SQLVal:
		return binaryLiteral(e)
	case *ast.BinaryExpr:
		return standIn(e, binaryOperator(strings.ToLower(e.Operator)), e.Left, e.Right), nil
	case *ast.UnaryExpr:
		return standIn(e, unaryOperator(e), e.Expr), nil
	case *ast.NotExpr:
		return standIn(e, newNot, e.Expr), nil
	case *ast.ExistsExpr:
		return standIn(e, newExists, e), nil
	case *ast.IsExpr:
		return standIn(e, truthOperator(strings.ToLower(e.Operator)), e.Expr), nil
	case *ast.ComparisonExpr:
		if build, operand := phraseOperator(e); build != nil {
			return standIn(e, build, e.Left, operand), nil
		}
		return standIn(e, comparisonOperator(strings.ToLower(e.Operator)), e.Left, e.Right, e.Escape), nil
	case *ast.RangeCond:
		return standIn(e, negatedIf(strings.EqualFold(e.Operator, ast.NotBetweenStr), newBetween), e.Left, e.From, e.To), nil
	case *ast.CaseExpr:
		operands := []ast.Expr{e.Expr}
		for _, when := range e.Whens {
			operands = append(operands, when.Cond, when.Val)
		}
		return standIn(e, caseOperator(e.Expr != nil, len(e.Whens), e.Else != nil), append(operands, e.Else)...), nil
	case *ast.ConvertExpr:
		return standIn(e, castOperator(e.Type), e.Expr), nil
	case *ast.ConvertUsingExpr:
		return standIn(e, castOperator(&ast.ConvertType{Type: "char", Charset: e.Type}), e.Expr), nil
	case *ast.CharExpr:
		if e.Type != "" {
			return standIn(e, castOperator(&ast.ConvertType{Type: "char", Charset: e.Type}), &ast.CharExpr{Exprs: e.Exprs}), nil
		}
	case *ast.CollateExpr:
		return standIn(e, collateOperator(e.Collation), e.Expr), nil
	case *ast.SubstrExpr:
		if e.Name == nil {
			return standIn(e, named("substring"), e.StrVal, e.From, e.To), nil
		}
		return standIn(e, named("substring"), e.Name, e.From, e.To), nil
	case *ast.TrimExpr:
		return standIn(e, trimOperator(e.Dir), e.Pattern, e.Str), nil
	case *ast.ExtractFuncExpr:
		return standIn(e, extractOperator(e.Unit), e.Expr), nil
	case *ast.TimestampFuncExpr:
		if strings.EqualFold(e.Name, "timestampadd") {
			return standIn(e, named("date_add"), e.Expr2, &ast.IntervalExpr{Expr: e.Expr1, Unit: e.Unit}), nil
		}
		return standIn(e, differenceOperator(e.Unit), e.Expr1, e.Expr2), nil
	case *ast.GroupConcatExpr:
		return groupConcatCall(e), nil
	}
	return nil, nil
}

// standIn returns a node that binds those operands that are present and builds on them, unless build is nil.
func standIn(source ast.Expr, build builder, operands ...ast.Expr) ast.Expr {
	if build == nil {
		return nil
	}
	present := operands[:0]
	for _, e := range operands {
		if literal := typedLiteral(e); literal != nil {
			present = append(present, literal)
		} else if e != nil {
			present = append(present, e)
		}
	}
	return injected(&injection{build, func() string { return ast.String(source) }}, present...)
}

func named(name string) builder {
	return func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		return functions()[name].NewInstance(ctx, args)
	}
}

func binaryOperator(symbol string) builder {
	switch symbol {
	case ast.JSONExtractOp:
		return named("json_extract")
	case ast.JSONUnquoteExtractOp:
		return then(named("json_extract"), named("json_unquote"))
	case ast.PlusStr:
		return adding(1)
	case ast.MinusStr:
		return adding(-1)
	}
	return arithmeticOperator(symbol)
}

// adding is + if sign is 1, and - if it is -1, for numbers and for dates.
func adding(sign int) builder {
	return func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		switch {
		case isInterval(args[1]):
			return newDateSum(ctx, sign, args[0], args[1])
		case sign < 0:
			return arithmeticOperator(ast.MinusStr)(ctx, args...)
		case isInterval(args[0]):
			return newDateSum(ctx, sign, args[1], args[0])
		}
		return arithmeticOperator(ast.PlusStr)(ctx, args...)
	}
}

func unaryOperator(e *ast.UnaryExpr) builder {
	switch symbol := strings.ToLower(e.Operator); symbol {
	case ast.UMinusStr:
		return calling("-?", defineNegative)
	case ast.UPlusStr:
		return func(_ *sql.Context, args ...sql.Expression) (sql.Expression, error) { return args[0], nil }
	case ast.TildaStr:
		return calling("~?", returning(types.Uint64, func(a []value) (any, error) { return ^bitsOf(a[0]), nil }))
	case ast.BangStr:
		return newNot
	case ast.BinaryStr:
		return castOperator(&ast.ConvertType{Type: "binary"})
	default:
		return introducer(strings.Trim(symbol, "_ "))
	}
}

// then applies one builder to the result of another.
func then(first, second builder) builder {
	return func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		e, err := first(ctx, args...)
		if err != nil {
			return nil, err
		}
		return second(ctx, e)
	}
}

func negatedIf(negated bool, build builder) builder {
	if negated {
		return then(build, newNot)
	}
	return build
}

func isInterval(e sql.Expression) bool {
	_, ok := e.(*expression.Interval)
	return ok
}
