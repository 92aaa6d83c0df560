package engine

import (
	"bytes"
	"context"

	"cellar/catalog"
	"cellar/indexes"
	"cellar/shard"
)

// Cursor reads the rows of a Scan. It holds nothing but memory, so it needs no closing.
// It must not be used after its statement.
type Cursor struct {
	txn        *Txn
	descriptor *catalog.Table
	scan       Scan

	// table is nil until the first call of Next.
	table *table
	// index is nil for the row key.
	index *indexes.Index
	keys  keyScan
	rows  rowReader
	// verify is set if an index entry may be out of date, and so must be compared with its row.
	verify bool
	rowKey []byte
	entry  indexes.Entry

	locking lockingState
}

// Scan returns a cursor, which does nothing until its first Next. It borrows the scan's slices.
func (t *Txn) Scan(descriptor *catalog.Table, scan Scan) *Cursor {
	c := new(Cursor)
	c.Reset(t, descriptor, scan)
	return c
}

// Reset makes the cursor a new one, and keeps its memory.
func (c *Cursor) Reset(t *Txn, descriptor *catalog.Table, scan Scan) {
	c.txn, c.descriptor, c.scan, c.table = t, descriptor, scan, nil
}

// Next returns the next row, or nil at the end. The row is valid until the next call.
func (c *Cursor) Next(ctx context.Context) (Row, error) {
	if c.table == nil {
		if err := c.start(ctx); err != nil {
			return nil, err
		}
	}
	next := c.nextPlain
	if c.scan.Lock != NoLock {
		next = c.nextLocked
	}
	if found, err := next(ctx); !found || err != nil {
		return nil, err
	}
	return c.rows.row, nil
}

// Generation returns a number that changes with every write to the current row and never repeats.
// The Scan must have asked for it.
func (c *Cursor) Generation() uint64 { return uint64(c.rows.written) }

func (c *Cursor) start(ctx context.Context) error {
	t, scan := c.txn, &c.scan
	resolved, err := t.use(ctx, c.descriptor)
	if err != nil {
		return err
	}
	w := walk{
		txn: t.cells, view: shard.View{Writes: t.statement},
		unordered: scan.Unordered, reverse: scan.Reverse, expected: scan.Limit,
	}
	if scan.OwnWrites == UpToNow {
		w.view.Writes = t.cells.Writes()
	}
	readableFrom := resolved.ReadableFrom
	if c.index = nil; scan.Index == nil {
		c.keys.intervals.encode(scan.Ranges, resolved.shape, resolved.Partitioning)
		w.space, w.slots, w.gets = resolved.Space, resolved.Partitioning.Slots, true
	} else if c.index = resolved.index(scan.Index); c.index != nil {
		c.keys.intervals.encode(scan.Ranges, c.index.Shape, catalog.Partitioning{})
		w.space, readableFrom = c.index.Space, max(readableFrom, c.index.ReadableFrom)
	} else {
		return ErrSchemaChanged
	}

	locking := scan.Lock != NoLock
	eventual := t.Settings.EventualIndexes && !locking && !scan.Exact
	c.verify = c.index != nil && (locking || eventual || w.view.Writes > 0)
	c.rows.prepare(t, resolved, scan, locking || w.view.Writes > 0, c.index, c.verify)
	if c.index == nil {
		w.bucket = c.rows.leader()
	}
	switch {
	case !locking:
		if t.TakeSnapshot(); t.snapshot < readableFrom {
			return ErrSnapshotTooOld
		}
		w.view.At = t.snapshot
	case c.index != nil || !c.onlyWholeKeys():
		// Rows are found as of now, and this does not become the transaction's snapshot.
		w.view.At = t.cells.Snapshot()
	}
	if c.index != nil && !eventual {
		if err := c.index.Await(ctx, t.engine.node, w.view.At); err != nil {
			return err
		}
	}
	c.keys.start(w)
	c.locking.reset()
	c.table = resolved
	return nil
}

func (c *Cursor) onlyWholeKeys() bool {
	for i := range c.keys.intervals.list {
		if !c.keys.intervals.list[i].whole {
			return false
		}
	}
	return true
}

func (c *Cursor) nextPlain(ctx context.Context) (bool, error) {
	for {
		found, err := c.keys.next(ctx)
		if !found || err != nil {
			return false, err
		}
		switch k := &c.keys; {
		case c.index != nil:
			c.rowKey = indexes.AppendRowKey(c.rowKey[:0], k.key, k.value)
			found, err = c.rows.fetch(ctx, c.rowKey, k.view)
			found = found && (!c.verify || bytes.Equal(c.currentEntry(), k.key))
		case k.unread:
			found, err = c.rows.fetch(ctx, k.key, k.view)
		default:
			found, err = c.rows.read(ctx, k.key, k.value, k.own, k.view)
		}
		if found || err != nil {
			return found, err
		}
	}
}
