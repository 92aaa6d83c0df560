package adapter

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/catalog"
)

// pipeline is a chain of nodes that pass on a stored table's rows in the order it yields them.
type pipeline struct {
	source
	// nodes runs from the top down to the table. Each reads the next as its first child.
	nodes []sql.Node
	// filters are those that read the table directly.
	filters []sql.Expression
}

// pipelineFrom returns the pipeline that starts at node, or nil if it does not end in a table whose
// access is still to be chosen.
func pipelineFrom(ctx *sql.Context, node sql.Node, dry bool) *pipeline {
	p := &pipeline{source: source{ctx: ctx, dry: dry}}
	for ; ; node = node.Children()[0] {
		p.nodes = append(p.nodes, node)
		switch n := node.(type) {
		case *plan.Filter:
			p.filters = append(p.filters, n.Expression)
		case *plan.Project:
			p.filters, p.scope = nil, nil
		case *plan.JoinNode:
			if n.Op.IsFullOuter() || n.Op.IsMerge() || n.Op.IsRange() {
				return nil
			}
			p.filters, p.scope = nil, nil
		case *plan.PrependNode:
			p.scope = slices.Concat(p.scope, n.Row)
		case *plan.TableAlias:
			p.ids = p.ids.Union(n.Columns())
		case *plan.ResolvedTable:
			t, ok := n.UnderlyingTable().(*table)
			if !ok || t.access != nil || t.supplied != nil {
				return nil
			}
			p.table, p.ids = t, p.ids.Union(n.Columns())
			return p
		default:
			return nil
		}
	}
}

// with returns the pipeline's top node, reading t in place of its table.
func (p *pipeline) with(t sql.Table) (sql.Node, error) {
	last := len(p.nodes) - 1
	var node sql.Node
	node, err := p.nodes[last].(*plan.ResolvedTable).ReplaceTable(p.ctx, t)
	for i := last - 1; i >= 0 && err == nil; i-- {
		children := slices.Clone(p.nodes[i].Children())
		children[0] = node
		node, err = p.nodes[i].WithChildren(p.ctx, children...)
	}
	return node, err
}

func (p *pipeline) through(a *access) (sql.Node, error) {
	t := *p.table
	t.access = a
	return p.with(&t)
}

func anyIndex(*index) bool { return true }

// optimize returns what to run in place of node, or nil to run it as it is.
func optimize(ctx *sql.Context, node sql.Node, dry bool) (sql.Node, error) {
	switch n := node.(type) {
	case *plan.Filter:
		p := pipelineFrom(ctx, n, dry)
		if p == nil || len(p.filters) == 0 || p.filters[0] != n.Expression {
			return nil, nil
		}
		a := p.chooseAccess(p.conditionsOf(p.filters), anyIndex)
		if p.err != nil {
			return nil, p.err
		}
		return p.through(a)
	case *plan.Sort:
		return inOrder(ctx, n.Child, n.SortConditions, nil, dry)
	case *plan.TopN:
		child, err := inOrder(ctx, n.Child, n.SortConditions, n.Limit, dry)
		if child == nil {
			return nil, err
		}
		limit := plan.NewLimit(n.Limit, child)
		limit.CalcFoundRows = n.CalcFoundRows
		return limit, nil
	case *plan.Limit:
		if sort, ok := n.Child.(*plan.Sort); ok {
			child, err := inOrder(ctx, sort.Child, sort.SortConditions, n.Limit, dry)
			if child == nil {
				return nil, err
			}
			return n.WithChildren(ctx, child)
		}
	case *plan.GroupBy:
		return extremeFirst(ctx, n, dry)
	}
	return nil, nil
}

// inOrder returns node reading its table in an order that makes the sort needless, or nil if there
// is none that is worth it. limit is nil if all the rows are wanted.
func inOrder(ctx *sql.Context, node sql.Node, order sql.SortConditions, limit sql.Expression, dry bool) (sql.Node, error) {
	p := pipelineFrom(ctx, node, dry)
	if p == nil || len(order) == 0 {
		return nil, nil
	}
	c := p.conditionsOf(p.filters)
	if p.err != nil {
		return nil, p.err
	}
	var terms []term
	for _, condition := range order {
		position := p.positionOf(p.unalias(condition.Expr))
		if position < 0 || condition.NullOrdering != sql.NullsFirst {
			return nil, nil
		}
		terms = append(terms, term{position, condition.Order})
	}
	sorted := p.chooseAccess(c, func(i *index) bool { _, ok := i.yields(c.box, terms); return ok })
	if sorted == nil {
		return nil, nil
	}
	// A limit ends an ordered read early, so it may be chosen though it could read somewhat more.
	slack := 1.0
	if limit != nil {
		slack = 1 / closedRangeShare
	}
	if sorted.cost() > p.chooseAccess(c, anyIndex).cost()*slack {
		return nil, nil
	}
	directions, _ := sorted.index.yields(c.box, terms)
	sorted.ordered, sorted.reverse, sorted.cells.Reverse = true, directions[ofRows] == sql.Descending, directions[ofCells] == sql.Descending
	if literal, ok := limit.(*expression.Literal); ok {
		n, _ := literal.Value().(int64)
		sorted.limit = int(n)
	}
	return p.through(sorted)
}

// unalias follows a sort key to what it names in the pipeline's first projection. It goes by position,
// since the library's aliases lose their ids.
func (p *pipeline) unalias(e sql.Expression) sql.Expression {
	if alias, ok := e.(*expression.Alias); ok {
		e = alias.Child
	}
	field, isField := e.(*expression.GetField)
	project, isProject := p.nodes[0].(*plan.Project)
	if isField && isProject && field.Table() == "" && field.Index() >= 0 && field.Index() < len(project.Projections) {
		if alias, ok := project.Projections[field.Index()].(*expression.Alias); ok && strings.EqualFold(alias.Name(), field.Name()) {
			return alias.Child
		}
	}
	return e
}

// extremeFirst makes a lone MIN or MAX of a keyed column read one row.
func extremeFirst(ctx *sql.Context, n *plan.GroupBy, dry bool) (sql.Node, error) {
	if len(n.GroupByExprs) > 0 || len(n.SelectDeps) != 1 {
		return nil, nil
	}
	var extreme sql.SortCondition
	switch aggregate := n.SelectDeps[0].(type) {
	case *aggregation.Min:
		extreme = sql.SortCondition{Expr: aggregate.Child, Order: sql.Ascending}
	case *aggregation.Max:
		extreme = sql.SortCondition{Expr: aggregate.Child, Order: sql.Descending}
	default:
		return nil, nil
	}
	// These are compared as text here, but sorted by number.
	if t, err := catalog.TypeOf(extreme.Expr.Type(ctx)); err != nil || t.Kind == catalog.KindEnum || t.Kind == catalog.KindSet {
		return nil, nil
	}
	one := expression.NewLiteral(int64(1), types.Int64)
	child, err := inOrder(ctx, plan.NewFilter(ctx, expression.NewNot(expression.NewIsNull(extreme.Expr)), n.Child), sql.SortConditions{extreme}, one, dry)
	if child == nil {
		return nil, err
	}
	return n.WithChildren(ctx, plan.NewLimit(one, child))
}
