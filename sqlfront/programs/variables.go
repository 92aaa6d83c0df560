package programs

import (
	"context"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/repair"
	"cellar/sqlfront/session"
	"cellar/sqlfront/sqlerr"
)

// variable is a parameter, a local variable, or a column of NEW or OLD.
type variable struct {
	column *catalog.Column
	cell   *[]byte
}

// value is the result of an expression.
type value struct {
	of  any
	typ sql.Type
}

func newVariable(name string, declared *ast.ColumnType) (variable, error) {
	from, err := types.ColumnTypeToType(declared)
	if err != nil {
		return variable{}, err
	}
	if text, ok := from.(sql.TypeWithCollation); ok && text.Collation() == sql.Collation_Unspecified {
		if from, err = text.WithNewCollation(catalog.DefaultCollation); err != nil {
			return variable{}, err
		}
	}
	t, err := catalog.TypeOf(from)
	return variable{&catalog.Column{Name: name, Type: t, Nullable: true}, new([]byte)}, err
}

func (v variable) set(ctx *sql.Context, to value) error {
	cell, err := columns.Store(ctx, v.column, to.of, to.typ, 1, !session.Of(ctx).Variables().Strict)
	if err == nil {
		*v.cell = cell
	}
	return err
}

func (v variable) get(ctx *sql.Context) (value, error) {
	of, err := columns.Value(ctx, &v.column.Type, *v.cell)
	return value{of, v.column.Type.SQL()}, err
}

// scope holds what one BEGIN ... END block declares. Names are in lower case.
type scope struct {
	outer      *scope
	variables  map[string]variable
	conditions map[string]*ast.DeclareCondition
	cursors    map[string]*cursor
	handlers   []*ast.DeclareHandler
	// handling is set while one of handlers runs, which must not catch its own errors.
	handling bool
}

func newScope(outer *scope) *scope {
	return &scope{outer: outer, variables: map[string]variable{}, conditions: map[string]*ast.DeclareCondition{}, cursors: map[string]*cursor{}}
}

// find looks a name up from the innermost scope outwards.
func find[T any](s *scope, name string, in func(*scope) map[string]T) (found T, ok bool) {
	for name = strings.ToLower(name); s != nil && !ok; s = s.outer {
		found, ok = in(s)[name]
	}
	return found, ok
}

func (s *scope) variable(name string) (variable, bool) {
	return find(s, name, func(s *scope) map[string]variable { return s.variables })
}

// nameOf spells a column as scopes hold it: x, or new.x.
func nameOf(column *ast.ColName) string {
	if column.Qualifier.IsEmpty() {
		return column.Name.String()
	}
	return column.Qualifier.String() + "." + column.Name.String()
}

// assign sets a user variable or one of the program's.
func (p *program) assign(ctx *sql.Context, name string, to value) error {
	if user, ok := strings.CutPrefix(name, "@"); ok {
		return ctx.SetUserVariable(ctx, user, to.of, to.typ)
	}
	v, ok := p.scope.variable(name)
	if !ok {
		return sqlerr.New(sqlerr.UndeclaredVariable, "Undeclared variable: %s", name)
	}
	return v.set(ctx, to)
}

// reference stands for a variable in a tree. Each planning of the tree binds it to the value of the moment.
type reference struct {
	program *program
	name    string
}

func (r reference) String() string { return r.name }

func (r reference) WithResolvedChildren(ctx context.Context, _ []any) (any, error) {
	v, _ := r.program.scope.variable(r.name)
	current, err := v.get(ctx.(*sql.Context))
	return expression.NewLiteral(current.of, current.typ), err
}

// bind replaces the names of variables in a statement, which hide those of columns, the first time it runs.
func (p *program) bind(statement ast.Statement) {
	if p.bound[statement] {
		return
	}
	p.bound[statement] = true
	grammar.Walk(statement, func(node ast.SQLNode) {
		// vitess keeps no text of a body's result columns, and the library would name them by their values.
		if query, ok := node.(*ast.Select); ok {
			for _, item := range query.SelectExprs {
				if selected, ok := item.(*ast.AliasedExpr); ok && selected.InputExpression == "" && p.needsName(selected.Expr) {
					selected.InputExpression = ast.String(selected.Expr)
				}
			}
		}
	})
	// No replacement fails.
	_ = repair.ReplaceExpressions(statement, func(e ast.Expr) (ast.Expr, error) { return p.referenceTo(e), nil })
}

func (p *program) needsName(e ast.Expr) bool {
	switch e.(type) {
	case *ast.ColName:
		return p.referenceTo(e) != nil
	case *ast.SQLVal:
		return false
	}
	return true
}

// referenceTo returns what stands in for e if that names a variable, or else nil.
func (p *program) referenceTo(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.ColName:
		if _, found := p.scope.variable(nameOf(e)); found {
			return ast.InjectedExpr{Expression: reference{p, nameOf(e)}, Auth: ast.AuthInformation{AuthType: ast.AuthType_IGNORE}}
		}
	case *ast.SubstrExpr:
		// Its operand can be only a column or a string.
		if e.Name == nil || p.referenceTo(e.Name) == nil {
			return nil
		}
		call := &ast.FuncExpr{Name: ast.NewColIdent("substring"), Auth: ast.AuthInformation{AuthType: ast.AuthType_IGNORE}}
		for _, argument := range []ast.Expr{p.referenceTo(e.Name), e.From, e.To} {
			if argument != nil {
				call.Exprs = append(call.Exprs, &ast.AliasedExpr{Expr: argument})
			}
		}
		return call
	}
	return nil
}
