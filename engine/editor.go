package engine

import (
	"context"
	"slices"

	"cellar/engine/record"
	"cellar/indexes"
	"cellar/shard"
	"cellar/shard/keys"
	"cellar/shard/ops"
)

// editor changes one locked row. Every way of writing goes through it: open the row, edit cells,
// save. Packed records are read when first needed and written once, by save.
type editor struct {
	txn   *Txn
	table *table
	// key is the row's, and storedKey the one that it had when it was opened.
	key, storedKey []byte
	// existed tells whether the row was there, and stamp is the time of this write.
	existed bool
	stamp   keys.Timestamp
	// overtaken is set if the row has changed since the transaction's snapshot.
	overtaken bool
	// changed is set once a user's edit has been made, and reindex once one may concern an index.
	changed, reindex bool

	packs []openPack
	// cells holds the newest version of each loaded column, and before its value when it was loaded.
	cells  []record.Cell
	before Row

	after            Row
	cell             versions
	old, entry       indexes.Entry
	scratch, encoded []byte
	// large is set once the buffers are too big to keep.
	large bool
}

type openPack struct {
	record.Header
	loaded, found, dirty bool
	// strays is set if the record has cells of dropped columns.
	strays bool
	bytes  []byte
}

func (e *editor) reset(of *table, rowKey []byte) {
	e.table, e.key, e.storedKey = of, append(e.key[:0], rowKey...), append(e.storedKey[:0], rowKey...)
	e.existed, e.stamp, e.overtaken, e.changed, e.reindex = false, 0, false, false, false
	e.packs = slices.Grow(e.packs[:0], len(of.packs))[:len(of.packs)]
	for i := range e.packs {
		e.packs[i] = openPack{bytes: e.packs[i].bytes}
	}
	e.cells, e.before = zeroed(e.cells, len(of.Columns)), zeroed(e.before, len(of.Columns))
}

func zeroed[S ~[]E, E any](s S, n int) S { return append(s[:0], make(S, n)...) }

// openRow locks the row that has the key cells of row.
func (e *editor) openRow(ctx context.Context, of *table, row Row) (err error) {
	if e.encoded, err = of.encodeRowKey(e.encoded, row); err != nil {
		return err
	}
	return e.open(ctx, of, e.encoded)
}

// open locks a row, present or not, and reads its anchor. A row that has expired is removed first.
func (e *editor) open(ctx context.Context, of *table, rowKey []byte) (err error) {
	e.reset(of, rowKey)
	t, anchor := e.txn, e.bucketKey(anchorBucket)
	var stored shard.Value
	if last := &t.lastLocked; last.writes == t.cells.Writes() && slices.Equal(last.key, anchor) {
		stored = last.value
		stored.Bytes = append(e.packs[0].bytes[:0], stored.Bytes...)
	} else if _, err = t.lock(ctx, of, anchor, Exclusive, t.Settings.LockWait); err == nil {
		stored, err = t.cells.Get(ctx, e.packs[0].bytes[:0], anchor, t.latest())
	}
	if err != nil {
		return err
	}
	e.existed, e.overtaken = stored.Found, t.snapshot != 0 && stored.At > t.snapshot
	e.decode(0, stored)
	if expired, err := e.expired(ctx, t.latest()); !expired || err != nil {
		return err
	}
	if err := e.delete(ctx); err != nil {
		return err
	}
	e.reset(of, e.key)
	return nil
}

func (e *editor) expired(ctx context.Context, view shard.View) (bool, error) {
	if !e.existed || !e.table.rowsExpire() {
		return false, nil
	}
	var at []byte
	if position := e.table.expiryColumn; position >= 0 {
		if f := e.table.places[position].family; f != nil {
			if err := e.loadAt(ctx, f.pack, view); err != nil {
				return false, err
			}
		}
		at = e.before[position]
	}
	deadline, expires := e.table.rowDeadline(e.packs[0].Written, at)
	return expires && deadline <= e.txn.clock(), nil
}

// bucketKey returns the row's key in a bucket. It is valid until the next call.
func (e *editor) bucketKey(bucket keys.Family) []byte {
	e.scratch = e.table.appendKey(e.scratch[:0], bucket, e.key)
	return e.scratch
}

func (e *editor) load(ctx context.Context, pack int) error {
	return e.loadAt(ctx, pack, e.txn.latest())
}

func (e *editor) loadAt(ctx context.Context, pack int, view shard.View) error {
	if e.packs[pack].loaded || !e.existed {
		return nil
	}
	stored, err := e.txn.cells.Get(ctx, e.packs[pack].bytes[:0], e.bucketKey(e.table.packs[pack].bucket), view)
	if err == nil {
		e.decode(pack, stored)
	}
	return err
}

func (e *editor) loadAll(ctx context.Context, view shard.View) error {
	for pack := range e.packs {
		if err := e.loadAt(ctx, pack, view); err != nil {
			return err
		}
	}
	return nil
}

func (e *editor) decode(pack int, stored shard.Value) {
	p := &e.packs[pack]
	p.loaded, p.found, p.bytes = true, stored.Found, stored.Bytes
	if e.large = e.large || len(p.bytes) > keptBytes; !p.found {
		return
	}
	var cells record.Reader
	for cells.Reset(p.bytes); cells.Next(); {
		if position := e.table.positions[cells.ID]; position < 0 {
			p.strays = true
		} else if pack == 0 || e.table.places[position].family != nil {
			e.cells[position], e.before[position] = cells.Cell, cells.Cell.Value
		}
	}
	p.Header = cells.Header
}

// now returns the time of this write, as a version.
func (e *editor) now() int64 {
	if e.stamp == 0 {
		e.stamp = e.txn.engine.node.Stamp()
	}
	return record.Micros(e.stamp)
}

// setKey gives the row the key cells of another, which every packed record holds.
func (e *editor) setKey(ctx context.Context, row Row) error {
	if err := e.loadAll(ctx, e.txn.latest()); err != nil {
		return err
	}
	for _, part := range e.table.shape.Parts {
		e.cells[part.Position] = record.Cell{Present: true, Value: row[part.Position]}
	}
	for i := range e.packs {
		e.packs[i].dirty = true
	}
	e.changed, e.reindex = true, true
	return nil
}

// edit returns a cell's versions, tidied. They are the editor's own, so one cell is edited at a time.
func (e *editor) edit(ctx context.Context, a address) (*versions, error) {
	f, v := e.table.places[a.position].family, &e.cell
	v.txn, v.retention, v.touched, v.newest = e.txn, f.retention, false, record.Cell{}
	v.history = e.table.historyOf(v.history.prefix, e.key, a)
	if f.Dynamic {
		stored, err := e.txn.cells.Get(ctx, nil, append(e.bucketKey(f.Bucket), a.qualifier...), e.txn.latest())
		if err != nil {
			return nil, err
		}
		if stored.Found {
			v.newest = record.Lone(stored.Bytes)
		}
	} else {
		if err := e.load(ctx, f.pack); err != nil {
			return nil, err
		}
		v.newest = e.cells[a.position]
	}
	return v, v.tidy(ctx)
}

// keep takes in what has been done to the versions that edit returned.
func (e *editor) keep(a address, v *versions) error {
	place := e.table.places[a.position]
	switch {
	case !v.touched:
	case place.family.Dynamic:
		e.encoded = record.AppendLone(e.encoded[:0], &v.newest)
		e.large = e.large || len(e.encoded) > keptBytes
		return e.txn.write(ops.Op{Key: append(e.bucketKey(place.family.Bucket), a.qualifier...), Value: e.encoded, Delete: !v.newest.Present})
	default:
		e.cells[a.position], e.packs[place.family.pack].dirty = v.newest, true
		e.reindex = e.reindex || place.indexed
	}
	return nil
}

// save writes the packed records and the index entries. Only a user's edit counts as a write of the row.
func (e *editor) save(ctx context.Context) error {
	if e.changed {
		e.now()
		e.packs[0].dirty = true
		if err := e.updateEntries(ctx, true); err != nil {
			return err
		}
	}
	for i := range e.packs {
		if e.packs[i].dirty {
			if err := e.savePack(i); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *editor) savePack(i int) error {
	p, layout := &e.packs[i], e.table.packs[i]
	if e.changed {
		p.Written = e.stamp
	}
	if !p.found {
		p.Base = record.Micros(p.Written)
	}
	e.encoded = record.AppendHeader(e.encoded[:0], p.Header)
	for _, part := range e.table.shape.Parts {
		key := record.Cell{Value: e.cells[part.Position].Value, Version: p.Base}
		e.encoded = record.AppendCell(e.encoded, e.table.Columns[part.Position].ID, p.Base, &key)
	}
	bare := len(e.encoded)
	if layout.family != nil {
		for _, position := range layout.family.columns {
			if c := &e.cells[position]; c.Present {
				e.encoded = record.AppendCell(e.encoded, e.table.Columns[position].ID, p.Base, c)
			}
		}
	}
	e.large = e.large || len(e.encoded) > keptBytes
	needless := i > 0 && layout.family.Sparse && len(e.encoded) == bare
	if needless && !p.found {
		return nil
	}
	return e.txn.write(ops.Op{Key: e.bucketKey(layout.bucket), Value: e.encoded, Delete: needless})
}

// delete removes the row with every version of its cells.
func (e *editor) delete(ctx context.Context) error {
	if err := e.vacate(ctx, nil); err != nil {
		return err
	}
	return e.updateEntries(ctx, false)
}

// move gives the row a key that is locked and free. Its history goes along.
func (e *editor) move(ctx context.Context, rowKey []byte) error {
	err := e.vacate(ctx, rowKey)
	e.key = append(e.key[:0], rowKey...)
	return err
}

// vacate deletes all that the row has under its key. With another key, it first copies there what
// is not in a packed record.
func (e *editor) vacate(ctx context.Context, to []byte) error {
	if err := e.loadAll(ctx, e.txn.latest()); err != nil {
		return err
	}
	for i := range e.packs {
		if e.packs[i].found {
			if err := e.txn.write(ops.Op{Key: e.bucketKey(e.table.packs[i].bucket), Delete: true}); err != nil {
				return err
			}
		}
	}
	for _, f := range e.table.families {
		var err error
		if f.Dynamic {
			err = e.vacateBucket(ctx, f.Bucket, to)
		}
		if err == nil && (f.Dynamic || slices.ContainsFunc(f.columns, func(i int) bool { return e.cells[i].Older.Count > 0 })) {
			err = e.vacateBucket(ctx, f.history(), to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *editor) vacateBucket(ctx context.Context, bucket keys.Family, to []byte) error {
	it := &e.cell.scan
	for e.txn.cells.Scan(it, e.table.rowSpan(bucket, e.key), false, e.txn.latest(), 0); ; {
		found, err := it.Next(ctx)
		if found && to != nil {
			e.scratch = append(e.table.appendKey(e.scratch[:0], bucket, to), it.Key[len(e.key):]...)
			err = e.txn.write(ops.Op{Key: e.scratch, Value: it.Value})
		}
		if found && err == nil {
			e.scratch = e.table.appendKey(e.scratch[:0], bucket, it.Key)
			err = e.txn.write(ops.Op{Key: e.scratch, Delete: true})
		}
		if !found || err != nil {
			return err
		}
	}
}

// keyCells returns a copy of the row's key cells.
func (e *editor) keyCells() Row {
	row := make(Row, len(e.cells))
	for _, part := range e.table.shape.Parts {
		row[part.Position] = slices.Clone(e.cells[part.Position].Value)
	}
	return row
}
