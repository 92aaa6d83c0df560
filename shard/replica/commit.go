package replica

import (
	"bytes"
	"context"
	"encoding/binary"
	"sync/atomic"

	"cellar/shard/keys"
	"cellar/shard/ops"
)

// batch is the commits that share one log entry, one timestamp and one fsync.
//
// The simple way gives each commit its own entry, and makes the disk the limit. Here commits join
// the open batch while the one before is being synced. They can share a timestamp because each
// holds the locks of what it writes until the batch has been applied.
//
// A snapshot must see every commit at or below its timestamp, also one that is still on its way to
// disk. So a batch is published as the replica's mark first, and takes its timestamp second: a
// reader that finds no mark knows that any commit to come is above its snapshot, and one that finds
// a mark waits, but only if it reads what the batch writes. Putting marks in the write buffer was
// rejected: it makes every read pay, and leaves something to undo when a leader is deposed.
type batch struct {
	// entry is a header and then the commits' ops.
	entry []byte
	// at is zero until the batch has its timestamp.
	at atomic.Uint64
	// spaces stands in for the keys of a batch too large to search on every read.
	spaces map[keys.Space]bool

	done chan struct{}
	err  error
}

// header starts a log entry, as three little-endian u64.
type header struct {
	at, horizon keys.Timestamp
	// shipped is the timestamp up to which the outbox has been delivered.
	shipped keys.Timestamp
}

const (
	headerLen = 24
	// maxSearchedBytes is the largest batch whose keys readers compare with their own.
	maxSearchedBytes = 32 << 10
	// maxSharedBytes is the largest batch of several commits. It keeps large ones from passing the
	// memory budget all at once.
	maxSharedBytes = 16 << 20
)

func (h header) put(entry []byte) {
	binary.LittleEndian.PutUint64(entry, uint64(h.at))
	binary.LittleEndian.PutUint64(entry[8:], uint64(h.horizon))
	binary.LittleEndian.PutUint64(entry[16:], uint64(h.shipped))
}

func parseHeader(entry []byte) header {
	field := func(at int) keys.Timestamp { return keys.Timestamp(binary.LittleEndian.Uint64(entry[at:])) }
	return header{at: field(0), horizon: field(8), shipped: field(16)}
}

// Commit makes encoded ops durable and visible, all or none, and returns their timestamp. It waits
// for room in the memory budget unless urgent; past that point it cannot be cancelled.
func (r *Replica) Commit(ctx context.Context, writes []byte, urgent bool) (keys.Timestamp, error) {
	if err := r.validate(writes); err != nil {
		return 0, err
	}
	if !urgent {
		if err := r.host.budget.admit(ctx, len(writes)); err != nil {
			return 0, err
		}
	}
	r.mu.Lock()
	for r.open != nil && len(r.open.entry)+len(writes) > maxSharedBytes {
		full := r.open
		r.mu.Unlock()
		<-full.done
		r.mu.Lock()
	}
	b := r.open
	first := b == nil
	if first {
		b = &batch{entry: make([]byte, headerLen, headerLen+max(len(writes), r.batchBytes)), done: make(chan struct{})}
		r.open = b
	}
	b.entry = append(b.entry, writes...)
	r.mu.Unlock()
	r.host.schedule(r, first, urgent)
	<-b.done
	return keys.Timestamp(b.at.Load()), b.err
}

// validate refuses what could not be applied, so that it never enters the log.
func (r *Replica) validate(writes []byte) error {
	if err := r.Err(); err != nil {
		return err
	}
	reader := ops.Read(writes)
	for reader.Next() {
		op := &reader.Op
		home := op.Key
		if op.Origin != nil {
			home = op.Origin
		}
		switch {
		case op.Drop:
		case len(op.Key) == keys.PrefixLen || len(op.Key) > keys.MaxLen || len(home) < keys.PrefixLen:
			return ops.ErrMalformed
		case !r.descriptor.Rows.Contains(home):
			return ErrWrongShard
		case op.At != 0 && uint64(op.At) <= r.horizon.Load():
			return ErrBelowHorizon
		}
	}
	return reader.Err()
}

// seal closes the open batch to new commits.
func (r *Replica) seal() *batch {
	r.mu.Lock()
	defer r.mu.Unlock()
	b := r.open
	r.open, r.batchBytes = nil, min(len(b.entry)+len(b.entry)/4, maxSearchedBytes)
	return b
}

// propose marks a batch's keys, takes its timestamp and hands it to Raft.
func (r *Replica) propose(b *batch) error {
	if len(b.entry) > maxSearchedBytes {
		b.spaces = map[keys.Space]bool{}
		for reader := ops.Read(b.entry[headerLen:]); reader.Next(); {
			b.spaces[keys.SpaceOf(reader.Op.Key)] = true
		}
	}
	r.proposed.Store(b)
	at := r.host.oracle.Commit()
	b.at.Store(uint64(at))
	header{at: at, horizon: r.host.horizon, shipped: r.outbox.shippedThrough()}.put(b.entry)
	return r.raft.Propose(b.entry)
}

// finish answers a batch's commits, and those who read behind it.
func (r *Replica) finish(b *batch, err error) {
	b.err = err
	r.proposed.Store(nil)
	close(b.done)
}

// markBefore returns the batch in flight, if a read at a timestamp might have to see it. A read of
// the latest commit holds the row's lock, so nothing in flight concerns it.
func (r *Replica) markBefore(at keys.Timestamp) *batch {
	if b := r.proposed.Load(); b != nil && at != keys.Latest && b.at.Load() <= uint64(at) {
		return b
	}
	return nil
}

func (b *batch) await(ctx context.Context) error {
	select {
	case <-b.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (b *batch) writes(space keys.Space, matches func(key []byte) bool) bool {
	if b.spaces != nil {
		return b.spaces[space]
	}
	for reader := ops.Read(b.entry[headerLen:]); reader.Next(); {
		if key := reader.Op.Key; keys.SpaceOf(key) == space && matches(key) {
			return true
		}
	}
	return false
}

func (b *batch) writesKey(key []byte) bool {
	return b.writes(keys.SpaceOf(key), func(written []byte) bool { return bytes.Equal(written, key) })
}

func (b *batch) writesIn(span keys.Span) bool {
	return b.writes(span.Space, func(key []byte) bool {
		return keys.PrefixOf(key) == span.Prefix() && span.Contains(key[keys.PrefixLen:])
	})
}
