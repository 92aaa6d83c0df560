// Package session holds what a connection remembers between statements, and decides when its
// transaction starts, commits and rolls back. Every route to the engine shares it.
//
// A statement runs as
//
//	s.StartCommand(text)               once for each packet of the client
//	s.StartStatement()
//	s.Open(writes)                     before s.Txn is used
//	s.Use(ctx, table, writes)          for each table
//	err = s.FinishStatement(err)       commits or undoes; answer the client only after this
//	s.EndCommand()
//
// None of these allocates or takes a lock that other sessions share. A Session belongs to its
// connection's goroutine; only Kill, KillQuery and Process may be called from others.
//
// A Session is deliberately no sql.TransactionSession: go-mysql-server would commit after errors.
package session

import (
	"context"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
)

// maxWarnings is how many warnings of a statement are kept: MySQL's max_error_count.
const maxWarnings = 1024

// Session is the state of one connection.
type Session struct {
	*sql.BaseSession
	Engine *engine.Engine
	// Txn is the session's one transaction, reused. Only the session commits it or rolls it back.
	Txn *engine.Txn

	variables Variables
	epoch     uint64
	transaction
	droppedWarnings int
	// dataWarning is the statement's first warning that strict mode makes an error of.
	dataWarning *sql.Warning

	tableLocks *TableLocks
	// locked is nil unless LOCK TABLES is in force.
	locked map[catalog.ID]bool

	// ctx outlives commands, and is replaced only after a KILL QUERY has cancelled it.
	ctx    context.Context
	parent context.Context
	kill   context.CancelFunc

	// mu guards what other connections read and do.
	mu        sync.Mutex
	killQuery context.CancelFunc
	process   Process
}

// Process is a session as the process list shows it.
type Process struct {
	User, Database string
	// Running is false between commands.
	Running bool
	Query   string
	Since   time.Time
}

// New returns the session of a client that has logged in. Cancelling parent kills it.
func New(parent context.Context, e *engine.Engine, locks *TableLocks, id uint32, client sql.Client) *Session {
	DefineVariables()
	s := &Session{Engine: e, Txn: e.NewTxn(), tableLocks: locks}
	s.parent, s.kill = context.WithCancel(parent)
	s.ctx, s.killQuery = context.WithCancel(s.parent)
	s.process.Since = time.Now()
	s.reset(id, client)
	return s
}

// Of returns the session that ctx runs in.
func Of(ctx *sql.Context) *Session { return ctx.Session.(*Session) }

// Reset rolls back, and forgets everything but the user and the database.
func (s *Session) Reset() {
	s.Rollback()
	s.releaseTables()
	database := s.GetCurrentDatabase()
	s.reset(s.ID(), s.Client())
	s.SetCurrentDatabase(database)
}

func (s *Session) reset(id uint32, client sql.Client) {
	s.BaseSession = sql.NewBaseSessionWithClientServer("", client, id)
	s.transaction = transaction{}
	s.droppedWarnings = 0
	s.SetClient(client)
	s.loadVariables()
}

// Close rolls back what the client left open.
func (s *Session) Close() {
	s.Rollback()
	s.releaseTables()
	s.kill()
}

// Epoch changes whenever a system variable, the current database or the user does.
func (s *Session) Epoch() uint64 { return s.epoch }

// SetCurrentDatabase implements sql.Session.
func (s *Session) SetCurrentDatabase(name string) {
	s.BaseSession.SetCurrentDatabase(name)
	s.epoch++
	s.mu.Lock()
	defer s.mu.Unlock()
	s.process.Database = name
}

// SetClient implements sql.Session.
func (s *Session) SetClient(client sql.Client) {
	s.BaseSession.SetClient(client)
	s.epoch++
	s.mu.Lock()
	defer s.mu.Unlock()
	s.process.User = client.User
}

// Impersonate makes database the current one and, unless it is zero, definer the account, until restore is called.
func (s *Session) Impersonate(database string, definer grammar.Account) (restore func()) {
	ownDatabase, own := s.GetCurrentDatabase(), s.Client()
	privileges, version := s.GetPrivilegeSet()
	s.BaseSession.SetCurrentDatabase(database)
	if other := (sql.Client{User: definer.User, Address: definer.Host}); definer.User != "" && other != own {
		s.BaseSession.SetClient(other)
		s.SetPrivilegeSet(nil, 0)
	}
	return func() {
		s.BaseSession.SetCurrentDatabase(ownDatabase)
		s.BaseSession.SetClient(own)
		s.SetPrivilegeSet(privileges, version)
	}
}

// Context is cancelled when the running command is killed.
func (s *Session) Context() context.Context { return s.ctx }

// StartCommand shows query in the process list and lets KILL QUERY reach it.
// The text must not change until EndCommand.
func (s *Session) StartCommand(query string) {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.process.Running, s.process.Query, s.process.Since = true, query, now
}

// EndCommand makes the session idle. A KILL QUERY ends with the command that it hit.
func (s *Session) EndCommand() {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.process.Running, s.process.Query, s.process.Since = false, "", now
	if s.ctx.Err() != nil {
		s.ctx, s.killQuery = context.WithCancel(s.parent)
	}
}

// KillQuery interrupts the running command, if there is one.
func (s *Session) KillQuery() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process.Running {
		s.killQuery()
	}
}

// Kill interrupts the running command and every later one.
func (s *Session) Kill() { s.kill() }

// Killed reports whether the connection must end.
func (s *Session) Killed() bool { return s.parent.Err() != nil }

// Process returns what the session is doing.
func (s *Session) Process() Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.process
	// The text may lie in the connection's read buffer.
	p.Query = strings.Clone(p.Query)
	return p
}

// Warn implements sql.Session. Warnings past maxWarnings are only counted.
func (s *Session) Warn(w *sql.Warning) {
	if code := sqlerr.Code(w.Code); s.dataWarning == nil && w.Level == "Warning" && (code == sqlerr.DivisionByZero || code == sqlerr.BadTemporalValue) {
		s.dataWarning = w
	}
	if s.BaseSession.WarningCount() >= maxWarnings {
		s.droppedWarnings++
		return
	}
	s.BaseSession.Warn(w)
}

// ClearWarnings implements sql.Session.
func (s *Session) ClearWarnings() {
	s.BaseSession.ClearWarnings()
	s.droppedWarnings, s.dataWarning = 0, nil
}

// StrictError returns the first of the statement's warnings that fails a write in strict mode, if any.
func (s *Session) StrictError() error {
	if w := s.dataWarning; w != nil && s.variables.Strict {
		return sqlerr.New(sqlerr.Code(w.Code), "%s", w.Message)
	}
	return nil
}

// WarningCount implements sql.Session.
func (s *Session) WarningCount() uint16 {
	return uint16(min(int(s.BaseSession.WarningCount())+s.droppedWarnings, math.MaxUint16))
}

// RecordRows notes, for ROW_COUNT() and FOUND_ROWS(), that a statement returned n rows.
func (s *Session) RecordRows(n int64) {
	info := s.GetLastQueryInfo()
	info.RowCount.Store(-1)
	info.FoundRows.Store(n)
}

// RecordAffected notes, for ROW_COUNT(), that a statement without a result affected n rows.
func (s *Session) RecordAffected(n uint64) { s.GetLastQueryInfo().RowCount.Store(int64(n)) }

// RecordInsertID notes, for LAST_INSERT_ID(), the first value that a statement generated.
func (s *Session) RecordInsertID(id uint64) { s.GetLastQueryInfo().LastInsertId.Store(int64(id)) }
