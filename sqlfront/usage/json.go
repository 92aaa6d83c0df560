package usage

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql/expression"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// inspection accounts for an expression whose value depends on only some keys of a column.
func (u *Usage) inspection(e ast.Expr) {
	switch e := e.(type) {
	case *ast.IsExpr:
		if e.Operator == ast.IsNullStr || e.Operator == ast.IsNotNullStr {
			u.explain(u.document(e.Expr, nil))
		}
	case *ast.BinaryExpr:
		if e.Operator == ast.JSONExtractOp || e.Operator == ast.JSONUnquoteExtractOp {
			u.explain(u.document(e.Left, []ast.Expr{e.Right}))
		}
	case *ast.FuncExpr:
		firstPath := 0
		switch e.Name.Lowered() {
		case "json_extract", "json_value", "json_length", "json_keys":
			firstPath = 1
		case "json_contains", "json_contains_path":
			firstPath = 2
		}
		if args := arguments(e); firstPath > 0 && len(args) > firstPath {
			u.explain(u.document(args[0], args[firstPath:]))
		}
	}
}

// assignment accounts for a column that is set to an edit of itself, which leaves its other keys alone.
// In an UPDATE a bare name can mean only one column, however else that is spelled.
func (u *Usage) assignment(set *ast.AssignmentExpr, inUpdate bool) {
	if _, isDefault := set.Expr.(*ast.Default); isDefault {
		// A default may read any column.
		u.everything = true
	}
	column, keys := u.document(set.Expr, nil)
	if column == nil || !column.Name.Equal(set.Name.Name) {
		return
	}
	if column.Qualifier == set.Name.Qualifier || inUpdate && (column.Qualifier.IsEmpty() || set.Name.Qualifier.IsEmpty()) {
		u.explain(column, keys)
		u.explained[set.Name] = true
	}
}

func (u *Usage) explain(column *ast.ColName, keys []string) {
	if column != nil {
		name := column.Name.Lowered()
		u.explained[column], u.keys[name] = true, append(u.keys[name], keys...)
	}
}

// document returns the column that e is, or is an edit of, and the keys that the edits and paths
// start with. The column is nil if other keys may matter.
func (u *Usage) document(e ast.Expr, paths []ast.Expr) (*ast.ColName, []string) {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return u.document(e.Expr, paths)
	case *ast.ColName:
		keys := make([]string, len(paths))
		for i, path := range paths {
			var ok bool
			if keys[i], ok = u.firstKey(path); !ok {
				return nil, nil
			}
		}
		return e, keys
	case *ast.FuncExpr:
		args, step := arguments(e), 1
		switch e.Name.Lowered() {
		case "coalesce", "ifnull":
			args = args[:min(len(args), 1)]
		case "json_set", "json_insert", "json_replace", "json_array_append", "json_array_insert":
			step = 2
		case "json_remove":
		default:
			return nil, nil
		}
		for i := 1; i < len(args); i += step {
			paths = append(paths, args[i])
		}
		if len(args) > 0 {
			return u.document(args[0], paths)
		}
	}
	return nil, nil
}

// arguments returns nil for a call with a *.
func arguments(call *ast.FuncExpr) []ast.Expr {
	args := make([]ast.Expr, len(call.Exprs))
	for i, e := range call.Exprs {
		aliased, ok := e.(*ast.AliasedExpr)
		if !ok {
			return nil
		}
		args[i] = aliased.Expr
	}
	return args
}

var firstMember = regexp.MustCompile(`^\$\.(?:([\pL\pN_$]+)|("(?:[^"\\]|\\.)*"))(?:$|[.\[])`)

// firstKey returns the key that a constant path starts with.
func (u *Usage) firstKey(path ast.Expr) (string, bool) {
	text, _ := u.constant(path)
	match := firstMember.FindStringSubmatch(text)
	switch {
	case match == nil:
		return "", false
	case match[1] != "":
		return match[1], true
	}
	var key string
	err := json.Unmarshal([]byte(match[2]), &key)
	return key, err == nil
}

// constant returns the value of a string, a placeholder, or a CONCAT of those.
func (u *Usage) constant(e ast.Expr) (string, bool) {
	switch e := e.(type) {
	case *ast.SQLVal:
		if e.Type == ast.StrVal {
			return string(e.Val), true
		}
		if literal, ok := u.parameters[strings.TrimPrefix(string(e.Val), ":")].(*expression.Literal); ok && e.Type == ast.ValArg {
			text, ok := literal.Value().(string)
			return text, ok
		}
	case *ast.FuncExpr:
		var joined strings.Builder
		for _, arg := range arguments(e) {
			text, ok := u.constant(arg)
			if !ok || !e.Name.EqualString("concat") {
				return "", false
			}
			joined.WriteString(text)
		}
		return joined.String(), joined.Len() > 0
	}
	return "", false
}
