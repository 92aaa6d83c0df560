package locks

import "sync"

// Graph records who waits for whom, across all the tables that share it. Only a new wait can close
// a cycle, so the one who would close it is refused, and no other transaction is disturbed.
// The zero value is ready to use.
type Graph struct {
	mu    sync.Mutex
	waits map[Owner][]Owner
}

// add records a wait, unless that would be a deadlock.
func (g *Graph) add(waiter Owner, blockers []Owner) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	seen := map[Owner]bool{}
	for pending := append([]Owner(nil), blockers...); len(pending) > 0; {
		last := len(pending) - 1
		owner := pending[last]
		if pending = pending[:last]; owner == waiter {
			return false
		}
		if !seen[owner] {
			seen[owner] = true
			pending = append(pending, g.waits[owner]...)
		}
	}
	if g.waits == nil {
		g.waits = map[Owner][]Owner{}
	}
	g.waits[waiter] = blockers
	return true
}

func (g *Graph) redirect(waiter Owner, blockers []Owner) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waits[waiter] = blockers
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
