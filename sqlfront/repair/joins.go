package repair

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// Analyzer replaces the rules of a that refuse good queries or change answers.
func Analyzer(a *analyzer.Analyzer) {
	for _, batch := range a.Batches {
		var rules []analyzer.Rule
		for _, rule := range batch.Rules {
			switch rule.Id.String() {
			case "validateGroupBy", "hoistOutOfScopeFilters", "replaceSubqueries":
				continue
			case "optimizeJoins":
				// The analyzer picks the rules for a subquery by their ids.
				rules = append(rules, analyzer.Rule{Id: rule.Id, Apply: guardJoins})
			}
			rules = append(rules, rule)
		}
		batch.Rules = rules
	}
}

// guardJoins repeats the conditions of inner joins above any tree that also has other joins. When the
// library moves an inner join under one of those, it drops the conditions that cannot move with it.
func guardJoins(ctx *sql.Context, _ *analyzer.Analyzer, root sql.Node, _ *plan.Scope, _ analyzer.RuleSelector, _ *sql.QueryFlags) (
	sql.Node, transform.TreeIdentity, error,
) {
	return transform.NodeWithCtx(ctx, root, nil, func(ctx *sql.Context, c transform.Context) (sql.Node, transform.TreeIdentity, error) {
		join, ok := c.Node.(*plan.JoinNode)
		if _, isInside := c.Parent.(*plan.JoinNode); !ok || isInside || onlyInner(join) {
			return c.Node, transform.SameTree, nil
		}
		node, conditions, err := guarded(ctx, join)
		if len(conditions) > 0 {
			node = plan.NewFilter(ctx, expression.JoinAnd(conditions...), node)
		}
		return node, transform.NewTree, err
	})
}

func onlyInner(node sql.Node) bool {
	join, ok := node.(*plan.JoinNode)
	return !ok || (join.Op == plan.JoinTypeInner || join.Op == plan.JoinTypeCross) && onlyInner(join.Left()) && onlyInner(join.Right())
}

// guarded returns a tree of joins, and the conditions that all its rows meet.
func guarded(ctx *sql.Context, node sql.Node) (sql.Node, []sql.Expression, error) {
	join, ok := node.(*plan.JoinNode)
	if !ok {
		return node, nil, nil
	}
	left, conditions, err := guarded(ctx, join.Left())
	if err != nil {
		return nil, nil, err
	}
	right, rights, err := guarded(ctx, join.Right())
	if err != nil {
		return nil, nil, err
	}
	own := slices.Concat(expression.SplitConjunction(ctx, join.Filter), rights)
	switch join.Op {
	case plan.JoinTypeInner, plan.JoinTypeCross:
		conditions = append(conditions, own...)
	case plan.JoinTypeLateralLeft:
		// Without a condition this would become a cross join.
		join = join.WithFilter(expression.JoinAnd(append(own, expression.NewTrue())...))
	default:
		if len(rights) > 0 {
			join = join.WithFilter(expression.JoinAnd(own...))
		}
	}
	node, err = join.WithChildren(ctx, left, right)
	return node, conditions, err
}

// newExists lets the analyzer make a join only of a subquery that filters one table. From any other it
// would drop grouping and limits, or take conditions out of their scope.
func newExists(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	node := args[0].(*plan.ExistsSubquery).Query.Query
	for {
		switch n := node.(type) {
		case *plan.Project, *plan.TableAlias:
			node = n.Children()[0]
			continue
		case *plan.Filter:
			if !holds[*plan.Subquery](ctx, n.Expression) {
				node = n.Child
				continue
			}
		case *plan.ResolvedTable:
			return args[0], nil
		}
		return newCall(ctx, "(?)", converting(types.Boolean), args[0])
	}
}

// holds reports whether e or a part of it is a T.
func holds[T sql.Expression](ctx *sql.Context, e sql.Expression) bool {
	return transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
		_, ok := e.(T)
		return ok
	})
}
