package repair

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/sqlfront/scalar"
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

// The analyzer makes a join of a subquery under IN or EXISTS. It is allowed to only if the subquery
// filters one table, and is tied to its query by equal columns of one kind. Otherwise it may drop
// grouping and limits, take conditions out of their scope, or repeat rows.

// unjoinable hides a condition from the analyzer.
func unjoinable(ctx *sql.Context, condition sql.Expression) (sql.Expression, error) {
	return newCall(ctx, "(?)", converting(types.Boolean), condition)
}

func newExists(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	query := args[0].(*plan.ExistsSubquery).Query
	conditions, ok := filtersOfOneTable(ctx, query.Query)
	tied := false
	for _, condition := range conditions {
		if fieldsOf(ctx, condition).Intersects(query.Correlated()) {
			equality, isEquality := condition.(*expression.Equals)
			tied, ok = true, ok && isEquality && ties(ctx, equality, query.Correlated())
		}
	}
	if !ok || !tied {
		return unjoinable(ctx, args[0])
	}
	return args[0], nil
}

// ties reports whether an equality is between a column of the outer query and one of the inner.
func ties(ctx *sql.Context, equality *expression.Equals, outer sql.ColSet) bool {
	left, isField := equality.Left().(*expression.GetField)
	right, ok := equality.Right().(*expression.GetField)
	return ok && isField && outer.Contains(left.Id()) != outer.Contains(right.Id()) && ofOneKind(ctx, left, right)
}

func ofOneKind(ctx *sql.Context, left, right sql.Expression) bool {
	columns, err := pair(ctx, "=", left, right)
	return err == nil && !slices.ContainsFunc(columns, func(p pairing) bool {
		return p.Comparator != scalar.Sorter(p.left) || p.Comparator != scalar.Sorter(p.right)
	})
}

func newInSubquery(ctx *sql.Context, subject sql.Expression, query *plan.Subquery) (sql.Expression, error) {
	in := plan.NewInSubquery(ctx, subject, query)
	if _, ok := filtersOfOneTable(ctx, query.Query); !ok || !ofOneKind(ctx, subject, query) || !readsRows(ctx, subject) {
		return unjoinable(ctx, in)
	}
	return in, nil
}

// filtersOfOneTable returns the conditions of a query, if it does no more than filter a stored table.
func filtersOfOneTable(ctx *sql.Context, node sql.Node) (conditions []sql.Expression, ok bool) {
	if holder, ok := node.(sql.Expressioner); ok && holds[*plan.Subquery](ctx, expression.Tuple(holder.Expressions())) {
		return nil, false
	}
	switch n := node.(type) {
	case *plan.Project, *plan.TableAlias:
		return filtersOfOneTable(ctx, n.Children()[0])
	case *plan.Filter:
		conditions, ok = filtersOfOneTable(ctx, n.Child)
		return append(conditions, expression.SplitConjunction(ctx, n.Expression)...), ok
	case *plan.ResolvedTable:
		return nil, !plan.IsDualTable(n.Table)
	}
	return nil, false
}

// holds reports whether e or a part of it is a T.
func holds[T sql.Expression](ctx *sql.Context, e sql.Expression) bool {
	return transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
		_, ok := e.(T)
		return ok
	})
}
