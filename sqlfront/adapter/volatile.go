package adapter

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"cellar/sqlfront/repair"
)

// volatileFunctions give a new value, or have an effect, each time they are called.
var volatileFunctions = []string{
	"rand", "uuid", "uuid_short", "random_bytes", "sysdate", "sleep",
	"get_lock", "release_lock", "release_all_locks", "is_free_lock", "is_used_lock",
}

// Function implements sql.FunctionProvider.
func (p *provider) Function(ctx *sql.Context, schema, name string) (sql.Function, bool) {
	f, found := repair.Function(name)
	if !found {
		f, found = p.functions.Function(ctx, schema, name)
	}
	if !found || !slices.Contains(volatileFunctions, strings.ToLower(name)) {
		return f, found
	}
	return sql.FunctionN{Name: name, Fn: func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		call, err := f.NewInstance(ctx, args)
		return volatile{call}, err
	}}, true
}

// volatile is a call that must be made for every row. The library evaluates a condition once, while it
// plans, unless that holds a column or a placeholder; so this shows it a placeholder.
type volatile struct{ sql.Expression }

func (v volatile) Children() []sql.Expression {
	return append(slices.Clip(v.Expression.Children()), expression.NewBindVar("volatile"))
}

func (v volatile) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	call, err := v.Expression.WithChildren(ctx, children[:len(children)-1]...)
	return volatile{call}, err
}

func (volatile) IsNonDeterministic() bool { return true }

func (v volatile) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	return sql.GetCoercibility(ctx, v.Expression)
}
