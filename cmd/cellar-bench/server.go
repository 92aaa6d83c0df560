package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-sql-driver/mysql"

	"cellar/cmd/internal/child"
)

const (
	databaseName    = "bench"
	logFileName     = "server.log"
	profileFileName = "cpu.pprof"
	startTimeout    = 2 * time.Minute
)

// server is a database process in a temporary folder. Outside its turns it is suspended, so that
// the work that it has put off takes nothing from another server, and waits for its own next turn.
type server struct {
	name     string
	version  string
	dir      string
	address  *net.TCPAddr
	password string
	command  []string
	process  *child.Process
	// db has one connection, which may be used during a turn.
	db *sql.DB
}

// newServer returns a suspended server with an empty database.
func newServer(ctx context.Context, name string, o *options) (*server, error) {
	progress("starting %s", name)
	dir, err := os.MkdirTemp(o.Dir, "cellar-bench-"+name+"-")
	if err != nil {
		return nil, err
	}
	s := &server{name: name, dir: dir, password: rand.Text()}
	if err := s.install(ctx, o); err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w", name, err), s.remove())
	}
	return s, nil
}

func (s *server) install(ctx context.Context, o *options) (err error) {
	if s.address, err = freeAddress(); err != nil {
		return err
	}
	if s.command, err = installers[s.name](ctx, s, o); err != nil {
		return err
	}
	if err := s.start(ctx, ""); err != nil {
		return err
	}
	if err := s.db.QueryRowContext(ctx, "SELECT @@version").Scan(&s.version); err != nil {
		return err
	}
	if err := s.exec(ctx, "CREATE DATABASE "+databaseName); err != nil {
		return err
	}
	return errors.Join(s.connect(ctx, databaseName), s.process.Signal(syscall.SIGSTOP))
}

func freeAddress() (*net.TCPAddr, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return listener.Addr().(*net.TCPAddr), listener.Close()
}

func (s *server) path(name string) string { return filepath.Join(s.dir, name) }

func (s *server) start(ctx context.Context, database string) error {
	log, err := os.Create(s.path(logFileName))
	if err != nil {
		return err
	}
	command := exec.Command(s.command[0], s.command[1:]...)
	command.Env = child.Environment("CELLAR_ROOT_PASSWORD=" + s.password)
	command.Stdout, command.Stderr = log, log
	s.process, err = child.Start(command)
	if err := errors.Join(err, log.Close()); err != nil {
		return err
	}
	for deadline := time.Now().Add(startTimeout); ; {
		err := s.connect(ctx, database)
		if err == nil || time.Now().After(deadline) {
			return err
		}
		if err := s.wait(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}

// wait lets time pass, and fails if the server ends meanwhile.
func (s *server) wait(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-s.process.Ended:
		log, err := os.ReadFile(s.path(logFileName))
		return errors.Join(fmt.Errorf("%s has ended%s", s.name, child.LastLines(string(log))), s.process.Wait(), err)
	}
}

func (s *server) connect(ctx context.Context, database string) error {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd, config.DBName = "tcp", s.address.String(), "root", s.password, database
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	s.disconnect()
	s.db = sql.OpenDB(connector)
	s.db.SetMaxOpenConns(1)
	return s.db.PingContext(ctx)
}

func (s *server) disconnect() {
	if s.db != nil {
		_ = s.db.Close() // The server may have hung up first.
	}
}

// restart replaces the process during a turn, to free its memory.
func (s *server) restart(ctx context.Context) error {
	if err := s.process.Stop(syscall.SIGTERM); err != nil {
		return fmt.Errorf("stopping %s: %w", s.name, err)
	}
	return s.start(ctx, databaseName)
}

// turn lets the server run while work does.
func (s *server) turn(ctx context.Context, work func() error) error {
	syscall.Sync() // The kernel may still owe writes for the turn before.
	err := s.process.Signal(syscall.SIGCONT)
	if err == nil {
		err = work()
	}
	if err == nil {
		return s.process.Signal(syscall.SIGSTOP)
	}
	err = errors.Join(fmt.Errorf("%s: %w", s.name, err), s.wait(ctx, 100*time.Millisecond))
	_ = s.process.Signal(syscall.SIGSTOP) // If it has ended, wait has said so.
	return err
}

func (s *server) remove() error {
	s.disconnect()
	if s.process != nil {
		_ = s.process.Stop(syscall.SIGKILL) // It reports the signal.
	}
	return os.RemoveAll(s.dir)
}
