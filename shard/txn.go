package shard

import (
	"context"
	"errors"
	"slices"
	"time"

	"cellar/shard/keys"
	"cellar/shard/locks"
	"cellar/shard/ops"
	"cellar/shard/oracle"
)

// ErrManyShards refuses a commit whose rows are not all in one shard.
var ErrManyShards = errors.New("a transaction cannot write to several shards")

// Txn is a transaction: a snapshot, locks, and writes that nobody else sees before Commit.
// It does not lock for the caller, who must hold a lock that covers each key written.
// After Commit or Rollback it is a new transaction.
type Txn struct {
	node   *Node
	owner  locks.Owner
	pin    oracle.Pin
	locked []Shard
	writes writeSet
}

// View chooses what a read sees: the commits up to a timestamp, under the transaction's first writes.
type View struct {
	At     keys.Timestamp
	Writes int
}

// Value is the answer to Get.
type Value struct {
	// Bytes is the caller's dst with the value appended.
	Bytes []byte
	Found bool
	// Own is set when the answer is a write of this transaction; otherwise At is its commit.
	Own bool
	At  keys.Timestamp
}

// Begin returns a transaction. It holds nothing until it is used.
func (n *Node) Begin() *Txn { return &Txn{node: n, owner: locks.Owner(n.owners.Add(1))} }

// Snapshot returns a timestamp that sees every commit so far. It can be read at until the
// transaction ends or ReleaseSnapshots is called.
func (t *Txn) Snapshot() keys.Timestamp { return t.node.oracle.Now(&t.pin) }

// ReleaseSnapshots lets the versions go that only this transaction's snapshots could see.
func (t *Txn) ReleaseSnapshots() { t.node.oracle.Unpin(&t.pin) }

// Get reads one key, and appends its value to dst.
func (t *Txn) Get(ctx context.Context, dst, key []byte, view View) (Value, error) {
	if op, ok := t.writes.get(key, view.Writes); ok {
		return Value{Bytes: append(dst, op.Value...), Found: !op.Delete, Own: true}, nil
	}
	v, err := t.node.routeOf(key).shard.Get(ctx, dst, key, view.At)
	return Value{Bytes: v.Value, Found: !v.Deleted, At: v.At}, err
}

// Lock locks a key, present or not, until the transaction ends, and reports whether that meant waiting.
func (t *Txn) Lock(ctx context.Context, key []byte, mode locks.Mode, patience time.Duration) (waited bool, err error) {
	shard := t.node.routeOf(key).shard
	if !slices.Contains(t.locked, shard) {
		t.locked = append(t.locked, shard)
	}
	return shard.Lock(ctx, t.owner, key, mode, patience)
}

// Write adds a put or a delete. It copies the op's bytes.
func (t *Txn) Write(op ops.Op) { t.writes.add(op) }

// Writes returns how many writes have been made, for a View or for RollbackTo.
func (t *Txn) Writes() int { return len(t.writes.writes) }

// Size returns the bytes that Commit would log.
func (t *Txn) Size() int { return len(t.writes.encoded) }

// RollbackTo takes back all but the first writes. Locks stay. An iterator whose view holds later
// writes must not be used again.
func (t *Txn) RollbackTo(writes int) { t.writes.truncate(writes) }

// Commit applies the writes and ends the transaction, also when it fails.
func (t *Txn) Commit(ctx context.Context) error {
	defer t.Rollback()
	return t.Publish(ctx, false)
}

// Publish commits the writes so far, but keeps the locks and snapshots. Urgent writes are not slowed
// by a full memory budget.
func (t *Txn) Publish(ctx context.Context, urgent bool) error {
	if t.Writes() == 0 {
		return nil
	}
	defer t.writes.truncate(0)
	first := t.writes.op(0)
	if first.Origin != nil {
		first.Key = first.Origin
	}
	_, err := t.node.routeOf(first.Key).shard.Commit(ctx, t.writes.encoded, urgent)
	if errors.Is(err, ErrWrongShard) {
		return ErrManyShards
	}
	return err
}

// Rollback ends the transaction and leaves nothing behind.
func (t *Txn) Rollback() {
	t.writes.truncate(0)
	t.ReleaseSnapshots()
	// Last taken, first released: a lock on a whole table must outlast those on its rows.
	for _, shard := range slices.Backward(t.locked) {
		shard.Unlock(t.owner)
	}
	t.locked = t.locked[:0]
}
