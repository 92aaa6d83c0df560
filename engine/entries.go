package engine

import (
	"bytes"
	"context"

	"cellar/indexes"
	"cellar/shard"
)

// updateEntries brings the indexes from the row as it was opened to the row as it is, if it remains.
//
// An overtaken row gets all its entries again, changed or not. The transaction's reads see the
// row as it writes it, but an index as of the snapshot, which lacks the entries made since.
func (e *editor) updateEntries(ctx context.Context, remains bool) error {
	if len(e.table.indexes) == 0 || remains && !e.reindex && !e.overtaken {
		return nil
	}
	for i, pack := range e.table.packs {
		if pack.indexed {
			if err := e.load(ctx, i); err != nil {
				return err
			}
		}
	}
	e.after = e.after[:0]
	for i := range e.cells {
		e.after = append(e.after, e.cells[i].Value)
	}
	for _, x := range e.table.indexes {
		if err := e.updateEntry(ctx, x, remains); err != nil {
			return err
		}
	}
	return nil
}

func (e *editor) updateEntry(ctx context.Context, x *indexes.Index, remains bool) error {
	if e.existed {
		x.Derive(&e.old, e.before, e.storedKey)
	}
	if remains {
		x.Derive(&e.entry, e.after, e.key)
	}
	same := e.existed && remains && bytes.Equal(e.old.Key, e.entry.Key)
	if e.existed && !same {
		if x.Unique && !x.Shape.HasNull(e.before) {
			if _, err := e.txn.lock(ctx, e.table, e.old.Columns(), Exclusive, e.txn.Settings.LockWait); err != nil {
				return err
			}
		}
		e.scratch = e.table.appendKey(e.scratch[:0], anchorBucket, e.storedKey)
		if err := e.txn.write(x.Change(&e.old, true, e.scratch)); err != nil {
			return err
		}
	}
	if !remains || same && !e.overtaken {
		return nil
	}
	if !same {
		if err := e.txn.claim(ctx, e.table, x, &e.entry, e.after, &e.cell.scan); err != nil {
			return err
		}
	}
	return e.txn.write(x.Change(&e.entry, false, e.bucketKey(anchorBucket)))
}

// claim sees to it that a row may have a new entry: if the index is unique, that no other row has
// its values or can take them. An expired row gives them up.
func (t *Txn) claim(ctx context.Context, of *table, x *indexes.Index, entry *indexes.Entry, row Row, it *shard.Iterator) error {
	if err := checkKeyLength(entry.Key); err != nil || !x.Unique || x.Shape.HasNull(row) {
		return err
	}
	if _, err := t.lock(ctx, of, entry.Columns(), Exclusive, t.Settings.LockWait); err != nil {
		return err
	}
	holderKey, err := x.Holder(ctx, t.cells, it, entry)
	if holderKey == nil {
		return err
	}
	holder := editor{txn: t}
	if of.rowsExpire() {
		err = holder.open(ctx, of, holderKey)
	} else {
		// The lock on its values keeps the holder's key, which is all that is read.
		err = holder.peek(ctx, of, holderKey, t.latest())
	}
	if !holder.existed || err != nil {
		return err
	}
	return &DuplicateError{Table: of.Name, Index: x.Name, Key: x.Shape.Text(row), Existing: holder.keyCells()}
}

// peek reads a row's anchor without locking it, or judging its expiry.
func (e *editor) peek(ctx context.Context, of *table, rowKey []byte, view shard.View) error {
	e.reset(of, rowKey)
	e.existed = true
	err := e.loadAt(ctx, 0, view)
	e.existed = e.packs[0].found
	return err
}
