package wire

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dolthub/vitess/go/mysql"
)

// Options configure a Server. Version, Authenticator and NewHandler are required.
type Options struct {
	// Version is what clients are told, such as "8.4.0-cellar".
	Version       string
	Authenticator Authenticator
	// NewHandler starts a session, after login and again after COM_CHANGE_USER. UseDatabase
	// follows if the client named a database.
	NewHandler func(*Conn) (Handler, error)
	// TLS, if set, is offered to clients.
	TLS *tls.Config
	// MaxConnections is DefaultMaxConnections if zero.
	MaxConnections int
	// LoginTimeout is how long a client has from connecting to being logged in: 10 seconds if zero.
	LoginTimeout time.Duration
	// Logger is slog's default if nil.
	Logger *slog.Logger
}

// Server accepts connections and serves them. Its methods are safe for concurrent use.
type Server struct {
	options Options
	started time.Time
	// rsaKey lets a client without TLS send its password. Clients fetch the public half each time,
	// so it is made on first use and never stored.
	rsaKey         func() (*rsa.PrivateKey, error)
	maxConnections atomic.Int64

	ctx     context.Context // cancelled by Close, under mu
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu            sync.Mutex
	conns         map[uint32]*Conn
	lastID        uint32
	endedCommands uint64 // served by connections that are gone
}

// NewServer returns a server that must be closed.
func NewServer(options Options) *Server {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	options.LoginTimeout = cmp.Or(options.LoginTimeout, defaultLoginTimeout)
	s := &Server{
		options: options,
		started: time.Now(),
		rsaKey:  sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, rsaKeyBits) }),
		conns:   map[uint32]*Conn{},
	}
	s.SetMaxConnections(cmp.Or(options.MaxConnections, DefaultMaxConnections))
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.running.Go(s.watch)
	return s
}

// SetMaxConnections sets the number of connections beyond which new ones are refused.
func (s *Server) SetMaxConnections(n int) { s.maxConnections.Store(int64(n)) }

// Serve accepts connections until Close, which also closes the listener, and then returns nil.
// It outlasts failures to accept, such as running out of file descriptors.
func (s *Server) Serve(listener net.Listener) error {
	defer context.AfterFunc(s.ctx, func() { _ = listener.Close() })()
	var pause time.Duration
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			pause = 0
			s.admit(conn)
		case s.ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			pause = min(2*pause+time.Millisecond, time.Second)
			s.options.Logger.Warn("cannot accept a connection", "error", err, "retry_in", pause)
			select {
			case <-time.After(pause):
			case <-s.ctx.Done():
			}
		}
	}
}

// Close stops accepting, kills every connection, and waits until their handlers are closed.
func (s *Server) Close() {
	s.mu.Lock()
	for _, c := range s.conns {
		c.socket.interrupt()
	}
	s.cancel()
	s.mu.Unlock()
	s.running.Wait()
}

// Stats are a server's running totals.
type Stats struct {
	Uptime      time.Duration
	Connections int    // open now
	Commands    uint64 // received since the start
}

// Stats returns the current totals.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := Stats{Uptime: time.Since(s.started), Connections: len(s.conns), Commands: s.endedCommands}
	for _, c := range s.conns {
		stats.Commands += c.commands.Load()
	}
	return stats
}

func (s *Server) admit(conn net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		_ = conn.Close()
		return
	}
	if int64(len(s.conns)) >= s.maxConnections.Load() {
		s.running.Go(func() { refuse(conn, errTooManyConnections) })
		return
	}
	s.lastID++
	for s.lastID == 0 || s.conns[s.lastID] != nil {
		s.lastID++
	}
	c := s.newConn(s.lastID, conn)
	s.conns[c.id] = c
	s.running.Go(c.serve)
}

func (s *Server) newConn(id uint32, conn net.Conn) *Conn {
	c := &Conn{server: s, id: id, socket: newSocket(conn)}
	c.ctx, c.cancel = context.WithCancel(s.ctx)
	c.in = reader{conn: c.socket, buf: make([]byte, bufferSize)}
	c.out = Writer{out: c.socket, buf: make([]byte, 0, bufferSize)}
	c.socket.writeTimeout = s.options.LoginTimeout
	c.SetIdleTimeout(DefaultIdleTimeout)
	return c
}

func (s *Server) forget(c *Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endedCommands += c.commands.Load()
	delete(s.conns, c.id)
}

// refuse sends an error in place of the greeting. It has no SQL state, since the client has not yet
// said that it reads one, and would print it as part of the message.
func refuse(conn net.Conn, err *mysql.SQLError) {
	w := Writer{out: conn}
	w.endPacket(append(binary.LittleEndian.AppendUint16(append(w.beginPacket(), markError), uint16(err.Num)), err.Message...))
	_ = conn.SetWriteDeadline(time.Now().Add(time.Second))
	_ = w.flush()
	_ = conn.Close()
}
