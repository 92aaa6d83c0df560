package replica

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// budget is the memory that all write buffers and outboxes share. Past three quarters of it,
// writers are paced ever more slowly, so that they settle at the speed of flushing and do not
// alternate between running and standing still.
type budget struct {
	limit int64
	used  atomic.Int64
	// stalled holds the reason why flushes are freeing nothing, if there is one.
	stalled atomic.Pointer[error]
	// broken holds the failure of a replica, whose buffer will never be freed.
	broken atomic.Pointer[error]

	mu sync.Mutex
	// nextTurn is when the writes admitted so far will have been paid for.
	nextTurn time.Time
}

const (
	// halfwayCost is the time charged per byte, halfway between the start of pacing and the limit.
	halfwayCost = 20 * time.Nanosecond
	// minPause is the shortest wait worth sleeping for.
	minPause = time.Millisecond
	maxPause = 100 * time.Millisecond
)

func (b *budget) add(bytes int64) { b.used.Add(bytes) }

// tight reports whether it is time to flush, whatever the size of each buffer.
func (b *budget) tight() bool { return b.used.Load() >= b.limit/2 }

func (b *budget) admit(ctx context.Context, bytes int) error {
	used := b.used.Load()
	for ; used >= b.limit; used = b.used.Load() {
		if cause := cmp.Or(b.stalled.Load(), b.broken.Load()); cause != nil {
			return *cause
		}
		if err := pause(ctx, minPause); err != nil {
			return err
		}
	}
	over := used - b.limit*3/4
	if over <= 0 {
		return nil
	}
	cost := time.Duration(min(float64(bytes)*float64(halfwayCost)*float64(over)/float64(b.limit-used), float64(maxPause)))
	b.mu.Lock()
	now := time.Now()
	wait := min(max(b.nextTurn.Sub(now), 0)+cost, maxPause)
	b.nextTurn = now.Add(wait)
	b.mu.Unlock()
	if wait < minPause {
		return nil
	}
	return pause(ctx, wait)
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
