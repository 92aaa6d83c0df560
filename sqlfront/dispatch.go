package sqlfront

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/engine"
	"cellar/sqlfront/accounts"
	"cellar/sqlfront/ddl"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/programs"
	"cellar/sqlfront/sqlerr"
)

// maxAttempts bounds how often a statement is planned again because a table changed under it.
const maxAttempts = 100

// request is a statement to run, and where its answer goes.
type request struct {
	*grammar.Statement
	parameters parameters
	reply
}

// run runs a whole statement by the general route: it commits or undoes it, and only then answers.
func (c *connection) run(parent context.Context, r request) error {
	if execute, ok := r.AST.(*ast.Execute); ok {
		return c.executeNamed(c.newContext(parent, r.Text), execute, r.reply)
	}
	// A procedure's own statements are each tried again; the rest of it must not run twice.
	_, calls := r.AST.(*ast.Call)
	for attempt := 1; ; attempt++ {
		if !showsWarnings(r.AST) {
			c.session.StartStatement()
		}
		result, err := c.execute(c.newContext(parent, r.Text), r)
		switch err = c.session.FinishStatement(err); {
		case err == nil:
			c.finish(r.reply, result)
			return nil
		case !errors.Is(err, engine.ErrSchemaChanged) || calls || attempt == maxAttempts || !r.discard():
			return err
		}
	}
}

// recoverInto logs a panic, and leaves the client an error that tells nothing of the server's insides.
func (c *connection) recoverInto(err *error, statement *grammar.Statement) {
	if cause := recover(); cause != nil {
		c.logger.Error("a statement panicked", "kind", fmt.Sprintf("%T", statement.AST), "cause", cause, "stack", string(debug.Stack()))
		*err = sqlerr.New(sqlerr.Unknown, "The statement failed with an internal error, which the server has logged")
	}
}

func (c *connection) execute(ctx *sql.Context, r request) (_ outcome, err error) {
	defer c.recoverInto(&err, r.Statement)
	switch s := r.AST.(type) {
	case ast.SelectStatement:
		if s.GetInto() != nil && len(s.GetInto().Variables) > 0 {
			return c.selectInto(ctx, r, s)
		}
		return c.selectRows(ctx, r, s)
	case *ast.Insert, *ast.Update, *ast.Delete:
		return c.write(ctx, r)
	case *ast.Set:
		return outcome{}, c.set(ctx, r, s)
	case *ast.Call, *ast.Signal, *ast.Resignal:
		runner := &programRunner{connection: c, parameters: r.parameters, reply: r.reply}
		err := programs.Run(ctx, runner, s)
		return outcome{affected: runner.affected}, err
	}
	if programs.InTrigger(ctx) {
		return outcome{}, sqlerr.New(sqlerr.CommitInTrigger, "Explicit or implicit commit is not allowed in stored function or trigger.")
	}
	switch {
	case ddl.Handles(r.Statement):
		return c.changeSchema(ctx, r)
	case accounts.Handles(r.AST):
		if err := c.session.Commit(); err != nil {
			return outcome{}, err
		}
		return outcome{}, c.accounts.Run(ctx, r.AST)
	}
	switch s := r.AST.(type) {
	case *ast.Explain:
		return c.explain(ctx, r, s)
	case *ast.Show:
		return c.show(ctx, r, s)
	case *ast.ShowGrants, *ast.ShowPrivileges:
		return c.read(ctx, r)
	case *ast.Kill:
		return outcome{}, c.kill(ctx, r, s)
	}
	return outcome{}, c.control(ctx, r.Statement)
}

// control runs the statements that only change the session.
func (c *connection) control(ctx *sql.Context, statement *grammar.Statement) error {
	switch s := statement.AST.(type) {
	case *ast.Begin:
		return c.begin(s, statement.Snapshot)
	case *ast.Commit:
		return c.end(true, statement)
	case *ast.Rollback:
		return c.end(false, statement)
	case *ast.Savepoint:
		c.session.Savepoint(s.Identifier)
		return nil
	case *ast.RollbackSavepoint:
		return c.session.RollbackTo(s.Identifier)
	case *ast.ReleaseSavepoint:
		return c.session.Release(s.Identifier)
	case *ast.LockTables:
		return c.lockTables(ctx, s)
	case *ast.UnlockTables:
		return c.session.UnlockTables()
	case *ast.Flush:
		return c.flush(ctx, s)
	case *ast.Use:
		return c.use(ctx, s.DBName.String())
	case *ast.Prepare:
		return c.prepareNamed(ctx, s)
	case *ast.Deallocate:
		_, err := c.findNamed(s.Name, "DEALLOCATE PREPARE")
		delete(c.named, strings.ToLower(s.Name))
		return err
	}
	words := strings.Fields(strings.ToUpper(cmp.Or(statement.Text, ast.String(statement.AST))))
	return sqlerr.Unsupported(strings.Join(words[:min(len(words), 2)], " "))
}

func (c *connection) changeSchema(ctx *sql.Context, r request) (outcome, error) {
	result, err := c.schema.Run(ctx, r.Statement)
	if err != nil || result.Schema == nil {
		return outcome{affected: result.Affected, info: []byte(result.Info)}, err
	}
	return c.send(ctx, r.reply, result.Schema, sql.RowsToRowIter(result.Rows...))
}
