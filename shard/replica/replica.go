// Package replica runs the shards that one node holds: each is a Raft group over a store, and all
// share one log. A Replica's exported methods are safe for concurrent use.
package replica

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/raft/v3"

	"cellar/shard/buffer"
	"cellar/shard/keys"
	"cellar/shard/locks"
	"cellar/shard/store"
	"cellar/shard/wal"
)

// Errors that a replica answers with.
var (
	ErrBelowHorizon = errors.New("the timestamp is below the shard's horizon")
	ErrWrongShard   = errors.New("the key is outside the shard's range")
	// ErrUnknownOutcome means that a commit may or may not have happened. Every other error of a
	// commit means that it did not.
	ErrUnknownOutcome = errors.New("the outcome of the commit is unknown")
	ErrClosed         = errors.New("the node is shutting down")
)

// Descriptor says what a shard holds and who holds it. The JSON names are file format.
type Descriptor struct {
	ID   uint64     `json:"id"`
	Rows keys.Range `json:"rows"`
	// Voters lists the replica ids of the Raft group.
	Voters []uint64 `json:"voters"`
}

// Replica is this node's copy of one shard.
type Replica struct {
	host       *Host
	descriptor Descriptor
	id         uint64
	store      *store.Store
	locks      *locks.Table
	outbox     Outbox

	// mu guards open, the batch that commits are joining.
	mu   sync.Mutex
	open *batch
	// batchBytes is the room that the next batch starts with.
	batchBytes int
	// proposed is the batch between its timestamp and its apply. It is the mark that reads wait on.
	proposed atomic.Pointer[batch]

	horizon    atomic.Uint64
	lastWrite  atomic.Uint64
	failure    atomic.Pointer[error]
	passedOver atomic.Int64

	// The host's round lock guards the rest.
	raft        *raft.RawNode
	entries     *raft.MemoryStorage
	applied     position
	lastCommit  keys.Timestamp
	uncompacted int
	// logFrom is the first log segment that the active buffer depends on, or zero.
	logFrom wal.Segment
	frozen  *frozen
	// nextCleanup is the horizon at which the file has old versions to drop, or zero.
	nextCleanup keys.Timestamp
}

// position is a place in a Raft log.
type position struct {
	Index uint64 `json:"index"`
	Term  uint64 `json:"term"`
}

// Descriptor returns what the shard holds.
func (r *Replica) Descriptor() Descriptor { return r.descriptor }

// Outbox returns the writes that the shard owes to others.
func (r *Replica) Outbox() *Outbox { return &r.outbox }

// Get returns what a key holds at a timestamp, with its value appended to dst.
func (r *Replica) Get(ctx context.Context, dst, key []byte, at keys.Timestamp) (buffer.Version, error) {
	if !r.descriptor.Rows.Contains(key) {
		return buffer.Version{}, ErrWrongShard
	}
	if b := r.markBefore(at); b != nil && b.writesKey(key) {
		if err := b.await(ctx); err != nil {
			return buffer.Version{}, err
		}
	}
	v, err := r.store.Get(dst, key, at)
	return v, r.afterRead(at, err)
}

// Scan fills a chunk from the start of a span, or with reverse from its end, looking at up to limit keys.
func (r *Replica) Scan(ctx context.Context, c *store.Chunk, span keys.Span, reverse bool, at keys.Timestamp, limit int) error {
	if b := r.markBefore(at); b != nil && b.writesIn(span) {
		if err := b.await(ctx); err != nil {
			return err
		}
	}
	err := r.store.Scan(c, span, reverse, at, limit)
	if c.Skipped > 0 {
		r.notePassedOver(c.Skipped)
	}
	return r.afterRead(at, err)
}

// afterRead checks the horizon after a read, not before, since a flush may have overtaken it.
func (r *Replica) afterRead(at keys.Timestamp, err error) error {
	if errors.Is(err, store.ErrDamaged) {
		r.fail(err)
	}
	if err := r.Err(); err != nil {
		return err
	}
	if uint64(at) < r.horizon.Load() {
		return ErrBelowHorizon
	}
	return err
}

// Err says why the replica is out of service, if it is.
func (r *Replica) Err() error {
	if failure := r.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// fail takes the replica out of service, after a fault that is its own and not the request's.
func (r *Replica) fail(cause error) {
	err := fmt.Errorf("shard %d is out of service: %w", r.descriptor.ID, cause)
	if r.failure.CompareAndSwap(nil, &err) {
		r.host.budget.broken.Store(&err)
		r.host.logger.Error("shard is out of service", "shard", r.descriptor.ID, "error", cause)
	}
}

// Estimate returns about how many keys have a prefix.
func (r *Replica) Estimate(prefix keys.Prefix) (uint64, error) { return r.store.Estimate(prefix) }

// Prefixes returns the prefixes that hold data.
func (r *Replica) Prefixes() ([]keys.Prefix, error) { return r.store.Prefixes() }

// Lock locks a key until Unlock, and reports whether that meant waiting.
func (r *Replica) Lock(ctx context.Context, owner locks.Owner, key []byte, mode locks.Mode, patience time.Duration) (bool, error) {
	return r.locks.Acquire(ctx, owner, key, mode, patience)
}

// Unlock gives up all the locks that a transaction holds here.
func (r *Replica) Unlock(owner locks.Owner) { r.locks.Release(owner) }
