package repair

import (
	"strings"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/grammar"
)

// phraseCall returns the arguments of e if it is the call that package grammar makes of a phrase.
func phraseCall(e ast.Expr, name string) (args []ast.Expr, ok bool) {
	call, ok := e.(*ast.FuncExpr)
	if !ok || !call.Name.EqualString(name) {
		return nil, false
	}
	for _, arg := range call.Exprs {
		if item, ok := arg.(*ast.AliasedExpr); ok {
			args = append(args, item.Expr)
		}
	}
	return args, true
}

// phraseOperator returns the builder and the right operand of MEMBER OF, or of a comparison with ANY or ALL.
func phraseOperator(e *ast.ComparisonExpr) (builder, ast.Expr) {
	if args, _ := phraseCall(e.Right, grammar.MemberOf); len(args) == 1 {
		return calling("(? member of (?))", returning(types.Boolean, isMember)), args[0]
	}
	for _, name := range []string{grammar.Any, grammar.All} {
		if args, _ := phraseCall(e.Right, name); len(args) == 1 {
			return calling("(? "+e.Operator+" "+strings.Fields(name)[0]+" ?)", defineQuantified(e.Operator, name == grammar.All)), args[0]
		}
	}
	return nil, nil
}

// defineQuantified compares only with the least and the greatest value of the subquery, and with NULL
// if it has one. That decides every comparison but = ANY and <> ALL, which are IN and NOT IN.
func defineQuantified(symbol string, all bool) definition {
	op, negated := sql.IndexScanOpEq, symbol == ast.NotEqualStr
	for candidate, s := range comparisonSymbols {
		if s == symbol {
			op = candidate
		}
	}
	return func(ctx *sql.Context, args []operand) (body, error) {
		query, ok := args[1].Expression.(*plan.Subquery)
		if !ok || op == sql.IndexScanOpNullSafeEq {
			return body{}, sql.ErrInvalidArgument.New("ANY or ALL")
		}
		columns, err := pair(ctx, symbol, args[0].Expression, query)
		var kept atomic.Pointer[[][]any]
		return body{typ: types.Boolean, eval: func(ctx *sql.Context, row sql.Row) (any, error) {
			v, err := args[0].Eval(ctx, row)
			if err != nil {
				return nil, err
			}
			extremes := kept.Load()
			if extremes == nil {
				values, err := query.EvalMultiple(ctx, row)
				if err != nil {
					return nil, err
				}
				if extremes = new(columns.extremes(ctx, values)); query.CanCacheResults() {
					kept.Store(extremes)
				}
			}
			subject, _ := columns.prepare(ctx, nil, v, false)
			var result any = all
			for _, extreme := range *extremes {
				if holds, known := columns.test(op, subject, extreme).(bool); !known {
					result = nil
				} else if (holds != negated) != all {
					return !all, nil
				}
			}
			return result, nil
		}}, err
	}
}

func (p pairings) extremes(ctx *sql.Context, values []any) (extremes [][]any) {
	var least, greatest, null []any
	for _, v := range values {
		prepared, _ := p.prepare(ctx, nil, v, true)
		if v == nil {
			null = prepared
			continue
		}
		if least == nil || p.test(sql.IndexScanOpLt, prepared, least) == true {
			least = prepared
		}
		if greatest == nil || p.test(sql.IndexScanOpGt, prepared, greatest) == true {
			greatest = prepared
		}
	}
	for _, extreme := range [][]any{least, greatest, null} {
		if extreme != nil {
			extremes = append(extremes, extreme)
		}
	}
	return extremes
}
