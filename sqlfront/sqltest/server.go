// Package sqltest starts real servers for tests, and runs the scripts in testdata against them.
package sqltest

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"cellar/engine"
	"cellar/sqlfront"
)

// RootPassword is that of every test server.
const RootPassword = "test"

// Database is the one that connections start in.
const Database = "test"

// Server is a server on loopback with a data folder of its own. It stops when its test ends.
type Server struct {
	// Engine and Address change at each Restart.
	Engine  *engine.Engine
	Address string

	t      testing.TB
	folder string
	// ahead is how far the server's clock is from the real one, in nanoseconds.
	ahead atomic.Int64
	front *sqlfront.Server
	stop  func()
}

// Start starts a server with an empty Database.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, folder: t.TempDir()}
	s.start()
	t.Cleanup(func() { s.stop() })
	config := s.Config()
	config.DBName = ""
	c := Connect(t, config)
	c.Exec("CREATE DATABASE " + Database)
	c.Close()
	return s
}

func (s *Server) start() {
	s.t.Helper()
	logger := slog.New(slog.NewTextHandler(s.t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	e, err := engine.Open(engine.Options{Dir: s.folder, Logger: logger, Clock: func() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) }})
	check(s.t, err)
	server, err := sqlfront.NewServer(sqlfront.Config{Engine: e, RootPassword: RootPassword, Logger: logger})
	check(s.t, err)
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	check(s.t, err)
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	s.Engine, s.front, s.Address = e, server, listener.Addr().String()
	s.stop = func() {
		s.stop = func() {}
		check(s.t, errors.Join(server.Close(), <-served, e.Close()))
	}
}

// Restart stops the server, which ends its connections, and starts it on the same folder.
func (s *Server) Restart() {
	s.t.Helper()
	s.stop()
	s.start()
}

// Advance moves the server's clock, by which NOW() and expiry go.
func (s *Server) Advance(d time.Duration) { s.ahead.Add(int64(d)) }

// LockWaits counts the statements that wait for a lock.
func (s *Server) LockWaits() int { return s.front.LockWaits() }

// Config returns how to reach the server as root.
func (s *Server) Config() *mysql.Config {
	config := mysql.NewConfig()
	config.User, config.Passwd, config.Net, config.Addr, config.DBName = "root", RootPassword, "tcp", s.Address, Database
	config.Logger = &mysql.NopLogger{}
	return config
}

// Connect opens a connection as root.
func (s *Server) Connect() *Conn { return Connect(s.t, s.Config()) }

// Open returns a pool of connections that closes when the test ends.
func Open(t testing.TB, config *mysql.Config) *sql.DB {
	t.Helper()
	connector, err := mysql.NewConnector(config)
	check(t, err)
	db := sql.OpenDB(connector)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
