//go:build !linux || !(amd64 || arm64)

package wire

import "net"

// directIO exists only on Linux. Elsewhere a vanished client is noticed at the next read or write.
type directIO struct{}

func newDirectIO(net.Conn) *directIO { return nil }

func (*directIO) read([]byte) (int, error) { return 0, net.ErrClosed }
func (*directIO) tryWrite([]byte) int      { return 0 }
func (*directIO) release()                 {}
func (*directIO) shutDown()                {}
func (*directIO) peerClosed() bool         { return false }
