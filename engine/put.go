package engine

import (
	"context"
	"slices"

	"cellar/catalog"
	"cellar/engine/record"
	"cellar/shard/ops"
)

// Put is one version of a cell, to be written. Times are in microseconds since 1970.
type Put struct {
	// Column is a position. Qualifier counts only if that column is a dynamic family.
	Column    int
	Qualifier string
	// Value is nil for NULL.
	Value []byte
	// Version, if nil, is set to now, or to the cell's newest version plus one if that is larger.
	Version *int64
	// ExpiresAt is zero for never.
	ExpiresAt int64
}

// PutResult says what PutCells did.
type PutResult struct {
	Created bool
	// Expired counts the puts whose time had already passed.
	Expired int
}

// PutCells writes versions of the cells of the row that has row's key, in order. If there is no such
// row it is made from row, apart from the columns that the puts name. Indexes and unique keys are
// kept; other constraints are the caller's.
func (t *Txn) PutCells(ctx context.Context, descriptor *catalog.Table, row Row, puts []Put) (result PutResult, err error) {
	err = t.edit(ctx, descriptor, func(e *editor, of *table) error {
		err := e.openRow(ctx, of, row)
		if result.Created = !e.existed; err == nil && result.Created {
			err = e.fill(ctx, row, func(position int) bool {
				return slices.ContainsFunc(puts, func(p Put) bool { return p.Column == position })
			})
		}
		for i := 0; i < len(puts) && err == nil; i++ {
			var expired bool
			if expired, err = e.put(ctx, &puts[i]); expired {
				result.Expired++
			}
		}
		if err != nil {
			return err
		}
		return e.save(ctx)
	})
	return result, err
}

func (e *editor) put(ctx context.Context, p *Put) (expired bool, err error) {
	a, err := e.table.address(p.Column, p.Qualifier)
	if err != nil {
		return false, err
	}
	f := e.table.places[p.Column].family
	if f.Dynamic {
		err = checkDynamicCell(f, p.Qualifier, p.Value)
	}
	if err == nil && p.ExpiresAt != 0 {
		if reason := MustLast(e.table.Table, p.Column); reason != "" {
			return false, cellErrorf("A cell of column '%s' cannot expire, because it %s: let the rows expire instead", e.table.Columns[p.Column].Name, reason)
		}
		err = e.txn.engine.noteExpiringCells(ctx, e.table)
	}
	if err != nil {
		return false, err
	}
	v, err := e.edit(ctx, a)
	if err != nil {
		return false, err
	}
	if p.Version == nil {
		p.Version = new(v.nextVersion(e.now()))
	}
	c := record.Cell{Value: p.Value, Version: *p.Version, ExpiresAt: p.ExpiresAt}
	e.changed = true
	if err := v.put(ctx, c); err != nil {
		return false, err
	}
	return due(c.ExpiresAt, e.now()) || f.outlived(c.Version, e.now()), e.keep(a, v)
}

func (t *table) address(position int, qualifier string) (address, error) {
	switch f := t.places[position].family; {
	case f == nil:
		return address{}, cellErrorf("Column '%s' is part of the row key, which is not a cell", t.Columns[position].Name)
	case !f.Dynamic:
		qualifier = ""
	}
	return address{position, qualifier}, nil
}

// noteExpiringCells tells the sweeper, for good, that a table needs it.
func (e *Engine) noteExpiringCells(ctx context.Context, t *table) error {
	if t.state.cellsExpire.Load() {
		return nil
	}
	err := e.writeMetadata(ctx, ops.Op{Key: metadataKey(expiringBucket, t.Space)})
	if err == nil {
		t.state.cellsExpire.Store(true)
	}
	return err
}

// DeleteCells removes versions of the cells of the row that has key's key cells, and counts those that
// were there. Each Put names a version, and its value does not count. Constraints are shared as in PutCells.
func (t *Txn) DeleteCells(ctx context.Context, descriptor *catalog.Table, key Row, versions []Put) (count int, err error) {
	err = t.edit(ctx, descriptor, func(e *editor, of *table) error {
		err := e.openRow(ctx, of, key)
		for i := 0; i < len(versions) && e.existed && err == nil; i++ {
			var found bool
			if found, err = e.erase(ctx, &versions[i]); found {
				count, e.changed = count+1, true
			}
		}
		if err != nil {
			return err
		}
		return e.save(ctx)
	})
	return count, err
}

func (e *editor) erase(ctx context.Context, p *Put) (found bool, err error) {
	a, err := e.table.address(p.Column, p.Qualifier)
	if err != nil {
		return false, err
	}
	v, err := e.edit(ctx, a)
	if err == nil {
		found, err = v.remove(ctx, *p.Version)
	}
	if err != nil {
		return false, err
	}
	return found, e.keep(a, v)
}

// CellsExpire reports whether any cell of a table has ever been given an expiry of its own.
func (t *Txn) CellsExpire(descriptor *catalog.Table) bool {
	resolved := t.schema().tables[descriptor.ID]
	return resolved != nil && resolved.state.cellsExpire.Load()
}
