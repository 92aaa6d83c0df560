package repair

import (
	"context"
	"reflect"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// ReplaceExpressions puts what replace returns, unless nil, in place of each expression of a tree,
// operands first.
func ReplaceExpressions(tree ast.SQLNode, replace func(ast.Expr) (ast.Expr, error)) error {
	e := editor{replace: replace}
	e.walk(reflect.ValueOf(tree))
	return e.err
}

// editor changes a tree in place, and can change it back.
type editor struct {
	replace func(ast.Expr) (ast.Expr, error)
	// enter, if set, sees each node that the tree holds by pointer, before its parts are edited.
	enter   func(ast.SQLNode) error
	changes []change
	// seen holds the SELECTs met, since vitess hangs some in two places.
	seen map[ast.SelectStatement]bool
	err  error
}

type change struct {
	place *ast.Expr
	was   ast.Expr
}

var exprType = reflect.TypeFor[ast.Expr]()

func (e *editor) set(place *ast.Expr, to ast.Expr) {
	e.changes = append(e.changes, change{place, *place})
	*place = to
}

func (e *editor) undo() {
	for i := len(e.changes) - 1; i >= 0; i-- {
		*e.changes[i].place = e.changes[i].was
	}
}

func (e *editor) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.Interface:
		e.walk(v.Elem())
		if e.err == nil && v.Type() == exprType && v.CanAddr() && !v.IsNil() {
			place := v.Addr().Interface().(*ast.Expr)
			var replacement ast.Expr
			if replacement, e.err = e.replace(*place); replacement != nil {
				e.set(place, replacement)
			}
		}
	case reflect.Pointer:
		if node, ok := v.Interface().(ast.SQLNode); ok && !v.IsNil() && e.enters(node) {
			e.walk(v.Elem())
		} else if _, isFrame := v.Interface().(*ast.FrameExtent); isFrame {
			e.walk(v.Elem())
		}
	case reflect.Slice:
		if kind := v.Type().Elem().Kind(); kind != reflect.Uint8 && kind != reflect.String {
			for i := range v.Len() {
				e.walk(v.Index(i))
			}
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() && field.Type() != authType {
				e.walk(field)
			}
		}
	}
}

var authType = reflect.TypeFor[ast.AuthInformation]()

func (e *editor) enters(node ast.SQLNode) bool {
	switch node := node.(type) {
	case *ast.SQLVal, *ast.ColName, *ast.NullVal:
		return false
	case ast.SelectStatement:
		if e.seen[node] {
			return false
		}
		if e.seen == nil {
			e.seen = map[ast.SelectStatement]bool{}
		}
		e.seen[node] = true
	}
	if e.err == nil && e.enter != nil {
		e.err = e.enter(node)
	}
	return e.err == nil
}

// injection carries a builder through the planner, which binds its operands.
type injection struct {
	build builder
	// source is what it stands for. The planner tells subqueries apart by their text.
	source func() string
}

func (i *injection) String() string { return i.source() }

func (i *injection) WithResolvedChildren(ctx context.Context, children []any) (any, error) {
	args := make([]sql.Expression, len(children))
	for at, child := range children {
		args[at] = child.(sql.Expression)
	}
	return i.build(ctx.(*sql.Context), args...)
}

func injected(i *injection, operands ...ast.Expr) ast.Expr {
	return ast.InjectedExpr{Auth: ast.AuthInformation{AuthType: ast.AuthType_IGNORE}, Expression: i, Children: operands}
}

// Inject returns a node of a tree that binds to e.
func Inject(e sql.Expression) ast.Expr {
	return injected(&injection{func(*sql.Context, ...sql.Expression) (sql.Expression, error) { return e, nil }, e.String})
}
