package adapter

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
)

// ignoringConstants runs the library's check of ONLY_FULL_GROUP_BY on a copy of the plan that has no
// variables, subqueries or calls like NOW(), all of which it takes for columns that are not grouped.
func ignoringConstants(validate analyzer.RuleFunc) analyzer.RuleFunc {
	return func(ctx *sql.Context, a *analyzer.Analyzer, node sql.Node, scope *plan.Scope, rules analyzer.RuleSelector, flags *sql.QueryFlags) (
		sql.Node, transform.TreeIdentity, error,
	) {
		if _, _, err := validate(ctx, a, node, scope, rules, flags); err == nil {
			return node, transform.SameTree, nil
		}
		plain, _, err := transform.NodeExprsWithOpaque(ctx, node, func(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
			switch e.(type) {
			case *expression.GetField, *expression.Star, *expression.Literal, sql.Aggregation, sql.WindowAggregation:
			default:
				if len(e.Children()) == 0 {
					return expression.NewLiteral(nil, e.Type(ctx)), transform.NewTree, nil
				}
			}
			return e, transform.SameTree, nil
		})
		if err == nil {
			_, _, err = validate(ctx, a, plain, scope, rules, flags)
		}
		return node, transform.SameTree, err
	}
}
