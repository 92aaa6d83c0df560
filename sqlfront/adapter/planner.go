package adapter

import (
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/repair"
	"cellar/sqlfront/session"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/sys"
	"cellar/sqlfront/usage"
)

// Planner plans statements and builds their iterators. It is safe for concurrent use.
type Planner struct {
	Compiler *columns.Compiler
	// Grants is the library's copy of the accounts, which privileges are checked against.
	Grants *mysql_db.MySQLDb
	// NamedLocks holds what GET_LOCK takes.
	NamedLocks *sql.LockSubsystem

	analyzer *analyzer.Analyzer
}

// unwantedRules choose indexes and orders by the library's own ranges, or do what the server does itself.
var unwantedRules = []string{
	"applyIndexesFromOuterScope", "replaceAgg", "replaceIdxSort", "replaceIdxOrderByDistance", "trackProcess", "applyDefaultSelectLimit",
}

// NewPlanner returns a planner of statements over e's tables.
func NewPlanner(e *engine.Engine) *Planner {
	p := &Planner{Compiler: columns.NewCompiler(), NamedLocks: sql.NewLockSubsystem()}
	functions := function.NewRegistry()
	for _, f := range function.GetLockingFuncs(sql.NewEmptyContext(), p.NamedLocks) {
		functions[f.FunctionName()] = f
	}
	functions["release_lock"] = repair.ReleaseLock(p.NamedLocks)
	functions["version"] = sql.NewFunction0("version", func(*sql.Context) sql.Expression { return expression.NewLiteral(session.Version, types.Text) })
	overrides := sql.EngineOverrides{Builder: sql.BuilderOverrides{Parser: repair.Parser{Parser: parser{grammar.Parser{}}}}}
	a := analyzer.NewBuilder(&provider{engine: e, sys: sys.Database(e), functions: functions}).AddOverrides(overrides).Build()
	repair.Analyzer(a)
	for _, batch := range a.Batches {
		batch.Rules = slices.DeleteFunc(slices.Clone(batch.Rules), func(r analyzer.Rule) bool { return slices.Contains(unwantedRules, r.Id.String()) })
		if i := slices.IndexFunc(batch.Rules, func(r analyzer.Rule) bool { return r.Id.String() == "optimizeJoins" }); i >= 0 {
			batch.Rules = slices.Insert(batch.Rules, i, analyzer.Rule{Id: batch.Rules[i].Id, Apply: estimateFilters})
		}
	}
	a.Catalog.InfoSchema = sys.InformationSchema(a.Catalog.InfoSchema, e, p.Describe)
	a.Coster = joinCoster{a.Coster}
	a.ExecBuilder.PriorityBuilder = builder{p}
	a.Catalog.AuthHandler = authorizer{a.Catalog.AuthHandler, a.Catalog.MySQLDb}
	p.analyzer, p.Grants = a, a.Catalog.MySQLDb
	return p
}

// Catalog returns the databases as a session may see them.
func (p *Planner) Catalog() sql.Catalog { return p.analyzer.Catalog }

// Request is a statement to plan. Planning annotates its tree, which may still be planned again.
type Request struct {
	Statement *grammar.Statement
	// Parameters holds the values of the placeholders: v1, v2 and so on.
	Parameters map[string]sql.Expression
	// Dry asks for a plan that will not run, and so takes no lock.
	Dry bool
	// Returning is the query that will be run over the rows that the statement writes.
	Returning *ast.Select
	// Supplied, if not nil, will hold the rows of the first table that the statement names.
	Supplied *[]sql.Row
}

// Plan is a planned statement, good for one run.
type Plan struct {
	Node sql.Node
	// Usage is what the statement's scans are narrowed to.
	Usage *usage.Usage
	// OverwriteDenied is set if the account may put cells but not replace them.
	OverwriteDenied error
}

// Writes reports whether a statement is an INSERT, REPLACE, UPDATE or DELETE, or explains one.
func Writes(statement ast.Statement) bool {
	switch s := statement.(type) {
	case *ast.Insert, *ast.Update, *ast.Delete:
		return true
	case *ast.Explain:
		return Writes(s.Statement)
	}
	return false
}

// Plan checks privileges, binds names and chooses the joins. Unless dry, it locks the tables' definitions.
func (p *Planner) Plan(ctx *sql.Context, request Request) (*Plan, error) {
	statement := request.Statement
	b := &binding{Request: request, writes: Writes(statement.AST), usage: usage.New(request.Parameters)}
	if request.Returning != nil {
		b.usage.Add(request.Returning)
	}
	if err := b.prepare(statement); err != nil {
		return nil, err
	}
	ctx = ctx.WithContext(context.WithValue(ctx.Context, bindingKey{}, b))
	binder := planbuilder.New(ctx, p.analyzer.Catalog, nil)
	if request.Parameters != nil {
		binder.SetBindingsWithExpr(request.Parameters)
	}
	node, flags, err := repair.Bind(ctx, binder, statement.AST, statement.Text)
	if err == nil {
		node, err = p.analyzer.Analyze(ctx, node, nil, flags)
	}
	if err == nil {
		node, err = repair.Plan(ctx, node)
	}
	switch {
	case err == nil:
		return &Plan{node, b.usage, b.overwriteDenied}, nil
	case sql.ErrTableNotFound.Is(err) && b.missing != nil:
		return nil, b.missing
	case strings.Contains(strings.ToLower(err.Error()), strings.ToLower(usage.GenerationColumn)):
		return nil, sqlerr.New(sqlerr.WrongUsage, "ROW_GENERATION() needs exactly one stored table, and cannot stand in RETURNING")
	}
	return nil, err
}

// Build returns the iterator of a node that reads. It implements sql.NodeExecBuilder.
func (p *Planner) Build(ctx *sql.Context, node sql.Node, row sql.Row) (sql.RowIter, error) {
	return p.analyzer.ExecBuilder.Build(ctx, node, row)
}

// builder is asked for each node before the library is.
type builder struct{ *Planner }

func (b builder) Build(ctx *sql.Context, node sql.Node, row sql.Row) (sql.RowIter, error) {
	switch n := node.(type) {
	case *plan.ResolvedTable:
		if t, ok := n.UnderlyingTable().(*table); ok {
			return t.rows(ctx, t.access)
		}
	case *plan.IndexedTableAccess:
		if t, ok := n.UnderlyingTable().(*table); ok && !n.IsStatic() {
			return b.lookup(ctx, n, t, row)
		}
	case *plan.GroupBy:
		if len(n.GroupByExprs) == 1 {
			source, err := b.Planner.Build(ctx, n.Child, row)
			return &groupIter{node: n, source: source}, err
		}
	}
	better, err := optimize(ctx, node, false)
	if better == nil || err != nil {
		return nil, err
	}
	return b.Planner.Build(ctx, better, row)
}

// Describe returns the columns of a query without running it.
func (p *Planner) Describe(ctx *sql.Context, query ast.SelectStatement) (sql.Schema, error) {
	planned, err := p.Plan(ctx, Request{Statement: &grammar.Statement{AST: query}, Dry: true})
	if err != nil {
		return nil, err
	}
	return planned.Node.Schema(ctx), nil
}
