// Package ddl runs the statements that change or describe the schema.
//
// A change commits the open transaction first, and is then one engine.Change: all of its clauses and
// names take effect, or none. MySQL's rules on what a table may look like are kept here, with its
// error numbers; the engine keeps only those that its own promises rest on.
package ddl

import (
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/session"
	"cellar/sqlfront/sqlerr"
)

// Queries plans the statements that stand inside schema statements, with the session's privileges.
type Queries interface {
	// Describe checks a query, or the CREATE of a trigger or a procedure, without running it.
	Describe(*sql.Context, ast.Statement) (sql.Schema, error)
	// Query runs a query in the session's transaction.
	Query(*sql.Context, ast.SelectStatement) (sql.Schema, sql.RowIter, error)
}

// Runner runs schema statements. It is safe for concurrent use.
type Runner struct {
	engine   *engine.Engine
	compiler *columns.Compiler
	grants   *mysql_db.MySQLDb
	queries  Queries
}

// New returns a runner.
func New(e *engine.Engine, compiler *columns.Compiler, grants *mysql_db.MySQLDb, queries Queries) *Runner {
	return &Runner{e, compiler, grants, queries}
}

// Result is rows, or an OK packet if it has no Schema.
type Result struct {
	Schema   sql.Schema
	Rows     []sql.Row
	Affected uint64
	Info     string
}

// Handles reports whether the statement is one for Run.
func Handles(s *grammar.Statement) bool { return s.Schema != nil }

// Columns returns the columns of a statement's result, or nil if it has none.
func Columns(s *grammar.Statement) sql.Schema {
	switch s := s.Schema.(type) {
	case *grammar.Maintenance:
		return maintenanceColumns
	case *grammar.ShowCreate:
		return showCreateColumns[s.Object]
	case *grammar.Show:
		return listingColumns[s.Listing]
	}
	return nil
}

// statement is one statement at work.
type statement struct {
	*Runner
	ctx        *sql.Context
	session    *session.Session
	privileges sql.PrivilegeSet
	// change is set while the statement is inside its engine.Change.
	change *engine.Change
	result Result
}

// Run checks the session's privileges and runs the statement.
func (r *Runner) Run(ctx *sql.Context, parsed *grammar.Statement) (Result, error) {
	s := &statement{Runner: r, ctx: ctx, session: session.Of(ctx), privileges: r.grants.UserActivePrivilegeSet(ctx)}
	s.result.Schema = Columns(parsed)
	for _, w := range parsed.Warnings {
		ctx.Warn(w.Code, "%s", w.Message)
	}
	var err error
	switch n := parsed.Schema.(type) {
	case *grammar.ShowCreate:
		err = s.showCreate(n)
	case *grammar.Show:
		err = s.show(n)
	case *grammar.Maintenance:
		err = s.maintain(n)
	default:
		err = s.atomically(func() error { return s.apply(parsed) })
	}
	return s.result, err
}

func (s *statement) atomically(apply func() error) error {
	// Open refuses a READ ONLY session. The transaction that it starts is not needed.
	if err := inOrder(s.session.Commit, func() error { return s.session.Open(true) }, s.session.Commit); err != nil {
		return err
	}
	// The change ends the engine's transaction, which a query inside it opens for the session too.
	defer s.session.Rollback()
	return s.session.Txn.Change(s.ctx, func(change *engine.Change) error {
		s.change = change
		return apply()
	})
}

func (s *statement) apply(parsed *grammar.Statement) error {
	switch n := parsed.Schema.(type) {
	case *grammar.Database:
		return s.defineDatabase(n)
	case *grammar.CreateTable:
		return s.createTable(n)
	case *grammar.AlterTable:
		return s.alterTable(n)
	case *grammar.Drop:
		return s.drop(n)
	case *grammar.Rename:
		return s.renameAll(n)
	case *grammar.Truncate:
		return s.truncate(n)
	case *grammar.View:
		return s.defineView(n)
	case *grammar.Trigger:
		return s.createTrigger(*n)
	case *grammar.Procedure:
		return s.createProcedure(*n)
	}
	return fmt.Errorf("%T is not a schema statement", parsed.Schema)
}

// excuse turns an error into a note if a clause such as IF EXISTS allows for it.
func (s *statement) excuse(excused bool, err error) error {
	if !excused {
		return err
	}
	sqlerr.Note(s.session, err)
	return nil
}

func (s *statement) countRecords(n uint64) {
	s.result.Affected = n
	s.result.Info = fmt.Sprintf("Records: %d  Duplicates: 0  Warnings: %d", n, s.session.WarningCount())
}

// refuse reports a broken rule of Cellar's own, which MySQL has no number for.
func refuse(format string, args ...any) error { return sqlerr.New(sqlerr.Unknown, format, args...) }
