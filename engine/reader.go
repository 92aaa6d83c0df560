package engine

import (
	"context"
	"slices"

	"cellar/engine/record"
	"cellar/indexes"
	"cellar/shard"
	"cellar/shard/keys"
)

// rowReader puts rows together from the records of the families that a scan wants.
type rowReader struct {
	txn   *Txn
	table *table
	// packs lists the packed records to read. The first says which rows there are.
	packs   []int
	dynamic []dynamicColumn

	// The rest describes the last row read.
	row     Row
	key     []byte
	view    shard.View
	written keys.Timestamp
	// leading is the first record, if it was fetched.
	leading shard.Value

	scratch []byte
	buffers [][]byte
}

// prepare chooses the records. With anchored, the anchor leads: only it tells which rows the
// transaction has written, and when a row last changed.
func (r *rowReader) prepare(t *Txn, of *table, scan *Scan, anchored bool, index *indexes.Index, withIndexed bool) {
	r.txn, r.table, r.packs, r.dynamic = t, of, r.packs[:0], r.dynamic[:0]
	r.row = slices.Grow(r.row[:0], len(of.Columns))[:len(of.Columns)]
	if anchored || scan.Generation || of.Expiry.After != 0 || len(of.families) == 1 && len(of.packs) == 1 {
		r.packs = append(r.packs, 0)
	}
	if scan.Columns == nil {
		for position := range of.Columns {
			r.want(position, scan)
		}
	}
	for _, position := range scan.Columns {
		r.want(position, scan)
	}
	if of.expiryColumn >= 0 {
		r.want(of.expiryColumn, scan)
	}
	if withIndexed {
		for _, part := range index.Shape.Parts {
			r.want(part.Position, scan)
		}
	}
	switch dense := slices.IndexFunc(r.packs, func(p int) bool { return p == 0 || !of.packs[p].family.Sparse }); {
	case dense < 0:
		r.packs = slices.Insert(r.packs, 0, 0)
	case dense > 0:
		r.packs[0], r.packs[dense] = r.packs[dense], r.packs[0]
	}
	for len(r.buffers) < len(r.packs) {
		r.buffers = append(r.buffers, nil)
	}
}

func (r *rowReader) want(position int, scan *Scan) {
	switch f := r.table.places[position].family; {
	case f == nil:
	case f.Dynamic:
		if !slices.ContainsFunc(r.dynamic, func(d dynamicColumn) bool { return d.family == f }) {
			qualifiers, partial := scan.Qualifiers[position]
			r.dynamic = append(r.dynamic, newDynamicColumn(f, qualifiers, partial))
		}
	case !slices.Contains(r.packs, f.pack):
		r.packs = append(r.packs, f.pack)
	}
}

// leader returns the bucket whose keys are the table's rows.
func (r *rowReader) leader() keys.Family { return r.table.packs[r.packs[0]].bucket }

// anchorKey returns a row's lock. It is valid until the reader is next used.
func (r *rowReader) anchorKey(rowKey []byte) []byte {
	r.scratch = r.table.appendKey(r.scratch[:0], anchorBucket, rowKey)
	return r.scratch
}

func (r *rowReader) get(ctx context.Context, i int, rowKey []byte, view shard.View) (shard.Value, error) {
	r.scratch = r.table.appendKey(r.scratch[:0], r.table.packs[r.packs[i]].bucket, rowKey)
	value, err := r.txn.cells.Get(ctx, r.buffers[i][:0], r.scratch, view)
	r.buffers[i] = value.Bytes
	return value, err
}

// fetch reads the row with a key, and reports whether it can be seen.
func (r *rowReader) fetch(ctx context.Context, rowKey []byte, view shard.View) (found bool, err error) {
	if r.leading, err = r.get(ctx, 0, rowKey, view); !r.leading.Found || err != nil {
		return false, err
	}
	return r.read(ctx, rowKey, r.leading.Bytes, r.leading.Own, view)
}

// read completes the row whose first record is given, and reports whether it can be seen.
func (r *rowReader) read(ctx context.Context, rowKey, leading []byte, own bool, view shard.View) (bool, error) {
	if own {
		// The transaction wrote over the latest commit, so all of the row is seen as of that.
		view.At = keys.Latest
	}
	r.key, r.view, r.written = rowKey, view, record.Written(leading)
	clear(r.row)
	r.decode(leading)
	for i := 1; i < len(r.packs); i++ {
		value, err := r.get(ctx, i, rowKey, view)
		if err != nil {
			return false, err
		}
		if value.Found {
			r.decode(value.Bytes)
		}
	}
	if r.table.rowsExpire() && r.expired() {
		return false, nil
	}
	for i := range r.dynamic {
		d := &r.dynamic[i]
		var err error
		if r.row[d.family.columns[0]], err = d.read(ctx, r.txn, r.table, rowKey, view); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (r *rowReader) decode(packed []byte) {
	var cells record.Reader
	for cells.Reset(packed); cells.Next(); {
		position := r.table.positions[cells.ID]
		if position < 0 {
			continue
		}
		if f := r.table.places[position].family; f == nil || f.timeless(&cells.Cell) || r.txn.shows(f, &cells.Cell) {
			r.row[position] = cells.Cell.Value
		}
	}
}

func (r *rowReader) expired() bool {
	var at []byte
	if r.table.expiryColumn >= 0 {
		at = r.row[r.table.expiryColumn]
	}
	deadline, expires := r.table.rowDeadline(r.written, at)
	return expires && deadline <= r.txn.clock()
}
