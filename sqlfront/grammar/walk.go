package grammar

import (
	"reflect"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// Walk visits every node that a tree holds by pointer, once, parents first. Unlike vitess's own
// walk, it enters the bodies of routines, column definitions and windows.
func Walk(root ast.SQLNode, visit func(ast.SQLNode)) {
	w := walker{visit: visit, seen: map[ast.SQLNode]bool{}}
	w.walk(reflect.ValueOf(root))
}

type walker struct {
	visit func(ast.SQLNode)
	// seen holds the SELECTs met, since vitess hangs some in two places.
	seen map[ast.SQLNode]bool
}

func (w *walker) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.Interface:
		w.walk(v.Elem())
	case reflect.Pointer:
		if v.IsNil() {
			return
		}
		switch node := v.Interface().(type) {
		case *ast.SQLVal, *ast.ColName:
			w.visit(node.(ast.SQLNode))
			return
		case ast.SelectStatement:
			if w.seen[node] {
				return
			}
			w.seen[node] = true
			w.visit(node)
		case ast.SQLNode:
			w.visit(node)
		}
		w.walk(v.Elem())
	case reflect.Slice:
		if v.Type().Elem().Kind() != reflect.Uint8 {
			for i := range v.Len() {
				w.walk(v.Index(i))
			}
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() {
				w.walk(field)
			}
		}
	}
}
