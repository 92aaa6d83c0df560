package repair

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
)

// expandRollup plans WITH ROLLUP as a plain GROUP BY. Each row is joined with every number of keys that
// a group may keep, from none to all, and the keys past that number become NULL.
func expandRollup(e *editor, query *ast.Select) error {
	last := len(query.GroupBy) - 1
	if last < 1 {
		return nil
	}
	if _, ok := phraseCall(query.GroupBy[last], grammar.Rollup); !ok {
		return nil
	}
	r := rollup{editor: e}
	for _, key := range query.GroupBy[:last] {
		r.keys = append(r.keys, groupingKey(query, key))
	}
	for _, selected := range query.SelectExprs {
		item, ok := selected.(*ast.AliasedExpr)
		if !ok {
			return sqlerr.Unsupported("* with ROLLUP")
		}
		if column, ok := item.Expr.(*ast.ColName); ok && item.As.IsEmpty() {
			set(e, &item.As, column.Name)
		}
	}
	finder := editor{skip: r.replaceKey}
	finder.walk(reflect.ValueOf([]any{query.SelectExprs, query.Having, query.OrderBy, query.Window}))

	groupBy, order := ast.GroupBy{keptKeys}, ast.OrderBy{}
	levels := ast.SelectStatement(levelRow(0))
	for i := range r.keys {
		groupBy = append(groupBy, r.key(i))
		order = append(order, &ast.Order{Expr: ofGroup(isRolledUp(i)), Direction: ast.AscScr}, &ast.Order{Expr: ofGroup(r.key(i)), Direction: ast.AscScr})
		levels = &ast.SetOp{Type: ast.UnionAllStr, Left: levels, Right: levelRow(i + 1)}
	}
	set(e, &query.GroupBy, groupBy)
	set(e, &query.From, append(slices.Clone(query.From),
		&ast.AliasedTableExpr{Expr: &ast.Subquery{Select: levels}, As: ast.NewTableIdent(grammar.Rollup), Auth: unchecked}))
	if len(query.OrderBy) == 0 && !query.QueryOpts.Distinct {
		set(e, &query.OrderBy, order)
	}
	return nil
}

var keptKeys = ast.NewColName("kept keys")

func number(n int) ast.Expr { return ast.NewIntVal([]byte(strconv.Itoa(n))) }

func levelRow(kept int) *ast.Select {
	return &ast.Select{SelectExprs: ast.SelectExprs{&ast.AliasedExpr{Expr: number(kept), As: keptKeys.Name}}}
}

func isRolledUp(key int) ast.Expr {
	return &ast.ComparisonExpr{Operator: ast.LessEqualStr, Left: keptKeys, Right: number(key)}
}

func callOf(name string, args ...ast.Expr) ast.Expr {
	call := &ast.FuncExpr{Name: ast.NewColIdent(name)}
	for _, arg := range args {
		call.Exprs = append(call.Exprs, &ast.AliasedExpr{Expr: arg})
	}
	return call
}

// ofGroup returns the value that all the rows of a group have for e.
func ofGroup(e ast.Expr) ast.Expr { return callOf("min", e) }

// groupingKey follows a position or an alias in GROUP BY to its expression.
func groupingKey(query *ast.Select, key ast.Expr) ast.Expr {
	column, isColumn := key.(*ast.ColName)
	for i, selected := range query.SelectExprs {
		item, ok := selected.(*ast.AliasedExpr)
		if ok && (isColumn && column.Qualifier.IsEmpty() && column.Name.Equal(item.As) || ast.String(key) == strconv.Itoa(i+1)) {
			return item.Expr
		}
	}
	return key
}

type rollup struct {
	editor *editor
	keys   []ast.Expr
}

func (r rollup) key(i int) ast.Expr { return callOf("if", isRolledUp(i), &ast.NullVal{}, r.keys[i]) }

func (r rollup) position(e ast.Expr) int {
	return slices.IndexFunc(r.keys, func(key ast.Expr) bool {
		a, isColumn := key.(*ast.ColName)
		if b, ok := e.(*ast.ColName); ok && isColumn {
			return a.Name.Equal(b.Name) && (a.Qualifier.IsEmpty() || b.Qualifier.IsEmpty() || strings.EqualFold(a.Qualifier.String(), b.Qualifier.String()))
		}
		return ast.String(key) == ast.String(e)
	})
}

// replaceKey makes a key that stands outside any aggregate, or a call of GROUPING, go by the group.
func (r rollup) replaceKey(place *ast.Expr) (done bool) {
	if i := r.position(*place); i >= 0 {
		set(r.editor, place, ofGroup(r.key(i)))
		return true
	}
	if args, ok := phraseCall(*place, "grouping"); ok && !slices.ContainsFunc(args, func(e ast.Expr) bool { return r.position(e) < 0 }) {
		bits := number(0)
		for _, arg := range args {
			bits = &ast.BinaryExpr{Operator: ast.PlusStr, Left: &ast.BinaryExpr{Operator: ast.MultStr, Left: bits, Right: number(2)}, Right: isRolledUp(r.position(arg))}
		}
		set(r.editor, place, ofGroup(bits))
		return true
	}
	_, isSubquery := (*place).(*ast.Subquery)
	return isSubquery || isAggregate(*place)
}
