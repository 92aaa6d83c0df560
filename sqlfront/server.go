// Package sqlfront is Cellar as MySQL's clients see it. It joins the wire, the accounts and the
// grammar to the engine, and sends each statement to the package that runs it.
package sqlfront

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"sync"

	"cellar/engine"
	"cellar/sqlfront/accounts"
	"cellar/sqlfront/adapter"
	"cellar/sqlfront/ddl"
	"cellar/sqlfront/session"
	"cellar/sqlfront/wire"
)

// Config holds what a Server needs.
type Config struct {
	Engine *engine.Engine
	// TLS, if set, is offered to clients.
	TLS *tls.Config
	// RootPassword counts only if the engine has no accounts yet.
	RootPassword string
	// Logger is slog's default if nil.
	Logger *slog.Logger
}

// Server serves SQL from one engine. Its methods are safe for concurrent use.
type Server struct {
	engine     *engine.Engine
	logger     *slog.Logger
	wire       *wire.Server
	accounts   *accounts.Accounts
	planner    *adapter.Planner
	schema     *ddl.Runner
	tableLocks session.TableLocks

	mu          sync.Mutex
	connections map[uint32]*connection
}

// NewServer returns a server that must be closed before its engine is.
func NewServer(config Config) (*Server, error) {
	session.DefineVariables()
	s := &Server{
		engine: config.Engine, logger: cmp.Or(config.Logger, slog.Default()),
		planner: adapter.NewPlanner(config.Engine), connections: map[uint32]*connection{},
	}
	var err error
	if s.accounts, err = accounts.Open(context.Background(), s.planner.Grants, s.engine, config.RootPassword); err != nil {
		return nil, fmt.Errorf("open the accounts: %w", err)
	}
	s.schema = ddl.New(s.engine, s.planner.Compiler, s.planner.Grants, schemaQueries{s.planner})
	s.wire = wire.NewServer(wire.Options{
		Version: session.Version, Authenticator: s.accounts, NewHandler: s.connect, TLS: config.TLS, Logger: s.logger,
	})
	return s, nil
}

// Serve accepts connections until Close, which also closes the listener, and then returns nil.
func (s *Server) Serve(listener net.Listener) error { return s.wire.Serve(listener) }

// LockWaits counts the statements that wait for a row or a table.
func (s *Server) LockWaits() int { return s.engine.LockWaits() + s.tableLocks.Waits() }

// Close disconnects every client, and returns once their transactions are rolled back.
func (s *Server) Close() error {
	s.wire.Close()
	return nil
}
