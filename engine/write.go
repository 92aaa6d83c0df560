package engine

import (
	"bytes"
	"context"
	"slices"

	"cellar/catalog"
	"cellar/engine/record"
)

// PrimaryName is what errors call the row key.
const PrimaryName = "PRIMARY"

// edit runs one write of a table, whole or not at all.
func (t *Txn) edit(ctx context.Context, descriptor *catalog.Table, write func(*editor, *table) error) error {
	resolved, err := t.use(ctx, descriptor)
	if err != nil {
		return err
	}
	before := t.Savepoint()
	// Tidying alone is taken back too: reads tell the transaction's rows by their anchors.
	if err = write(&t.editor, resolved); err != nil || !t.editor.changed {
		t.RollbackTo(before)
	}
	return err
}

// Insert adds a row. If the table has a hidden key, it sets that in row.
func (t *Txn) Insert(ctx context.Context, descriptor *catalog.Table, row Row) error {
	return t.edit(ctx, descriptor, func(e *editor, of *table) error {
		if of.Keyless() {
			row[len(row)-1] = t.hiddenKey()
		}
		if err := e.openNew(ctx, of, row); err != nil {
			return err
		}
		if err := e.fill(ctx, row, nil); err != nil {
			return err
		}
		return e.save(ctx)
	})
}

// hiddenKey needs no counter, since timestamps rise and never repeat.
func (t *Txn) hiddenKey() []byte { return catalog.AppendUint(nil, uint64(t.engine.node.Stamp())) }

// openNew locks the key of a row, which must be free.
func (e *editor) openNew(ctx context.Context, of *table, row Row) error {
	if err := e.openRow(ctx, of, row); err != nil || !e.existed {
		return err
	}
	return &DuplicateError{Table: of.Name, Index: PrimaryName, Key: of.shape.Text(row), Existing: e.keyCells()}
}

// fill gives a new row its cells, but for the columns to be skipped.
func (e *editor) fill(ctx context.Context, row Row, skip func(position int) bool) error {
	err := e.setKey(ctx, row)
	for position, value := range row {
		switch f := e.table.places[position].family; {
		case err != nil:
			return err
		case f == nil || value == nil || skip != nil && skip(position):
		case f.Dynamic:
			err = e.setObject(ctx, position, nil, value)
		default:
			e.cells[position] = record.Cell{Present: true, Value: value, Version: e.now()}
		}
	}
	return err
}

// Update changes the row that has old's key into row, and reports whether that changed anything.
// Declared columns are compared with what is stored. A dynamic column is compared with old's, key
// by key, so both may be cut down to the same qualifiers, or both be nil to leave it alone.
func (t *Txn) Update(ctx context.Context, descriptor *catalog.Table, old, row Row) (changed bool, err error) {
	err = t.edit(ctx, descriptor, func(e *editor, of *table) error {
		if err := e.openRow(ctx, of, old); err != nil || !e.existed {
			return err
		}
		err := e.updateKey(ctx, row)
		for position, value := range row {
			switch f := of.places[position].family; {
			case err != nil:
				return err
			case f == nil:
			case f.Dynamic:
				err = e.setObject(ctx, position, old[position], value)
			default:
				err = e.set(ctx, address{position: position}, value)
			}
		}
		if changed = e.changed; err != nil {
			return err
		}
		return e.save(ctx)
	})
	return changed && err == nil, err
}

func sameCell(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

func (e *editor) updateKey(ctx context.Context, row Row) error {
	differs := func(part catalog.KeyColumn) bool { return !sameCell(e.before[part.Position], row[part.Position]) }
	if !slices.ContainsFunc(e.table.shape.Parts, differs) {
		return nil
	}
	// Cells that differ, such as 'a' and 'A', can still have one key.
	key, err := e.table.encodeRowKey(nil, row)
	if err == nil && !bytes.Equal(key, e.key) {
		target := editor{txn: e.txn}
		if err = target.openNew(ctx, e.table, row); err == nil {
			err = e.move(ctx, key)
		}
	}
	if err != nil {
		return err
	}
	return e.setKey(ctx, row)
}

// set adds a version to a cell, unless it shows that value already.
func (e *editor) set(ctx context.Context, a address, value []byte) error {
	if f := e.table.places[a.position].family; !f.Dynamic && e.packs[f.pack].loaded {
		if c := &e.cells[a.position]; f.timeless(c) && sameCell(c.Value, value) {
			return nil
		}
	}
	v, err := e.edit(ctx, a)
	if err == nil && !sameCell(v.newest.Value, value) {
		e.changed = true
		err = v.put(ctx, record.Cell{Value: value, Version: v.nextVersion(e.now())})
	}
	if err != nil {
		return err
	}
	return e.keep(a, v)
}

func (e *editor) setObject(ctx context.Context, position int, before, after []byte) error {
	f := e.table.places[position].family
	return diffObjects(f, before, after, func(qualifier string, value []byte) error {
		if err := checkDynamicCell(f, qualifier, value); err != nil {
			return err
		}
		return e.set(ctx, address{position, qualifier}, value)
	})
}

// Delete removes the row that has key's key cells, with all its versions, and reports whether it was there.
func (t *Txn) Delete(ctx context.Context, descriptor *catalog.Table, key Row) (found bool, err error) {
	err = t.edit(ctx, descriptor, func(e *editor, of *table) error {
		if err := e.openRow(ctx, of, key); err != nil || !e.existed {
			return err
		}
		found, e.changed = true, true
		return e.delete(ctx)
	})
	return found && err == nil, err
}
