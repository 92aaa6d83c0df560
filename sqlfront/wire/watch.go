package wire

import (
	"maps"
	"slices"
	"time"
)

// watchState is what the watcher remembers of a connection. Only the watcher touches it.
type watchState struct {
	activity uint64
	since    time.Time // when that value was first seen
	probed   bool
}

// watch disconnects clients that have been idle for too long or have hung up on a statement. One
// goroutine does this for all connections, so that a request sets no timer and starts no reader.
func (s *Server) watch() {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	var conns []*Conn
	for {
		select {
		case <-s.ctx.Done():
			return
		case now := <-ticker.C:
			s.mu.Lock()
			conns = slices.AppendSeq(conns[:0], maps.Values(s.conns))
			s.mu.Unlock()
			for _, c := range conns {
				if c.abandoned(now) {
					c.Kill()
				}
			}
			clear(conns)
		}
	}
}

func (c *Conn) abandoned(now time.Time) bool {
	activity := c.activity.Load()
	if activity != c.watch.activity {
		c.watch = watchState{activity: activity, since: now}
		return false
	}
	if idle := activity%2 == 1; !idle {
		return c.socket.peerClosed()
	}
	if !c.watch.probed {
		// The socket can miss a close that arrived together with the last command: see its Read.
		c.watch.probed = true
		if c.socket.peerClosed() {
			return true
		}
	}
	return now.Sub(c.watch.since) >= time.Duration(c.idleTimeout.Load())
}
