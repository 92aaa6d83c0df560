package replica

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"syscall"
	"time"

	"cellar/shard/keys"
	"cellar/shard/store"
	"cellar/shard/wal"
)

const (
	upkeepInterval = 250 * time.Millisecond
	// idleFlushAfter is how long a shard goes unwritten before it is flushed anyway, which makes
	// its reads and its next start cheaper.
	idleFlushAfter = 2 * time.Second
	// A flush costs about as much as scanning past this many deleted keys, plus one for every
	// bytesPerPassedKey in the buffer. Once scans have paid that, flushing is the cheaper way.
	flushCostInKeys   = 16 << 10
	bytesPerPassedKey = 8
)

// frozen is a flush that has begun.
type frozen struct {
	state   []byte
	horizon keys.Timestamp
	logFrom wal.Segment
}

func (h *Host) wakeFlusher() {
	select {
	case h.flushWanted <- struct{}{}:
	default:
	}
}

func (r *Replica) notePassedOver(deleted int) {
	if r.passedOver.Add(int64(deleted)); r.scansWantFlush() {
		r.host.wakeFlusher()
	}
}

func (r *Replica) scansWantFlush() bool {
	active, _ := r.store.Buffered()
	return r.passedOver.Load() > flushCostInKeys+active/bytesPerPassedKey
}

// runUpkeep moves the horizon, flushes and shortens the log, until the host closes.
func (h *Host) runUpkeep() {
	ticker := time.NewTicker(upkeepInterval)
	defer ticker.Stop()
	for {
		select {
		case <-h.closing:
			return
		case <-ticker.C:
		case <-h.flushWanted:
			if h.budget.stalled.Load() != nil {
				continue // Leave retries to the ticker.
			}
		}
		h.advanceHorizon()
		if r := h.nextToFlush(); r != nil {
			h.noteFlush(r.Flush())
			h.wakeFlusher()
		}
	}
}

func (h *Host) noteFlush(err error) {
	if err == nil {
		h.budget.stalled.Store(nil)
	} else if h.budget.stalled.Swap(&err) == nil {
		h.logger.Error("flush failed", "error", err)
	}
}

// advanceHorizon moves the horizon up to the oldest snapshot or undelivered write. Log entries
// then carry it to each shard.
func (h *Host) advanceHorizon() {
	for _, r := range h.replicas {
		if _, delivered := r.outbox.oldest(); delivered {
			// An empty entry lets the outbox forget. If it fails, the horizon just stays behind.
			_, _ = r.Commit(context.Background(), nil, true)
		}
	}
	h.roundMu.Lock()
	defer h.roundMu.Unlock()
	horizon := h.oracle.Oldest()
	for _, r := range h.replicas {
		if at, _ := r.outbox.oldest(); at != 0 {
			horizon = min(horizon, at-1)
		}
	}
	h.horizon = max(h.horizon, horizon)
}

// nextToFlush returns the replica with the largest buffer among those that have a reason to flush.
func (h *Host) nextToFlush() (chosen *Replica) {
	h.roundMu.Lock()
	defer h.roundMu.Unlock()
	idleSince := uint64(h.oracle.Now(nil)) - uint64(idleFlushAfter)
	largest := int64(-1)
	for _, r := range h.replicas {
		active, _ := r.store.Buffered()
		unflushed := r.logFrom != 0
		due := r.frozen != nil || active >= h.flushAbove || (active > 0 && h.budget.tight()) ||
			(unflushed && h.log.Current()-r.logFrom >= h.keptSegments) ||
			((active > 0 || r.cleanupDue()) && r.scansWantFlush()) ||
			((unflushed || r.cleanupDue()) && r.lastWrite.Load() < idleSince)
		if due && active > largest && r.failure.Load() == nil {
			chosen, largest = r, active
		}
	}
	return chosen
}

// cleanupDue reports whether the file holds old versions that the horizon has passed.
func (r *Replica) cleanupDue() bool { return r.nextCleanup != 0 && r.nextCleanup <= r.host.horizon }

// Flush moves all that has been committed so far from the write buffer to the file.
func (r *Replica) Flush() error {
	h := r.host
	h.flushMu.Lock()
	defer h.flushMu.Unlock()
	if err := r.finishFlush(); err != nil {
		return err
	}
	h.advanceHorizon()
	if _, err := r.Commit(context.Background(), nil, true); err != nil {
		return err
	}
	if err := r.freeze(); err != nil {
		return err
	}
	return r.finishFlush()
}

// freeze sets the buffer aside between two rounds, when every entry in the log has been applied.
func (r *Replica) freeze() error {
	r.host.roundMu.Lock()
	defer r.host.roundMu.Unlock()
	if err := r.Err(); err != nil {
		return err
	}
	status := r.raft.BasicStatus()
	s := state{
		Descriptor: r.descriptor, Replica: r.id, Applied: r.applied, Term: status.GetTerm(), Vote: status.GetVote(),
		Horizon: keys.Timestamp(r.horizon.Load()), LastCommit: r.lastCommit, Outbox: r.outbox.contents(),
	}
	encoded, err := json.Marshal(s)
	if err != nil {
		return err
	}
	r.frozen, r.logFrom = &frozen{state: encoded, horizon: s.Horizon, logFrom: r.logFrom}, 0
	r.store.Freeze()
	r.passedOver.Store(0)
	return nil
}

// finishFlush writes the frozen buffer, if there is one, and releases the log behind it.
func (r *Replica) finishFlush() error {
	if r.frozen == nil {
		return nil
	}
	h := r.host
	_, bytes := r.store.Buffered()
	var nextCleanup keys.Timestamp
	err := r.store.Flush(r.frozen.horizon, r.frozen.state)
	if errors.Is(err, syscall.ENOSPC) {
		return fmt.Errorf("flushing shard %d: %w", r.descriptor.ID, err)
	}
	if err == nil {
		nextCleanup, err = r.store.NextCleanup()
	}
	if err != nil {
		r.fail(err)
		return *r.failure.Load()
	}
	h.budget.add(-bytes)

	h.roundMu.Lock()
	r.frozen, r.nextCleanup = nil, nextCleanup
	needed := h.log.Current()
	for _, other := range h.replicas {
		if other.frozen != nil && other.frozen.logFrom != 0 {
			needed = min(needed, other.frozen.logFrom)
		}
		if other.logFrom != 0 {
			needed = min(needed, other.logFrom)
		}
	}
	h.roundMu.Unlock()
	return h.log.Release(needed)
}

// Compact flushes the shard and gives back the unused room of its file and of the log.
func (r *Replica) Compact(ctx context.Context) error {
	if err := r.Flush(); err != nil {
		return err
	}
	r.host.flushMu.Lock()
	defer r.host.flushMu.Unlock()
	err := r.store.Compact(ctx)
	if errors.Is(err, store.ErrDamaged) {
		r.fail(err)
	}
	return errors.Join(err, r.host.log.Trim())
}

// Check flushes the shard and verifies its file.
func (r *Replica) Check() error {
	if err := r.Flush(); err != nil {
		return err
	}
	r.host.flushMu.Lock()
	defer r.host.flushMu.Unlock()
	return r.store.Check(r.descriptor.Rows)
}
