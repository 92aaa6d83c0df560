package repair

import (
	"reflect"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// These are clauses that the library binds to the wrong columns.

// bindHavingEarly binds along with WHERE those aggregates of HAVING that name a table. In HAVING the
// library finds only the first table that has a column of that name.
func bindHavingEarly(e *editor, query *ast.Select) {
	if query.Having == nil {
		return
	}
	operands := []ast.Expr{ast.BoolVal(true)}
	if query.Where != nil {
		operands[0] = query.Where.Expr
	}
	var bound []sql.Expression
	finder := editor{skip: func(place *ast.Expr) bool {
		switch source := *place; source.(type) {
		case *ast.Subquery, *ast.ExistsExpr:
			return true
		default:
			if !isAggregate(source) || !namesTable(source) {
				return false
			}
			at := len(operands)
			operands = append(operands, source)
			set(e, place, standIn(source, func(*sql.Context, ...sql.Expression) (sql.Expression, error) { return bound[at], nil }))
			return true
		}
	}}
	if finder.edit(&query.Having.Expr); len(operands) > 1 {
		condition := standIn(operands[0], func(_ *sql.Context, args ...sql.Expression) (sql.Expression, error) {
			bound = args
			return args[0], nil
		}, operands...)
		set(e, &query.Where, ast.NewWhere(ast.WhereStr, condition))
	}
}

func namesTable(e ast.Expr) (found bool) {
	finder := editor{skip: func(place *ast.Expr) bool {
		column, ok := (*place).(*ast.ColName)
		found = found || ok && !column.Qualifier.IsEmpty()
		return found
	}}
	finder.walk(reflect.ValueOf(e))
	return found
}

// sortBeforeDistinct moves a sort by computed columns back under DISTINCT. The library lifts it over
// the projection, and still computes them from the columns that were below.
func sortBeforeDistinct(ctx *sql.Context, node sql.Node) (sql.Node, error) {
	sort, ok := node.(*plan.Sort)
	if !ok {
		return nil, nil
	}
	distinct, ok := sort.Child.(*plan.Distinct)
	if !ok {
		return nil, nil
	}
	project, ok := distinct.Child.(*plan.Project)
	if !ok {
		return nil, nil
	}
	conditions, computed := slices.Clone(sort.SortConditions), false
	for i, condition := range conditions {
		at := slices.IndexFunc(project.Projections, func(e sql.Expression) bool { return strings.EqualFold(e.String(), condition.Expr.String()) })
		if at < 0 {
			return nil, nil
		}
		_, isField := condition.Expr.(*expression.GetField)
		conditions[i].Expr, computed = project.Projections[at], computed || !isField
	}
	if !computed {
		return nil, nil
	}
	return plan.NewDistinct(plan.NewProject(ctx, project.Projections, plan.NewSort(conditions, project.Child))), nil
}

// supplySubqueries passes the columns that a node's subqueries read through the grouping or the windows
// below it. The library forgets those of joins, and those that only HAVING or ORDER BY needs.
func supplySubqueries(ctx *sql.Context, node sql.Node) (sql.Node, error) {
	switch node.(type) {
	case *plan.Project, *plan.Sort, *plan.Having:
	default:
		return nil, nil
	}
	child, changed := node.Children()[0], false
	for _, field := range outerFields(ctx, node.(sql.Expressioner).Expressions()) {
		if wider := supplying(ctx, child, field); wider != nil {
			child, changed = wider, true
		}
	}
	if !changed {
		return nil, nil
	}
	return node.WithChildren(ctx, child)
}

// outerFields returns the columns that the subqueries in some expressions take from outside.
func outerFields(ctx *sql.Context, expressions []sql.Expression) (fields []*expression.GetField) {
	for _, e := range expressions {
		sql.Inspect(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
			if query, ok := e.(*plan.Subquery); ok && !query.Correlated().Empty() {
				// Nothing is replaced, so nothing fails.
				_, _ = rewriting{expression: func(_ *sql.Context, e sql.Expression) (sql.Expression, error) {
					if field, ok := e.(*expression.GetField); ok && query.Correlated().Contains(field.Id()) {
						fields = append(fields, field)
					}
					return nil, nil
				}}.nodes(ctx, query.Query)
			}
			return true
		})
	}
	return fields
}

// supplying returns node with one more column, or nil if it has that already or cannot have it.
func supplying(ctx *sql.Context, node sql.Node, field *expression.GetField) sql.Node {
	var columns []sql.Expression
	if projector, ok := node.(sql.Projector); ok {
		columns = append(slices.Clone(projector.ProjectedExprs()), field)
		if slices.ContainsFunc(projector.ProjectedExprs(), func(e sql.Expression) bool {
			identified, ok := e.(sql.IdExpression)
			return ok && identified.Id() == field.Id()
		}) {
			return nil
		}
	}
	switch n := node.(type) {
	case *plan.GroupBy:
		if tableColumns(n.Child).Contains(field.Id()) {
			return plan.NewGroupBy(columns, n.GroupByExprs, n.Child)
		}
	case *plan.Window:
		if tableColumns(n.Child).Contains(field.Id()) {
			return plan.NewWindow(columns, n.Child)
		}
	case *plan.Project:
		if child := supplying(ctx, n.Child, field); child != nil {
			return plan.NewProject(ctx, columns, child)
		}
		switch n.Child.(type) {
		case *plan.GroupBy, *plan.Window:
			if tableColumns(n.Child).Contains(field.Id()) {
				return plan.NewProject(ctx, columns, n.Child)
			}
		}
	case *plan.Having:
		if child := supplying(ctx, n.Child, field); child != nil {
			return plan.NewHaving(n.Cond, child)
		}
	case *plan.Sort:
		if child := supplying(ctx, n.Child, field); child != nil {
			return plan.NewSort(n.SortConditions, child)
		}
	}
	return nil
}

// tableColumns returns the columns of the tables in a query's FROM.
func tableColumns(node sql.Node) (columns sql.ColSet) {
	if table, ok := node.(plan.TableIdNode); ok {
		return table.Columns()
	}
	for _, child := range node.Children() {
		columns = columns.Union(tableColumns(child))
	}
	return columns
}
