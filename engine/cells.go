package engine

import (
	"context"
	"math"
	"slices"

	"cellar/catalog"
	"cellar/engine/record"
	"cellar/shard"
	"cellar/shard/keys"
)

// CellFilter chooses among the cells of each row. The zero value takes all.
type CellFilter struct {
	// Families is nil for all.
	Families []string
	// Qualifiers is nil for all. Its ranges hold the bytes of text, in Equal[0] or in their bounds.
	Qualifiers []Range
	// MinVersion and MaxVersion, if set, are included.
	MinVersion, MaxVersion *int64
	// Reverse takes families and qualifiers in descending order. Versions always descend.
	Reverse bool
}

// Cell is one version of a cell. Times are in microseconds since 1970.
type Cell struct {
	// Row has the key cells.
	Row      Row
	Column   *catalog.Column
	Position int
	Family   string
	// Qualifier is the column's name, unless the family is dynamic.
	Qualifier string
	Version   int64
	// ExpiresAt is zero for never.
	ExpiresAt int64
	// Value is a cell of the column's type, or nil for NULL.
	Value []byte
}

// CellCursor reads cells in order of row, family and qualifier. Like a Cursor it needs no closing.
type CellCursor struct {
	rows   Cursor
	filter CellFilter
	cells  rowCells
}

// ScanCells returns a cursor over the cells of the rows that a scan finds.
func (t *Txn) ScanCells(descriptor *catalog.Table, scan Scan, filter CellFilter) *CellCursor {
	c := &CellCursor{filter: filter}
	scan.Columns = []int{}
	c.rows.Reset(t, descriptor, scan)
	return c
}

// Next returns the next version, or nil at the end. It is valid until the next call.
func (c *CellCursor) Next(ctx context.Context) (*Cell, error) {
	for {
		if found, err := c.cells.next(ctx); err != nil {
			return nil, err
		} else if found {
			return &c.cells.Cell, nil
		}
		row, err := c.rows.Next(ctx)
		if row == nil {
			return nil, err
		}
		if c.cells.table == nil {
			c.cells.prepare(c.rows.txn, c.rows.table, c.filter, c.rows.scan.Limit)
		}
		c.cells.start(row, c.rows.rows.key, c.rows.rows.view)
	}
}

// Generation is Cursor.Generation for the current cell's row.
func (c *CellCursor) Generation() uint64 { return c.rows.Generation() }

// rowCells walks the versions that can be seen in one row at a time.
type rowCells struct {
	Cell
	txn            *Txn
	table          *table
	families       []*family
	qualifiers     intervals
	newest, oldest int64
	reverse        bool
	expected       int

	rowKey []byte
	view   shard.View
	// remaining holds the families not yet finished, of which the first has begun if step is not zero.
	// step counts the columns taken, or in a dynamic family the intervals.
	remaining []*family
	step      int
	packed    editor
	heads     shard.Iterator
	inHeads   bool

	// place counts the versions before the next in older.
	older   shard.Iterator
	inOlder bool
	place   int
}

func (r *rowCells) prepare(t *Txn, of *table, filter CellFilter, expected int) {
	r.txn, r.table, r.reverse, r.expected, r.packed.txn = t, of, filter.Reverse, expected, t
	for _, f := range of.families {
		if len(f.columns) > 0 && (filter.Families == nil || slices.Contains(filter.Families, f.Name)) {
			r.families = append(r.families, f)
		}
	}
	if r.reverse {
		slices.Reverse(r.families)
	}
	r.qualifiers.encodeBytes(filter.Qualifiers)
	r.newest, r.oldest = math.MaxInt64, math.MinInt64
	if filter.MaxVersion != nil {
		r.newest = *filter.MaxVersion
	}
	if filter.MinVersion != nil {
		r.oldest = *filter.MinVersion
	}
}

func (r *rowCells) start(row Row, rowKey []byte, view shard.View) {
	r.Row, r.rowKey, r.view = row, rowKey, view
	r.remaining, r.step, r.inHeads, r.inOlder = r.families, 0, false, false
	r.packed.reset(r.table, rowKey)
	r.packed.existed = true
}

func (r *rowCells) next(ctx context.Context) (found bool, err error) {
	for len(r.remaining) > 0 {
		f := r.remaining[0]
		var c record.Cell
		switch {
		case r.inOlder:
			c, err = r.nextOlder(ctx, f)
		case f.Dynamic:
			c, err = r.nextDynamic(ctx, f)
		default:
			c, err = r.nextDeclared(ctx, f)
		}
		if err != nil {
			return false, err
		}
		if c.Present && c.Version <= r.newest && c.Version >= r.oldest {
			r.Version, r.ExpiresAt, r.Value = c.Version, c.ExpiresAt, c.Value
			return true, nil
		}
	}
	return false, nil
}

// The three steps below each return a version, or none if they only moved on.

func (r *rowCells) nextDeclared(ctx context.Context, f *family) (record.Cell, error) {
	if r.step == len(f.columns) {
		r.remaining, r.step = r.remaining[1:], 0
		return record.Cell{}, nil
	}
	position := f.columns[r.step]
	if r.step++; r.reverse {
		position = f.columns[len(f.columns)-r.step]
	}
	name := r.table.Columns[position].Name
	if !r.qualifiers.contains([]byte(name)) {
		return record.Cell{}, nil
	}
	if err := r.packed.loadAt(ctx, f.pack, r.view); err != nil {
		return record.Cell{}, err
	}
	return r.enter(f, position, name, r.packed.cells[position]), nil
}

func (r *rowCells) nextDynamic(ctx context.Context, f *family) (none record.Cell, err error) {
	switch {
	case r.inHeads:
		if r.inHeads, err = r.heads.Next(ctx); r.inHeads {
			return r.enter(f, f.columns[0], string(r.heads.Key[len(r.rowKey):]), record.Lone(r.heads.Value)), nil
		}
	case r.step == len(r.qualifiers.list):
		r.remaining, r.step = r.remaining[1:], 0
	default:
		in := r.qualifiers.at(r.step, r.reverse)
		span := keys.Span{Space: r.table.Space, Family: f.Bucket, Start: slices.Concat(r.rowKey, in.start), End: slices.Concat(r.rowKey, in.end)}
		if len(in.end) == 0 {
			span.End = keys.PrefixEnd(r.rowKey)
		}
		r.txn.cells.Scan(&r.heads, span, r.reverse, r.view, r.expected)
		r.step, r.inHeads = r.step+1, true
	}
	return none, err
}

// enter begins a cell, given its newest version.
func (r *rowCells) enter(f *family, position int, qualifier string, newest record.Cell) record.Cell {
	if !r.txn.shows(f, &newest) {
		return record.Cell{}
	}
	r.Column, r.Position, r.Family, r.Qualifier = &r.table.Columns[position], position, f.Name, qualifier
	if older := newest.Older; older.Count > 0 && f.most > 1 && newest.Version > r.oldest && older.Oldest <= r.newest {
		from := newest.Version - 1
		if f.placeless(older, r.txn.clock()) {
			from = min(from, r.newest)
		}
		span := r.table.historyOf(nil, r.rowKey, address{position, qualifier}).span(from, max(older.Oldest, r.oldest))
		r.txn.cells.Scan(&r.older, span, false, r.view, r.expected)
		r.inOlder, r.place = true, 1
	}
	return newest
}

func (r *rowCells) nextOlder(ctx context.Context, f *family) (c record.Cell, err error) {
	if r.inOlder, err = r.older.Next(ctx); !r.inOlder {
		return c, err
	}
	if c = record.Lone(r.older.Value); f.hides(r.place, &c, r.txn.clock()) {
		r.inOlder = false
		return record.Cell{}, nil
	}
	r.place++
	return c, nil
}
