package replica

import (
	"fmt"
	"runtime/debug"
	"time"

	"go.etcd.io/raft/v3"
)

// schedule sees to it that a commit's batch, which it opened if first, goes into a round. If one is
// due and none is running, the caller runs it itself, which spares it two goroutine hand-offs.
func (h *Host) schedule(r *Replica, first, urgent bool) {
	h.mu.Lock()
	if first {
		h.waiting = append(h.waiting, r)
	}
	h.gathering.arrived++
	h.gathering.urgent = h.gathering.urgent || urgent
	claimed := h.claimRound()
	h.mu.Unlock()
	if !claimed {
		return
	}
	defer stopOnPanic()
	if h.round() {
		go h.runRounds()
	}
}

func (h *Host) runRounds() {
	for more := true; more; {
		more = h.round()
	}
}

// claimRound reports whether the caller, who holds mu, must run a round. If one is put off, a timer watches it.
func (h *Host) claimRound() bool {
	switch {
	case h.running || len(h.waiting) == 0:
		return false
	case h.gathering.due(time.Now):
		h.running = true
	case !h.watched:
		h.watched = true
		time.AfterFunc(gatherTick, h.runOverdue)
	}
	return h.running
}

func (h *Host) runOverdue() {
	h.mu.Lock()
	h.watched = false
	claimed := h.claimRound()
	h.mu.Unlock()
	if claimed {
		h.runRounds()
	}
}

// stopOnPanic keeps a caller from recovering a panic in a round, after which every commit would hang.
func stopOnPanic() {
	if cause := recover(); cause != nil {
		go panic(fmt.Sprintf("%v\n%s", cause, debug.Stack()))
		select {}
	}
}

// round commits the open batch of every waiting replica with one fsync, and reports whether the
// caller must run another.
func (h *Host) round() (more bool) {
	h.roundMu.Lock()
	defer h.roundMu.Unlock()
	h.mu.Lock()
	replicas, commits := h.waiting, h.gathering.begin()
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
	h.running = false
	h.gathering.end(commits, time.Now())
	return h.claimRound()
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
