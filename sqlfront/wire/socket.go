package wire

import (
	"errors"
	"net"
	"os"
	"time"
)

// socket is the connection beneath TLS. Where the system allows, direct replaces its reads and
// writes with cheaper ones. Only interrupt and peerClosed may be called by other goroutines.
type socket struct {
	net.Conn
	writeTimeout time.Duration
	direct       *directIO // nil where there is none
}

func newSocket(conn net.Conn) *socket {
	return &socket{Conn: conn, direct: newDirectIO(conn)}
}

func (s *socket) Read(p []byte) (int, error) {
	if s.direct != nil {
		return s.direct.read(p)
	}
	return s.Conn.Read(p)
}

// Write fails once the client has accepted nothing for writeTimeout.
func (s *socket) Write(p []byte) (n int, err error) {
	if s.direct != nil {
		n = s.direct.tryWrite(p)
	}
	for n < len(p) {
		if err := s.SetWriteDeadline(time.Now().Add(s.writeTimeout)); err != nil {
			return n, err
		}
		sent, err := s.Conn.Write(p[n:])
		n += sent
		if err != nil && (sent == 0 || !errors.Is(err, os.ErrDeadlineExceeded)) {
			return n, err
		}
	}
	return n, nil
}

func (s *socket) Close() error {
	if s.direct != nil {
		s.direct.release()
	}
	return s.Conn.Close()
}

// interrupt makes every read and write fail, including those in progress.
func (s *socket) interrupt() {
	if s.direct != nil {
		s.direct.shutDown()
		return
	}
	_ = s.Conn.Close() // It fails only if already closed.
}

// peerClosed reports whether the client is known to have closed its end.
func (s *socket) peerClosed() bool { return s.direct != nil && s.direct.peerClosed() }
