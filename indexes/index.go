// Package indexes derives a row's index entries, and carries those of async indexes to their shards.
//
// An entry's key is the index's columns and then the row's key, without its slot. Its value is the
// length of that last part, and the slot. A unique index has the same entries; it is unique because
// whoever adds or removes one first locks the key's leading part.
//
// Everything here is safe for concurrent use.
package indexes

import (
	"context"
	"encoding/binary"

	"cellar/catalog"
	"cellar/shard"
	"cellar/shard/keys"
	"cellar/shard/ops"
)

// Index is an index descriptor resolved against its table.
type Index struct {
	*catalog.Index
	Shape catalog.KeyShape
	rows  keys.Space
	// slotLen is the length of the slot that starts each row key.
	slotLen int
}

// New resolves an index of a table whose row keys start with slotLen bytes of slot.
func New(t *catalog.Table, descriptor *catalog.Index, slotLen int) *Index {
	return &Index{Index: descriptor, Shape: t.IndexShape(descriptor), rows: t.Space, slotLen: slotLen}
}

// Entry is a row's entry in one index. Derive reuses its memory.
type Entry struct {
	// Key has its prefix.
	Key, Value []byte
	columnsEnd int
}

// Derive sets an entry to that of a row.
func (x *Index) Derive(e *Entry, row [][]byte, rowKey []byte) {
	e.Key = x.Shape.Append(keys.AppendPrefix(e.Key[:0], x.Space, 0), row)
	e.columnsEnd = len(e.Key)
	e.Key = append(e.Key, rowKey[x.slotLen:]...)
	e.Value = append(binary.AppendUvarint(e.Value[:0], uint64(len(e.Key)-e.columnsEnd)), rowKey[:x.slotLen]...)
}

// Columns returns the start of the key, which rows with equal values share.
func (e *Entry) Columns() []byte { return e.Key[:e.columnsEnd] }

// AppendRowKey appends the key of the row that an entry stands for.
func AppendRowKey(dst, key, value []byte) []byte {
	length, n := binary.Uvarint(value)
	return append(append(dst, value[n:]...), key[len(key)-int(length):]...)
}

// Change returns the write that adds or removes an entry when the row at anchor changes.
// That of an async index is deferred, so that the commit stays in the row's shard.
func (x *Index) Change(e *Entry, remove bool, anchor []byte) ops.Op {
	op := ops.Op{Key: e.Key, Value: e.Value, Delete: remove}
	if x.Kind == catalog.GlobalAsync {
		op.Origin = anchor
	}
	return op
}

// Holder returns the key of the row that has an entry's values in a unique index, or nil.
// The caller has locked the entry's Columns.
func (x *Index) Holder(ctx context.Context, txn *shard.Txn, it *shard.Iterator, e *Entry) ([]byte, error) {
	columns := e.Columns()[keys.PrefixLen:]
	span := keys.Span{Space: x.Space, Start: columns, End: keys.PrefixEnd(columns)}
	txn.Scan(it, span, false, shard.View{At: keys.Latest, Writes: txn.Writes()}, 1)
	if found, err := it.Next(ctx); !found {
		return nil, err
	}
	return AppendRowKey(nil, it.Key, it.Value), nil
}

// Await returns once the index holds every change to its table up to a timestamp.
func (x *Index) Await(ctx context.Context, node *shard.Node, at keys.Timestamp) error {
	if x.Kind != catalog.GlobalAsync {
		return nil
	}
	return node.AwaitDelivery(ctx, x.rows, x.Space, at)
}
