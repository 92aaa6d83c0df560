package adapter

import (
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/engine"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/repair"
	"cellar/sqlfront/usage"
	"cellar/sqlfront/write"
)

// The library drops locking clauses and index hints while it binds a statement. But just before it
// resolves a table it hands the table's AuthInformation to the authorization handler, untouched. So
// each mention of a table gets a reference in Extra, which the handler leaves for the database to find.

// reference is what a statement says about one mention of a table.
type reference struct {
	name  string
	hints []grammar.IndexHint
	locking
	// privileges are those that the mention needs.
	privileges []sql.PrivilegeType
	// written is set for a table that the statement may change, and alone if it names no other.
	written, alone bool
	// view is the view in whose definition the mention stands. It is locked as the view is.
	view *grammar.View
	// maybeCommon is set if the name may be that of a common table expression, which needs no privilege.
	// denied then holds the refusal in case it is not.
	maybeCommon bool
	denied      error
}

// locking is what a scan does about other transactions.
type locking struct {
	lock engine.LockMode
	wait engine.WaitPolicy
}

// binding is the state of planning one statement. Tables that are resolved without one, as
// information_schema resolves them, are only described: they take no lock.
type binding struct {
	Request
	writes bool
	usage  *usage.Usage
	// reference is the one that was authorized last.
	reference reference
	views     int
	// viewDatabase is that of the view which is about to be parsed.
	viewDatabase string
	// target is the table that was opened last for writing.
	target *table
	// missing is the error for the last table that was not found.
	missing error
	// overwriteDenied is set if the account may insert into the statement's target but not update it.
	overwriteDenied error
}

type bindingKey struct{}

func bindingOf(ctx context.Context) *binding {
	b, _ := ctx.Value(bindingKey{}).(*binding)
	return b
}

// prepare readies a tree for binding, and counts what it observes.
func (b *binding) prepare(statement *grammar.Statement) error {
	a := annotator{statement: statement, parameters: b.Parameters, references: map[*ast.AliasedTableExpr]*reference{}}
	generation := false
	grammar.Walk(statement.AST, func(node ast.SQLNode) {
		a.visit(node)
		b.usage.Visit(node)
		if call, ok := node.(*ast.FuncExpr); ok && isGeneration(call) {
			generation = true
		}
	})
	if a.err != nil {
		return a.err
	}
	for _, r := range a.references {
		r.maybeCommon = slices.Contains(a.common, strings.ToLower(r.name))
	}
	if insert, ok := statement.AST.(*ast.Insert); ok {
		if _, fromQuery := insert.Rows.(ast.SelectStatement); fromQuery && insert.OnDup != nil {
			if err := repair.ReplaceExpressions(insert.OnDup, bindProposed); err != nil {
				return err
			}
		}
	}
	if generation {
		b.usage.AddColumn(usage.GenerationColumn)
		return repair.ReplaceExpressions(statement.AST, bindGeneration)
	}
	return nil
}

func isGeneration(e ast.Expr) bool {
	call, ok := e.(*ast.FuncExpr)
	return ok && len(call.Exprs) == 0 && call.Qualifier.IsEmpty() && call.Name.EqualString("row_generation")
}

// bindGeneration makes ROW_GENERATION() a column, which is ambiguous unless there is one table.
func bindGeneration(e ast.Expr) (ast.Expr, error) {
	if isGeneration(e) {
		return ast.NewColName(usage.GenerationColumn), nil
	}
	return nil, nil
}

// proposedValue is VALUES(column), by the column's name.
type proposedValue string

func (v proposedValue) String() string { return "values(" + string(v) + ")" }

func (v proposedValue) WithResolvedChildren(ctx context.Context, _ []any) (any, error) {
	target := bindingOf(ctx).target
	if target == nil {
		return nil, plan.ErrInsertIntoNotSupported.New()
	}
	return write.Proposed(target.schema[:len(target.shape.Columns)], string(v))
}

func bindProposed(e ast.Expr) (ast.Expr, error) {
	if call, ok := e.(*ast.ValuesFuncExpr); ok {
		return ast.InjectedExpr{Expression: proposedValue(call.Name.Name.String()), Auth: ast.AuthInformation{AuthType: ast.AuthType_IGNORE}}, nil
	}
	return nil, nil
}

// parser prepares the definitions of views, which the library parses by itself.
type parser struct{ sql.Parser }

func (p parser) ParseWithOptions(ctx context.Context, query string, delimiter rune, multi bool, options ast.ParserOptions) (ast.Statement, string, string, error) {
	b := bindingOf(ctx)
	if b == nil {
		b = &binding{usage: usage.New(nil)}
	}
	statement, err := grammar.Parse(query, grammar.Mode{ANSIQuotes: options.AnsiQuotes, PipesAsConcat: options.PipesAsConcat})
	if err != nil {
		return nil, query, "", err
	}
	view, isView := statement.Schema.(*grammar.View)
	if !isView {
		return p.Parser.ParseWithOptions(ctx, query, delimiter, multi, options)
	}
	view.View.Database = b.viewDatabase
	return statement.AST, statement.Text, "", b.prepare(statement)
}
