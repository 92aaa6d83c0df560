package replica

import (
	"fmt"

	"go.etcd.io/raft/v3/raftpb"

	"cellar/shard/buffer"
	"cellar/shard/keys"
	"cellar/shard/ops"
)

// compactAbove is how many bytes of applied entries Raft may keep in memory.
const compactAbove = 256 << 10

// apply is the state machine. Its outcome depends on the entry and the replicated state alone,
// so that every replica, and every replay, comes to the same contents.
func (r *Replica) apply(entry *raftpb.Entry) error {
	r.applied = position{Index: entry.GetIndex(), Term: entry.GetTerm()}
	if len(entry.Data) == 0 {
		return nil // A new leader's first entry.
	}
	if entry.GetType() != raftpb.EntryNormal || len(entry.Data) < headerLen {
		return fmt.Errorf("log entry %d: %w", entry.GetIndex(), ops.ErrMalformed)
	}
	h := parseHeader(entry.Data)
	before, _ := r.store.Buffered()
	horizon := max(h.horizon, keys.Timestamp(r.horizon.Load()))
	var owed []byte
	reader := ops.Read(entry.Data[headerLen:])
	for reader.Next() {
		switch op := &reader.Op; {
		case op.Drop:
			r.store.Drop(keys.PrefixOf(op.Key))
		case op.Origin != nil && !r.descriptor.Rows.Contains(op.Key):
			owed = ops.Append(owed, *op)
		case op.At == 0:
			r.store.Put(op.Key, buffer.Version{Value: op.Value, Deleted: op.Delete, At: h.at})
		case op.At > horizon:
			r.store.Put(op.Key, buffer.Version{Value: op.Value, Deleted: op.Delete, At: op.At, Late: true})
		default:
			// The horizon trails every outbox, so this is a late copy of a write already applied.
		}
	}
	if err := reader.Err(); err != nil {
		return fmt.Errorf("log entry %d: %w", entry.GetIndex(), err)
	}
	r.horizon.Store(uint64(horizon))
	r.lastCommit = h.at
	if len(entry.Data) > headerLen {
		r.lastWrite.Store(uint64(h.at))
	}
	outboxGrowth := r.outbox.apply(h.shipped, Owed{At: h.at, Writes: owed})
	after, _ := r.store.Buffered()
	r.host.budget.add(after - before + outboxGrowth)
	if after >= r.host.flushAbove {
		r.host.wakeFlusher()
	}
	r.uncompacted += len(entry.Data)
	return nil
}
