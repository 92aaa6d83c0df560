package sqlfront

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/adapter"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/programs"
	"cellar/sqlfront/session"
	"cellar/sqlfront/sqlerr"
)

func (c *connection) selectRows(ctx *sql.Context, r request, query ast.SelectStatement) (outcome, error) {
	v := c.session.Variables()
	if v.SelectLimited && r.w != nil && !r.inProgram {
		limitRows(query, v.SelectLimit)
	}
	if v.SelectTimeout > 0 && !r.inProgram {
		limited, cancel := context.WithTimeout(ctx.Context, v.SelectTimeout)
		defer cancel()
		ctx = ctx.WithContext(limited)
	}
	if plain, ok := query.(*ast.Select); ok && plain.QueryOpts.SQLCalcFoundRows && plain.Limit != nil && plain.Into == nil {
		if err := c.limitLate(ctx, &r, *plain); err != nil {
			return outcome{}, err
		}
	}
	result, err := c.read(ctx, r)
	if err != nil && ctx.Err() != nil {
		err = ctx.Err() // SLEEP reports any interruption as a KILL.
	}
	return result, err
}

// limitLate moves a query's LIMIT to its reply, so that FOUND_ROWS() counts every row.
func (c *connection) limitLate(ctx *sql.Context, r *request, query ast.Select) (err error) {
	if r.window, err = c.windowOf(ctx, *r, query.Limit); err != nil {
		return err
	}
	unlimited := *r.Statement
	query.Limit, query.QueryOpts.SQLCalcFoundRows = nil, false
	unlimited.AST, r.Statement = &query, &unlimited
	return nil
}

func (c *connection) windowOf(ctx *sql.Context, r request, limit *ast.Limit) (w *window, err error) {
	if limit == nil {
		return nil, nil
	}
	w = &window{}
	if w.count, err = c.integer(ctx, r, limit.Rowcount); err == nil && limit.Offset != nil {
		w.offset, err = c.integer(ctx, r, limit.Offset)
	}
	return w, err
}

// integer evaluates an expression of a statement as a number that is not negative. NULL is zero.
func (c *connection) integer(ctx *sql.Context, r request, e ast.Expr) (uint64, error) {
	var result keptRows
	query := &grammar.Statement{AST: &ast.Select{SelectExprs: ast.SelectExprs{&ast.AliasedExpr{Expr: e}}}}
	if _, err := c.read(ctx, request{Statement: query, parameters: r.parameters, reply: reply{kept: &result}}); err != nil {
		return 0, err
	}
	converted, _, err := types.Uint64.Convert(ctx, result.rows[0][0])
	n, _ := converted.(uint64)
	return n, err
}

// limitRows applies sql_select_limit, which yields to a LIMIT of the query's own.
func limitRows(query ast.SelectStatement, rows uint64) {
	limit := &ast.Limit{Rowcount: ast.NewIntVal(strconv.AppendUint(nil, rows, 10))}
	switch q := query.(type) {
	case *ast.Select:
		q.Limit = cmp.Or(q.Limit, limit)
	case *ast.SetOp:
		q.Limit = cmp.Or(q.Limit, limit)
	}
}

// read runs a statement that the library executes and that writes no table.
func (c *connection) read(ctx *sql.Context, r request) (outcome, error) {
	planned, err := c.planner.Plan(ctx, adapter.Request{Statement: r.Statement, Parameters: r.parameters})
	if err != nil {
		return outcome{}, err
	}
	rows, err := c.planner.Build(ctx, planned.Node, nil)
	if err != nil {
		return outcome{}, err
	}
	if r.NoResult {
		_, err = drain(ctx, rows, func(sql.Row) error { return nil })
		return outcome{}, err
	}
	return c.send(ctx, r.reply, planned.Node.Schema(ctx), rows)
}

// selectInto keeps the types of the values, which the library would guess at.
func (c *connection) selectInto(ctx *sql.Context, r request, query ast.SelectStatement) (outcome, error) {
	var result keptRows
	bare := *r.Statement
	bare.AST = programs.WithoutInto(query)
	r.Statement, r.reply = &bare, reply{kept: &result, window: &window{count: 2}}
	if _, err := c.read(ctx, r); err != nil {
		return outcome{}, err
	}
	return outcome{affected: uint64(len(result.rows))}, programs.Into(ctx, query.GetInto(), result.schema, result.rows)
}

func (c *connection) explain(ctx *sql.Context, r request, explain *ast.Explain) (outcome, error) {
	format := strings.ToUpper(explain.ExplainFormat)
	switch {
	case explain.Analyze:
		return outcome{}, sqlerr.Unsupported("EXPLAIN ANALYZE")
	case format != "" && format != "TRADITIONAL" && format != "TREE":
		return outcome{}, sqlerr.Unsupported("EXPLAIN FORMAT=" + format)
	}
	explained := *r.Statement
	explained.AST = explain.Statement
	planned, _, err := c.plan(ctx, adapter.Request{Statement: &explained, Parameters: r.parameters, Dry: true}, new([]sql.Row))
	if err != nil {
		return outcome{}, err
	}
	explanation, err := adapter.Explain(ctx, planned.Node)
	if err != nil {
		return outcome{}, err
	}
	if format == "TREE" || explain.Plan {
		return c.send(ctx, r.reply, sql.Schema{{Name: "EXPLAIN", Type: types.LongText}}, sql.RowsToRowIter(sql.Row{strings.Join(explanation.Tree, "\n")}))
	}
	return c.send(ctx, r.reply, adapter.TablesSchema, sql.RowsToRowIter(explanation.Tables...))
}

// schemaQueries plans the queries within schema statements. It implements ddl.Queries.
type schemaQueries struct{ planner *adapter.Planner }

func (q schemaQueries) Describe(ctx *sql.Context, tree ast.Statement) (sql.Schema, error) {
	if create, ok := tree.(*ast.DDL); ok {
		// The tables that a body names need not exist before it runs.
		return nil, checkTrigger(ctx, create)
	}
	return q.planner.Describe(ctx, tree.(ast.SelectStatement))
}

func checkTrigger(ctx *sql.Context, create *ast.DDL) error {
	c := session.Of(ctx).Txn.Catalog()
	database := c.Database(cmp.Or(create.Table.DbQualifier.String(), ctx.GetCurrentDatabase()))
	if create.TriggerSpec == nil || database == nil {
		return nil
	}
	if t := c.Table(database.ID, create.Table.Name.String()); t != nil {
		return programs.CheckTrigger(t, create.TriggerSpec)
	}
	return nil
}

func (q schemaQueries) Query(ctx *sql.Context, query ast.SelectStatement) (sql.Schema, sql.RowIter, error) {
	planned, err := q.planner.Plan(ctx, adapter.Request{Statement: &grammar.Statement{AST: query}})
	if err != nil {
		return nil, nil, err
	}
	rows, err := q.planner.Build(ctx, planned.Node, nil)
	return planned.Node.Schema(ctx), rows, err
}
