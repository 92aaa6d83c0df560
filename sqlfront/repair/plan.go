package repair

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
)

// Plan makes an analyzed plan compare, hash and sort as keys do.
func Plan(ctx *sql.Context, node sql.Node) (sql.Node, error) {
	return rewriting{node: repairNode, expression: repairExpression}.nodes(ctx, node)
}

// Expression makes the comparisons of an expression that was built by hand agree with keys.
func Expression(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	e, _, err := rewriting{node: repairNode, expression: repairExpression}.expressions(ctx, e)
	return e, err
}

// rewriting replaces the nodes and expressions of a plan from the bottom up, subqueries included.
// Its functions may be nil, and return nil to keep what they were given.
type rewriting struct {
	node       func(*sql.Context, sql.Node) (sql.Node, error)
	expression func(*sql.Context, sql.Expression) (sql.Expression, error)
}

func (r rewriting) nodes(ctx *sql.Context, root sql.Node) (sql.Node, error) {
	root, _, err := r.visit(ctx, root)
	return root, err
}

func (r rewriting) visit(ctx *sql.Context, root sql.Node) (sql.Node, transform.TreeIdentity, error) {
	return transform.NodeWithOpaque(ctx, root, func(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
		node, same, err := r.hidden(ctx, node)
		if err != nil {
			return nil, same, err
		}
		if holder, ok := node.(sql.Expressioner); ok {
			all, changed := slices.Clone(holder.Expressions()), false
			for i := range all {
				e, kept, err := r.expressions(ctx, all[i])
				if err != nil {
					return nil, same, err
				}
				all[i], changed = e, changed || !bool(kept)
			}
			if changed {
				if node, err = holder.WithExpressions(ctx, all...); err != nil {
					return nil, same, err
				}
				same = transform.NewTree
			}
		}
		if r.node == nil {
			return node, same, nil
		}
		replacement, err := r.node(ctx, node)
		if replacement == nil {
			return node, same, err
		}
		return replacement, transform.NewTree, err
	})
}

// hidden rewrites the plans that a node holds without counting them among its children.
func (r rewriting) hidden(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	switch n := node.(type) {
	case *plan.InsertInto:
		source, same, err := r.visit(ctx, n.Source)
		return n.WithSource(source), same, err
	case *plan.DescribeQuery:
		query, same, err := r.visit(ctx, n.Query())
		return n.WithQuery(query), same, err
	}
	return node, transform.SameTree, nil
}

func (r rewriting) expressions(ctx *sql.Context, root sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	if root == nil {
		return nil, transform.SameTree, nil
	}
	return transform.Expr(ctx, root, func(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
		if subquery, ok := e.(*plan.Subquery); ok {
			query, same, err := r.visit(ctx, subquery.Query)
			if same || err != nil {
				return e, same, err
			}
			return subquery.WithQuery(query), transform.NewTree, nil
		}
		if r.expression == nil {
			return e, transform.SameTree, nil
		}
		replacement, err := r.expression(ctx, e)
		if replacement == nil {
			return e, transform.SameTree, err
		}
		return replacement, transform.NewTree, err
	})
}

func repairExpression(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	switch e := e.(type) {
	case *expression.Equals, *expression.NullSafeEquals, *expression.LessThan, *expression.LessThanOrEqual,
		*expression.GreaterThan, *expression.GreaterThanOrEqual:
		op, left, right, _ := analyzer.IndexLeafChildren(e)
		return newComparison(ctx, op, left, right)
	case *expression.InTuple, *expression.HashInTuple, *plan.InSubquery:
		return newMembership(ctx, e.Children()[0], e.Children()[1])
	case *aggregation.Count, *aggregation.CountDistinct, *aggregation.Min, *aggregation.Max:
		return repairStockAggregate(ctx, e.(sql.Aggregation))
	case *aggregate:
		return e.ordered(ctx), nil
	}
	return nil, nil
}

func repairNode(ctx *sql.Context, node sql.Node) (sql.Node, error) {
	switch n := node.(type) {
	case *plan.Sort:
		sort := *n
		sort.SortConditions = sortConditions(ctx, n.SortConditions)
		return &sort, nil
	case *plan.TopN:
		top := *n
		top.SortConditions = sortConditions(ctx, n.SortConditions)
		return &top, nil
	case *plan.GroupBy:
		return groupByKeys(ctx, n), nil
	case *plan.Distinct:
		return distinctRows(ctx, n.Child), nil
	case *plan.OrderedDistinct:
		return distinctRows(ctx, n.Child), nil
	case *plan.JoinNode:
		// The library reads a condition even if it has moved all of it elsewhere.
		if n.Op == plan.JoinTypeInner && n.Filter == nil {
			return n.WithFilter(expression.NewTrue()), nil
		}
	case *plan.HashLookup:
		return hashByKeys(ctx, n)
	case *plan.SetOp:
		return repairSetOperation(ctx, n), nil
	}
	return nil, nil
}
