package wire

import (
	"context"
	"crypto/tls"
	"net"
	"sync/atomic"
	"time"
)

// Conn is one client's connection. ID, RemoteAddr, Context and Kill may be called from any
// goroutine; the other methods belong to the handler.
type Conn struct {
	server *Server
	id     uint32
	socket *socket
	tls    *tls.Conn // nil without TLS
	ctx    context.Context
	cancel context.CancelFunc

	in  reader
	out Writer

	capabilities capabilities
	nonce        []byte
	collation    uint16
	account      Account
	handler      Handler

	statements    map[uint32]*prepared
	lastStatement uint32
	longDataBytes int    // held by all statements together
	paramText     []byte // dates and times of the running statement
	infile        *localFile

	// activity counts the starts and ends of waits for a command, so it is odd during one. With it
	// the server's watcher times connections, and they need no clock of their own.
	activity    atomic.Uint64
	idleTimeout atomic.Int64
	commands    atomic.Uint64
	watch       watchState
}

// ID returns the number that the client knows the connection by.
func (c *Conn) ID() uint32 { return c.id }

// RemoteAddr returns the client's address.
func (c *Conn) RemoteAddr() net.Addr { return c.socket.RemoteAddr() }

// Context is cancelled when the connection is killed, when the server closes, and within a second
// of the client hanging up on a running statement.
func (c *Conn) Context() context.Context { return c.ctx }

// Kill cancels Context and disconnects the client. It does not wait for the handler to be closed.
func (c *Conn) Kill() {
	// In this order, the client cannot be told of a cancellation that the statement outran.
	c.socket.interrupt()
	c.cancel()
}

// Account returns the account that the client logged in to.
func (c *Conn) Account() Account { return c.account }

// Host returns the client's IP address.
func (c *Conn) Host() string {
	host, _, err := net.SplitHostPort(c.RemoteAddr().String())
	if err != nil {
		return "localhost" // Not an IP connection, so a local one.
	}
	return host
}

// Collation returns the id of the collation that the client asked for at login.
func (c *Conn) Collation() uint16 { return c.collation }

// TLS returns the state of the connection's encryption, or nil if it has none.
func (c *Conn) TLS() *tls.ConnectionState {
	if c.tls == nil {
		return nil
	}
	return new(c.tls.ConnectionState())
}

// FoundRows reports whether the client wants an UPDATE to count the rows matched, not those changed.
func (c *Conn) FoundRows() bool { return c.capabilities.has(clientFoundRows) }

// MultiStatements reports whether a query may hold several statements. It can change between queries.
func (c *Conn) MultiStatements() bool { return c.capabilities.has(clientMultiStatements) }

// MultiResults reports whether the client can read several results, as a CALL may return.
func (c *Conn) MultiResults() bool {
	return c.capabilities.has(clientMultiResults) || c.MultiStatements()
}

// SetMaxPacket sets max_allowed_packet. A client that sends a longer command is disconnected.
func (c *Conn) SetMaxPacket(bytes int) { c.in.limit = bytes }

// SetIdleTimeout sets wait_timeout. A client that sends no command for this long is disconnected.
func (c *Conn) SetIdleTimeout(d time.Duration) { c.idleTimeout.Store(int64(d)) }

// SetNetTimeouts sets net_read_timeout and net_write_timeout: how long a client may stall in the
// middle of sending a command or a file, and in the middle of reading an answer.
func (c *Conn) SetNetTimeouts(read, write time.Duration) {
	c.in.timeout, c.socket.writeTimeout = read, write
}
