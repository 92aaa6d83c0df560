package sqlfront

import (
	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/adapter"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/usage"
	"cellar/sqlfront/write"
)

func (c *connection) write(ctx *sql.Context, r request) (outcome, error) {
	statement := &write.Statement{
		Compiler: c.planner.Compiler, Builder: c.planner, Runner: &programRunner{connection: c}, CountMatches: c.conn.FoundRows(),
	}
	planned, returned, err := c.plan(ctx, adapter.Request{Statement: r.Statement, Parameters: r.parameters}, &statement.Returned)
	if err != nil {
		return outcome{}, err
	}
	if c.session.Variables().SafeUpdates {
		if err := requireKey(ctx, r.AST, planned); err != nil {
			return outcome{}, err
		}
	}
	statement.Usage, statement.OverwriteDenied, statement.Returning = planned.Usage, planned.OverwriteDenied, returned != nil
	if err := statement.Run(ctx, planned.Node); err != nil {
		return outcome{}, err
	}
	if returned == nil {
		return outcome{affected: statement.Affected, insertID: statement.InsertID, info: statement.Info(c.session.WarningCount())}, nil
	}
	rows, err := c.planner.Build(ctx, returned.Node, nil)
	if err != nil {
		return outcome{}, err
	}
	return c.send(ctx, r.reply, returned.Node.Schema(ctx), rows)
}

// plan plans a statement. A RETURNING clause is planned apart, as a query of the rows that written will hold.
func (c *connection) plan(ctx *sql.Context, r adapter.Request, written *[]sql.Row) (planned, returned *adapter.Plan, err error) {
	bare := *r.Statement
	if bare.AST, r.Returning, err = splitReturning(bare.AST); err != nil {
		return nil, nil, err
	}
	r.Statement = &bare
	if planned, err = c.planner.Plan(ctx, r); err != nil || r.Returning == nil {
		return planned, nil, err
	}
	returned, err = c.planner.Plan(ctx, adapter.Request{Statement: &grammar.Statement{AST: r.Returning}, Parameters: r.Parameters, Dry: r.Dry, Supplied: written})
	return planned, returned, err
}

// splitReturning returns a statement without its RETURNING clause, and the clause as a query, or nil.
func splitReturning(tree ast.Statement) (ast.Statement, *ast.Select, error) {
	var list ast.SelectExprs
	var from ast.TableExprs
	switch s := tree.(type) {
	case *ast.Insert:
		bare := *s
		tree, list, bare.Returning, from = &bare, s.Returning, nil, ast.TableExprs{&ast.AliasedTableExpr{Expr: s.Table}}
	case *ast.Update:
		bare := *s
		tree, list, bare.Returning, from = &bare, s.Returning, nil, s.TableExprs
	case *ast.Delete:
		bare := *s
		tree, list, bare.Returning, from = &bare, s.Returning, nil, s.TableExprs
	}
	if len(list) == 0 {
		return tree, nil, nil
	}
	tables := usage.Tables(from)
	if len(from) != 1 || len(tables) != 1 || from[0] != tables[0] {
		return nil, nil, sqlerr.Unsupported("RETURNING in a statement on several tables")
	}
	name := tables[0].Expr.(ast.TableName)
	table := &ast.AliasedTableExpr{Expr: name, As: tables[0].As, Auth: ast.AuthInformation{TargetNames: []string{name.DbQualifier.String(), name.Name.String()}}}
	return tree, &ast.Select{SelectExprs: list, From: ast.TableExprs{table}}, nil
}

// requireKey is sql_safe_updates.
func requireKey(ctx *sql.Context, tree ast.Statement, planned *adapter.Plan) error {
	var limit *ast.Limit
	switch s := tree.(type) {
	case *ast.Update:
		limit = s.Limit
	case *ast.Delete:
		limit = s.Limit
	default:
		return nil
	}
	explanation, err := adapter.Explain(ctx, planned.Node)
	if err != nil || limit != nil || !explanation.ReadsAll {
		return err
	}
	return sqlerr.New(sqlerr.UnsafeUpdate, "You are using safe update mode and you tried to update a table without a WHERE that uses a KEY column. ")
}
