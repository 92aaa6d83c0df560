package replica

import (
	"fmt"
	"runtime/debug"

	"go.etcd.io/raft/v3"
)

// schedule sees to it that a replica's open batch is committed. If no round is running, the caller
// runs one itself, which spares a lone client two goroutine hand-offs. A goroutine then takes over
// for as long as commits keep coming.
func (h *Host) schedule(r *Replica) {
	h.mu.Lock()
	h.waiting = append(h.waiting, r)
	idle := !h.running
	h.running = true
	h.mu.Unlock()
	if !idle {
		return
	}
	defer stopOnPanic()
	if h.round() {
		go func() {
			for more := true; more; {
				more = h.round()
			}
		}()
	}
}

// stopOnPanic keeps a caller from recovering a panic in a round, after which every commit would hang.
func stopOnPanic() {
	if cause := recover(); cause != nil {
		go panic(fmt.Sprintf("%v\n%s", cause, debug.Stack()))
		select {}
	}
}

// round commits the open batch of every waiting replica with one fsync, and reports whether more
// have come to wait meanwhile.
func (h *Host) round() (more bool) {
	h.roundMu.Lock()
	defer h.roundMu.Unlock()
	h.mu.Lock()
	replicas := h.waiting
	h.waiting = h.spare[:0]
	h.mu.Unlock()
	h.spare = replicas

	proposing := replicas[:0]
	for _, r := range replicas {
		b := r.seal()
		if failure := r.failure.Load(); failure != nil {
			r.finish(b, *failure)
		} else if err := r.propose(b); err != nil {
			r.finish(b, err)
		} else {
			proposing = append(proposing, r)
		}
	}
	h.drive(proposing)
	for _, r := range proposing {
		var err error
		if failure := r.failure.Load(); failure != nil {
			err = fmt.Errorf("%w: %w", ErrUnknownOutcome, *failure)
		}
		r.finish(r.proposed.Load(), err)
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	h.running = len(h.waiting) > 0
	return h.running
}

// step is what Raft asks of one replica.
type step struct {
	replica *Replica
	raft.Ready
}

// drive does what Raft asks of some replicas until it asks no more: entries go to the log, the
// log is synced, and only then does Raft hear of it and call them committed.
func (h *Host) drive(replicas []*Replica) {
	for {
		steps := h.steps[:0]
		for _, r := range replicas {
			if r.failure.Load() == nil && r.raft.HasReady() {
				steps = append(steps, step{r, r.raft.Ready()})
				h.record(&steps[len(steps)-1])
			}
		}
		if len(steps) == 0 {
			return
		}
		if err := h.log.Sync(); err != nil {
			for _, r := range h.replicas {
				r.fail(fmt.Errorf("writing the log: %w", err))
			}
			return
		}
		for i := range steps {
			if err := steps[i].complete(); err != nil {
				steps[i].replica.fail(err)
			}
		}
		clear(steps)
		h.steps = steps
	}
}

func (h *Host) record(s *step) {
	if !s.MustSync {
		return // Only the commit index moved, and a new leader works that out again.
	}
	r := s.replica
	for _, entry := range s.Entries {
		h.log.AddEntry(r.descriptor.ID, entry)
	}
	if !raft.IsEmptyHardState(s.HardState) {
		h.log.AddHardState(r.descriptor.ID, s.HardState)
	}
	if r.logFrom == 0 {
		r.logFrom = h.log.Current()
	}
}

func (s *step) complete() error {
	r := s.replica
	if err := r.entries.Append(s.Entries); err != nil {
		return err
	}
	for _, entry := range s.CommittedEntries {
		if err := r.apply(entry); err != nil {
			return err
		}
	}
	r.raft.Advance(s.Ready)
	if r.uncompacted < compactAbove {
		return nil
	}
	r.uncompacted = 0
	return r.entries.Compact(r.applied.Index)
}
