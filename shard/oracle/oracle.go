// Package oracle hands out timestamps, and knows the oldest snapshot still in use.
//
// Timestamps follow the wall clock and never go back. A commit's is above every timestamp handed
// out before it. All methods are safe for concurrent use.
package oracle

import (
	"sync"
	"time"

	"cellar/shard/keys"
)

// Oracle is the source of a node's timestamps.
type Oracle struct {
	clock func() time.Time

	mu   sync.Mutex
	last keys.Timestamp
	// pins is the sentinel of a ring of pins, oldest first.
	pins Pin
}

// Pin holds the horizon at or below a timestamp. The zero value holds nothing. It must not be
// copied while it is held.
type Pin struct {
	at             keys.Timestamp
	previous, next *Pin
}

// New returns an oracle that follows a clock.
func New(clock func() time.Time) *Oracle {
	o := &Oracle{clock: clock}
	o.pins.previous, o.pins.next = &o.pins, &o.pins
	return o
}

// Observe keeps later timestamps from falling below one that was handed out before a restart.
func (o *Oracle) Observe(at keys.Timestamp) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.last = max(o.last, at)
}

func (o *Oracle) wall() keys.Timestamp { return keys.Timestamp(max(o.clock().UnixNano(), 0)) }

// Commit returns a timestamp above all earlier ones.
func (o *Oracle) Commit() keys.Timestamp {
	wall := o.wall()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.last = max(o.last+1, wall)
	return o.last
}

// Now returns a timestamp that sees every earlier commit. With a pin, it stays readable until Unpin.
func (o *Oracle) Now(pin *Pin) keys.Timestamp {
	wall := o.wall()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.last = max(o.last, wall)
	if pin != nil && pin.at == 0 {
		*pin = Pin{at: o.last, previous: o.pins.previous, next: &o.pins}
		pin.previous.next, o.pins.previous = pin, pin
	}
	return o.last
}

// Unpin lets go of a pin, if it is held.
func (o *Oracle) Unpin(pin *Pin) {
	if pin.at == 0 {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	pin.previous.next, pin.next.previous = pin.next, pin.previous
	*pin = Pin{}
}

// Oldest returns a timestamp that no present or future snapshot is below.
func (o *Oracle) Oldest() keys.Timestamp {
	o.mu.Lock()
	defer o.mu.Unlock()
	if oldest := o.pins.next; oldest != &o.pins {
		return oldest.at
	}
	return o.last
}
