package locks

import (
	"context"
	"sync"
)

// Graph records who waits for whom, across all the tables that share it. Only a new wait can close
// a cycle, so the one who would close it is refused, and no other transaction is disturbed.
// The zero value is ready to use.
type Graph struct {
	mu    sync.Mutex
	waits map[Owner]wait
}

type wait struct {
	ctx context.Context
	blockers
}

// blockers are whom a waiter waits for: a lock's holders, or else the one who is queued ahead.
type blockers struct {
	owners []Owner
	queued bool
}

// add records a wait, unless that would be a deadlock.
func (g *Graph) add(ctx context.Context, waiter Owner, first blockers) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	seen := map[Owner]bool{}
	for pending := []blockers{first}; len(pending) > 0; pending = pending[1:] {
		for _, owner := range pending[0].owners {
			if owner == waiter {
				return false
			}
			// A holder whose own wait is cancelled is about to leave it, and is part of no cycle.
			// One who is queued ahead still stands for the holders, whatever becomes of it.
			if w, waits := g.waits[owner]; waits && !seen[owner] && (pending[0].queued || w.ctx.Err() == nil) {
				seen[owner], pending = true, append(pending, w.blockers)
			}
		}
	}
	if g.waits == nil {
		g.waits = map[Owner]wait{}
	}
	g.waits[waiter] = wait{ctx, first}
	return true
}

func (g *Graph) redirect(waiter Owner, to blockers) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waits[waiter] = wait{g.waits[waiter].ctx, to}
}

func (g *Graph) remove(waiter Owner) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.waits, waiter)
}

// Waiting returns how many transactions wait for a lock.
func (g *Graph) Waiting() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.waits)
}
