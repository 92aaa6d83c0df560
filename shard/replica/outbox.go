package replica

import (
	"context"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"cellar/shard/keys"
	"cellar/shard/ops"
)

// Owed is the deferred writes of one log entry that belong to other shards. Each still names the
// row that it came from. The JSON names are file format.
type Owed struct {
	At     keys.Timestamp `json:"at"`
	Writes []byte         `json:"writes"`
}

// Outbox is the replicated queue of what a shard owes to others, in commit order. It lives in
// memory, and reaches the file only if it is still owed at a flush.
//
// Delivery is known at once to the leader, which is enough for readers. A later log entry tells
// the replicas, and only then do the records go and the horizon move past them.
type Outbox struct {
	// pending is the number of records not yet delivered, which keeps idle reads lock-free.
	pending atomic.Int64

	mu      sync.Mutex
	records []Owed
	shipped keys.Timestamp
	// newest is the last timestamp at which each space is owed something.
	newest map[keys.Space]keys.Timestamp
	// changed is closed at the next arrival or delivery. It is nil while nobody waits.
	changed chan struct{}
}

// apply adds a record and forgets those delivered, and returns the change in bytes held.
func (o *Outbox) apply(shipped keys.Timestamp, record Owed) (growth int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.shipped = max(o.shipped, shipped)
	delivered := o.after(shipped)
	for _, r := range o.records[:delivered] {
		growth -= int64(len(r.Writes))
	}
	clear(o.records[:delivered])
	if o.records = o.records[delivered:]; len(o.records) == 0 {
		o.newest = nil
	}
	if len(record.Writes) > 0 {
		if o.newest == nil {
			o.newest = map[keys.Space]keys.Timestamp{}
		}
		for reader := ops.Read(record.Writes); reader.Next(); {
			o.newest[keys.SpaceOf(reader.Op.Key)] = record.At
		}
		o.records = append(o.records, record)
	}
	o.notify()
	return growth + int64(len(record.Writes))
}

// after returns the position of the first record above a timestamp.
func (o *Outbox) after(at keys.Timestamp) int {
	return sort.Search(len(o.records), func(i int) bool { return o.records[i].At > at })
}

func (o *Outbox) notify() {
	pending := int64(len(o.records) - o.after(o.shipped))
	if o.pending.Swap(pending) != pending && o.changed != nil {
		close(o.changed)
		o.changed = nil
	}
}

// await calls ready, with the lock held, until it returns true.
func (o *Outbox) await(ctx context.Context, ready func(undelivered []Owed) bool) error {
	for {
		o.mu.Lock()
		if ready(o.records[o.after(o.shipped):]) {
			o.mu.Unlock()
			return nil
		}
		if o.changed == nil {
			o.changed = make(chan struct{})
		}
		changed := o.changed
		o.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Next waits for undelivered records, and returns the oldest: one at least, and no more than fit
// in about maxBytes.
func (o *Outbox) Next(ctx context.Context, maxBytes int) (records []Owed, err error) {
	err = o.await(ctx, func(undelivered []Owed) bool {
		for _, r := range undelivered {
			if records, maxBytes = append(records, r), maxBytes-len(r.Writes); maxBytes <= 0 {
				break
			}
		}
		return len(records) > 0
	})
	return records, err
}

// Delivered notes that the records up to a timestamp are durable in their shards.
func (o *Outbox) Delivered(through keys.Timestamp) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.shipped = max(o.shipped, through)
	o.notify()
}

// Drain waits until nothing is left to deliver.
func (o *Outbox) Drain(ctx context.Context) error {
	return o.await(ctx, func(undelivered []Owed) bool { return len(undelivered) == 0 })
}

// Backlog counts the undelivered writes to a space, and returns the timestamp of the first.
func (o *Outbox) Backlog(space keys.Space) (writes int, since keys.Timestamp) {
	o.mu.Lock()
	undelivered := slices.Clone(o.records[o.after(o.shipped):])
	o.mu.Unlock()
	for _, record := range slices.Backward(undelivered) {
		for reader := ops.Read(record.Writes); reader.Next(); {
			if keys.SpaceOf(reader.Op.Key) == space {
				writes, since = writes+1, record.At
			}
		}
	}
	return writes, since
}

func (o *Outbox) shippedThrough() keys.Timestamp {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.shipped
}

// oldest returns the timestamp of the first record, if there is one, and whether it was delivered.
func (o *Outbox) oldest() (at keys.Timestamp, delivered bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.records) == 0 {
		return 0, false
	}
	return o.records[0].At, o.records[0].At <= o.shipped
}

func (o *Outbox) contents() []Owed {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.records)
}

// AwaitDelivery returns once every write to a space that this shard committed at or below a
// timestamp is in its place.
func (r *Replica) AwaitDelivery(ctx context.Context, space keys.Space, at keys.Timestamp) error {
	elsewhere := func(key []byte) bool { return !r.descriptor.Rows.Contains(key) }
	if b := r.markBefore(at); b != nil && b.writes(space, elsewhere) {
		if err := b.await(ctx); err != nil {
			return err
		}
	}
	o := &r.outbox
	if o.pending.Load() == 0 {
		return nil
	}
	return o.await(ctx, func(undelivered []Owed) bool {
		return len(undelivered) == 0 || undelivered[0].At > min(at, o.newest[space])
	})
}
