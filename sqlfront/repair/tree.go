package repair

import (
	"context"
	"reflect"
	"slices"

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
	// skip, if set, sees each expression first, and may keep the editor out of it.
	skip    func(place *ast.Expr) bool
	replace func(ast.Expr) (ast.Expr, error)
	// enter, if set, sees each node that the tree holds by pointer, before its parts are edited.
	enter func(ast.SQLNode) error
	// undos take the changes back, last first.
	undos []func()
	// seen holds the SELECTs met, since vitess hangs some in two places.
	seen map[ast.SelectStatement]bool
	err  error
}

var exprType = reflect.TypeFor[ast.Expr]()

func set[T any](e *editor, place *T, to T) {
	was := *place
	e.undos = append(e.undos, func() { *place = was })
	*place = to
}

func (e *editor) undo() {
	for _, undo := range slices.Backward(e.undos) {
		undo()
	}
}

func (e *editor) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.Interface:
		if v.Type() == exprType && v.CanAddr() && !v.IsNil() {
			e.edit(v.Addr().Interface().(*ast.Expr))
		} else {
			e.walk(v.Elem())
		}
	case reflect.Pointer:
		if node, ok := v.Interface().(ast.SQLNode); !v.IsNil() && (!ok || e.enters(node)) {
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
			if field := v.Field(i); field.CanInterface() && field.Type() != authType && field.Type() != injectableType {
				e.walk(field)
			}
		}
	}
}

func (e *editor) edit(place *ast.Expr) {
	if e.skip != nil && e.skip(place) {
		return
	}
	if e.walk(reflect.ValueOf(*place)); e.err == nil && e.replace != nil {
		var replacement ast.Expr
		if replacement, e.err = e.replace(*place); replacement != nil {
			set(e, place, replacement)
		}
	}
}

// These hold what is no part of the tree.
var authType, injectableType = reflect.TypeFor[ast.AuthInformation](), reflect.TypeFor[ast.Injectable]()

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

// unchecked marks a node that needs no privilege of its own.
var unchecked = ast.AuthInformation{AuthType: ast.AuthType_IGNORE}

func injected(i *injection, operands ...ast.Expr) ast.Expr {
	return ast.InjectedExpr{Auth: unchecked, Expression: i, Children: operands}
}

// Inject returns a node of a tree that binds to e.
func Inject(e sql.Expression) ast.Expr {
	return injected(&injection{func(*sql.Context, ...sql.Expression) (sql.Expression, error) { return e, nil }, e.String})
}
