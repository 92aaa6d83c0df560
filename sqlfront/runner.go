package sqlfront

import (
	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/grammar"
	"cellar/sqlfront/programs"
	"cellar/sqlfront/sqlerr"
)

// programRunner runs the statements of triggers and procedures. It implements programs.Runner.
type programRunner struct {
	*connection
	// parameters and reply are those of the CALL, if any.
	parameters parameters
	reply      reply
	// affected counts the rows that the last statement changed.
	affected uint64
}

func (p *programRunner) Execute(ctx *sql.Context, tree ast.Statement) error {
	statement, err := grammar.Nested(tree, p.session.Variables().Grammar)
	if err != nil {
		return err
	}
	err = p.runNested(ctx, statement, reply{w: p.reply.w, inProgram: true})
	p.affected = uint64(max(ctx.GetLastQueryInfo().RowCount.Load(), 0))
	return err
}

func (p *programRunner) Select(ctx *sql.Context, query ast.SelectStatement) (sql.Schema, []sql.Row, error) {
	var kept keptRows
	err := p.runNested(ctx, &grammar.Statement{AST: query}, reply{inProgram: true, kept: &kept})
	return kept.schema, kept.rows, err
}

// runNested runs a procedure's statement as if the client had sent it, and a trigger's as part of the one that fired it.
func (p *programRunner) runNested(ctx *sql.Context, statement *grammar.Statement, to reply) error {
	r := request{Statement: statement, parameters: p.parameters, reply: to}
	if !programs.InTrigger(ctx) {
		return p.run(ctx.Context, r)
	}
	before := p.session.Txn.Savepoint()
	result, err := p.execute(ctx, r)
	if err != nil {
		p.session.Txn.RollbackTo(before)
		return err
	}
	p.finish(to, result)
	return nil
}

func (p *programRunner) MayCall(ctx *sql.Context, database, procedure string) error {
	subject := sql.PrivilegeCheckSubject{Database: database, Routine: procedure, IsProcedure: true}
	if p.planner.Grants.UserHasPrivileges(ctx, sql.NewPrivilegedOperation(subject, sql.PrivilegeType_Execute)) {
		return nil
	}
	client := ctx.Client()
	return sqlerr.New(sqlerr.RoutineAccessDenied, "execute command denied to user '%s'@'%s' for routine '%s.%s'", client.User, client.Address, database, procedure)
}
