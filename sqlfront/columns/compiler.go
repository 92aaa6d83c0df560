package columns

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/repair"
	"cellar/sqlfront/sqlerr"
)

// Compiler turns the SQL text in a table's descriptor into expressions. It is safe for concurrent use.
type Compiler struct {
	functions sql.Catalog
}

// onlyFunctions provides the repaired functions, and no tables.
type onlyFunctions struct{ sql.DatabaseProvider }

func (onlyFunctions) Function(_ *sql.Context, _, name string) (sql.Function, bool) {
	return repair.Function(name)
}

// NewCompiler returns a compiler that knows the built-in functions.
func NewCompiler() *Compiler {
	return &Compiler{functions: analyzer.NewCatalog(onlyFunctions{sql.NewDatabaseProvider()}, sql.EngineOverrides{})}
}

// Compile returns an expression to evaluate on the Values of a row of t, which may be nil.
func (c *Compiler) Compile(ctx *sql.Context, t *catalog.Table, text string) (sql.Expression, error) {
	parsed, err := grammar.ParseExpression(text, grammar.Mode{})
	if err != nil {
		return nil, err
	}
	// Under IS NULL, even a lone column is an expression that the planner does not look up.
	query := &ast.Select{SelectExprs: ast.SelectExprs{&ast.AliasedExpr{Expr: &ast.IsExpr{Expr: parsed, Operator: ast.IsNullStr}}}}
	err = repair.ReplaceExpressions(query, func(e ast.Expr) (ast.Expr, error) {
		switch e := e.(type) {
		case *ast.ColName:
			return field(t, e.Name.String())
		case *ast.Subquery:
			return nil, sqlerr.Unsupported("a subquery in a table's definition")
		}
		return nil, nil
	})
	if err != nil {
		return nil, err
	}
	builder := planbuilder.New(ctx, c.functions, nil)
	builder.DisableAuth()
	node, _, err := repair.Bind(ctx, builder, query, text)
	if err != nil {
		return nil, err
	}
	project, ok := node.(*plan.Project)
	if !ok || len(project.Child.Children()) > 0 {
		return nil, sqlerr.New(sqlerr.BadGroupFunction, "Invalid use of group function")
	}
	return c.Repair(ctx, project.Projections[0].Children()[0])
}

func field(t *catalog.Table, name string) (ast.Expr, error) {
	position := -1
	if t != nil {
		position = t.PositionOf(name)
	}
	if position < 0 {
		return nil, sqlerr.New(sqlerr.UnknownColumn, "Unknown column '%s' in 'field list'", name)
	}
	c := &t.Columns[position]
	return repair.Inject(expression.NewGetField(position, c.Type.SQL(), c.Name, c.Nullable)), nil
}

// Repair makes the comparisons of an expression that was built by hand agree with the keys.
func (*Compiler) Repair(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	return repair.Expression(ctx, e)
}
