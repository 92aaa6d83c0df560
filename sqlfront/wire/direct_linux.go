//go:build amd64 || arm64

package wire

import (
	"io"
	"iter"
	"net"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// directIO reads and writes a TCP socket with one system call each.
//
// net.Conn's Read first tries the socket and only then waits, and just after an answer that try
// finds nothing. It cannot wait first, because each call forgets the poller's earlier wake-ups.
// So a coroutine stays inside a single RawConn.Read, where none is forgotten, and is resumed to
// wait for the next one. The calls themselves never block, so they skip the scheduler too.
type directIO struct {
	raw syscall.RawConn
	fd  uintptr // valid until the owner closes the connection

	wait    func() (struct{}, bool) // resumes the coroutine; nil when there is none
	stop    func()
	waitErr error // why the coroutine ended

	drained  bool // the last read emptied the socket, so more data brings a wake-up
	answered bool // something was written since, so the client probably has nothing in flight
}

func newDirectIO(conn net.Conn) *directIO {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return nil
	}
	raw, err := tcp.SyscallConn()
	d := &directIO{raw: raw}
	if err != nil || raw.Control(func(fd uintptr) { d.fd = fd }) != nil {
		return nil
	}
	return d
}

// read can miss the end of the stream if that shared a wake-up with the last command. The answer
// to a closed socket brings a reset, which wakes it; the server's watcher finds a half-closed one.
func (d *directIO) read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	for empty := d.drained && d.answered; ; {
		if empty || d.wait == nil {
			if err := d.awaitData(); err != nil {
				return 0, err
			}
		}
		n, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, d.fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), 0, 0, 0)
		switch {
		case errno == unix.EAGAIN || errno == unix.EINTR:
			empty = errno == unix.EAGAIN
		case errno != 0:
			return 0, os.NewSyscallError("recvfrom", errno)
		case n == 0:
			return 0, io.EOF
		default:
			d.drained, d.answered = int(n) < len(p), false
			return int(n), nil
		}
	}
}

// awaitData waits for the poller's next wake-up. A new coroutine returns at once, since it has
// missed the earlier ones.
func (d *directIO) awaitData() error {
	if d.wait == nil {
		d.wait, d.stop = iter.Pull(func(yield func(struct{}) bool) {
			d.waitErr = d.raw.Read(func(uintptr) bool { return !yield(struct{}{}) })
		})
	}
	if _, ok := d.wait(); !ok {
		d.wait = nil
		return d.waitErr
	}
	return nil
}

// tryWrite sends as much as the socket takes at once. Failures are left for net.Conn to report.
func (d *directIO) tryWrite(p []byte) int {
	if len(p) == 0 {
		return 0
	}
	d.answered = true
	n, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, d.fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), unix.MSG_NOSIGNAL, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(n)
}

// release ends the coroutine, for which closing the connection would wait, and gives up the descriptor.
func (d *directIO) release() {
	if d.wait != nil {
		d.stop()
	}
	d.wait, d.fd = nil, ^uintptr(0)
}

func (d *directIO) shutDown() {
	// Either call fails only on a connection that has ended already.
	_ = d.raw.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_RDWR) })
}

func (d *directIO) peerClosed() (closed bool) {
	_ = d.raw.Control(func(fd uintptr) {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}, 0)
		closed = err == nil && n > 0
	})
	return closed
}
