package repair

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/sqlerr"
)

func isAggregate(e ast.Expr) bool {
	if call, ok := e.(*ast.FuncExpr); ok {
		aggregate, _ := planbuilder.IsMySQLAggregateFuncName(nil, call.Name.Lowered())
		return aggregate && call.Over == nil
	}
	_, ok := e.(*ast.GroupConcatExpr)
	return ok
}

// calls reports whether a part of a tree calls window functions and aggregates, its subqueries aside.
func calls(parts ...any) (windows, aggregates bool) {
	e := editor{skip: func(place *ast.Expr) bool {
		switch e := (*place).(type) {
		case *ast.Subquery, *ast.ExistsExpr:
			return true
		case *ast.FuncExpr:
			windows = windows || e.Over != nil
		}
		aggregates = aggregates || isAggregate(*place)
		return false
	}}
	e.walk(reflect.ValueOf(parts))
	return windows, aggregates
}

// separateWindows moves the grouping of a query that also has windows into a derived table, since the
// library plans only one or the other. That table has the query's own columns, which GROUP BY and
// HAVING may name, and then one for each other operand of the windows and of ORDER BY.
func separateWindows(e *editor, query *ast.Select) error {
	windows, aggregates := calls(query.SelectExprs, query.OrderBy, query.Window, query.Having)
	if !windows || !aggregates && len(query.GroupBy) == 0 {
		return nil
	}
	grouped := &ast.Select{
		SelectExprs: make(ast.SelectExprs, len(query.SelectExprs)),
		From:        query.From, Where: query.Where, GroupBy: query.GroupBy, Having: query.Having,
	}
	name := func(position int) ast.ColIdent { return ast.NewColIdent("grouped_" + strconv.Itoa(position)) }
	lift := editor{skip: func(place *ast.Expr) bool {
		switch (*place).(type) {
		case *ast.SQLVal, *ast.NullVal:
			return true
		case *ast.IntervalExpr, ast.ValTuple:
			return false
		}
		if windows, _ := calls(&ast.ParenExpr{Expr: *place}); windows {
			return false
		}
		grouped.SelectExprs = append(grouped.SelectExprs, &ast.AliasedExpr{Expr: *place, As: name(len(grouped.SelectExprs))})
		set[ast.Expr](e, place, &ast.ColName{Name: name(len(grouped.SelectExprs) - 1)})
		return true
	}}
	outer := ast.Select{With: query.With, Into: query.Into, QueryOpts: query.QueryOpts, Window: query.Window, OrderBy: query.OrderBy, Limit: query.Limit}
	var aliases []ast.ColIdent
	for i, selected := range query.SelectExprs {
		item, ok := selected.(*ast.AliasedExpr)
		if !ok {
			return sqlerr.Unsupported("* in a query with both grouping and windows")
		}
		shown := &ast.AliasedExpr{Expr: item.Expr, As: ast.NewColIdent(cmp.Or(item.As.String(), item.InputExpression))}
		if column, ok := item.Expr.(*ast.ColName); ok && item.As.IsEmpty() {
			shown.As = column.Name
		} else {
			aliases = append(aliases, shown.As)
		}
		if windows, _ := calls(item); windows {
			grouped.SelectExprs[i] = &ast.AliasedExpr{Expr: &ast.NullVal{}, As: name(i)}
			lift.edit(&shown.Expr)
		} else {
			grouped.SelectExprs[i], shown.Expr = item, &ast.ColName{Name: name(i)}
		}
		outer.SelectExprs = append(outer.SelectExprs, shown)
	}
	lift.walk(reflect.ValueOf(query.Window))
	for _, order := range query.OrderBy {
		if column, ok := order.Expr.(*ast.ColName); !ok || !column.Qualifier.IsEmpty() || !slices.ContainsFunc(aliases, column.Name.Equal) {
			lift.edit(&order.Expr)
		}
	}
	table := &ast.Subquery{Select: grouped}
	for i := range grouped.SelectExprs {
		table.Columns = append(table.Columns, name(i))
	}
	outer.From = ast.TableExprs{&ast.AliasedTableExpr{Expr: table, As: ast.NewTableIdent("grouped"), Auth: unchecked}}
	set(e, query, outer)
	return nil
}
