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

// eachRow passes every row of a table that the change owns to visit, which may publish.
func (c *Change) eachRow(ctx context.Context, t *table, columns []int, visit func(row Row, rowKey []byte) error) error {
	var rows rowReader
	rows.prepare(c.txn, t, &Scan{Columns: columns}, true, nil, false)
	return c.eachAnchor(ctx, t, func(rowKey, anchor []byte) error {
		if found, err := rows.read(ctx, rowKey, anchor, false, settled); !found {
			return err
		}
		return visit(rows.row, rowKey)
	})
}

// settled is the view of a table that nobody is writing.
var settled = shard.View{At: keys.Latest}

func (c *Change) eachAnchor(ctx context.Context, t *table, visit func(rowKey, anchor []byte) error) error {
	if err := c.txn.publish(ctx); err != nil {
		return err
	}
	return c.txn.eachKey(ctx, keys.Span{Space: t.Space, Family: anchorBucket}, settled, func(rowKey, anchor []byte) error {
		if err := visit(rowKey, anchor); err != nil {
			return err
		}
		return c.txn.publishIfLarge(ctx)
	})
}

// build fills a new index. No row is being written, so its entries go straight to their shard.
func (c *Change) build(ctx context.Context, t *table, x *indexes.Index) error {
	t = t.withoutRowExpiry()
	var entry indexes.Entry
	var it shard.Iterator
	err := c.eachRow(ctx, t, columnsOf(x), func(row Row, rowKey []byte) error {
		x.Derive(&entry, row, rowKey)
		if err := c.txn.claim(ctx, t, x, &entry, row, &it); err != nil {
			return err
		}
		return c.txn.write(ops.Op{Key: entry.Key, Value: entry.Value})
	})
	if err != nil {
		return err
	}
	return c.txn.publish(ctx)
}

// checkStoredCells sees that the cells of columns which have come to need it cannot be, or become, NULL.
func (c *Change) checkStoredCells(ctx context.Context, old, t *table) error {
	var required, lasting []int
	for position, column := range t.Columns {
		before := old.Position(column.ID)
		if t.places[position].family == nil || MustLast(t.Table, position) == "" {
			continue
		}
		if !column.Nullable && t.Space == old.Space && (before < 0 || old.Columns[before].Nullable) {
			required = append(required, position)
		}
		if t.state.cellsExpire.Load() && before >= 0 && MustLast(old.Table, before) == "" {
			lasting = append(lasting, position)
		}
	}
	if required == nil && lasting == nil {
		return nil
	}
	if lasting != nil {
		if err := c.txn.sweepOwned(ctx, t); err != nil {
			return err
		}
	}
	stored := editor{txn: c.txn}
	return c.eachRow(ctx, t, append([]int{}, required...), func(row Row, rowKey []byte) error {
		if i := slices.IndexFunc(required, func(position int) bool { return row[position] == nil }); i >= 0 {
			return &NullError{t.Columns[required[i]].Name}
		}
		stored.reset(t, rowKey)
		stored.existed = true
		for _, position := range lasting {
			if err := stored.loadAt(ctx, t.places[position].family.pack, settled); err != nil {
				return err
			}
			if cell := &stored.cells[position]; cell.ExpiresAt != 0 || cell.Older.FirstExpiry != 0 {
				return schemaErrorf("Column '%s' has cells that expire, which is not allowed because it %s", t.Columns[position].Name, MustLast(t.Table, position))
			}
		}
		return nil
	})
}

// rewriter copies the rows of a table into a new space, with the versions that can be seen.
type rewriter struct {
	txn      *Txn
	from, to *table
	convert  func(Row) (Row, error)
	// targets holds the new position of each old column whose versions are copied, or -1.
	targets []int
	cells   rowCells
	editor  editor
}

func (c *Change) rewrite(ctx context.Context, from, to *table, convert func(Row) (Row, error)) error {
	w := &rewriter{txn: c.txn, from: from, to: to, convert: convert, editor: editor{txn: c.txn}}
	w.cells.prepare(c.txn, from, CellFilter{}, 0)
	for before, column := range from.Columns {
		after := to.Position(column.ID)
		if after >= 0 && (to.places[after].family == nil || from.places[before].family == nil || from.IsDynamic(before) != to.IsDynamic(after)) {
			after = -1
		}
		w.targets = append(w.targets, after)
	}
	if used := from.state.autoIncrement.last(); used > 0 {
		if err := to.state.autoIncrement.observe(ctx, used, used); err != nil {
			return err
		}
	}
	if from.state.cellsExpire.Load() {
		if err := c.txn.engine.noteExpiringCells(ctx, to); err != nil {
			return err
		}
	}
	var rows rowReader
	rows.prepare(c.txn, from, &Scan{}, true, nil, false)
	return c.eachAnchor(ctx, from, func(rowKey, anchor []byte) error {
		if found, err := rows.read(ctx, rowKey, anchor, false, settled); !found {
			return err
		}
		return w.copyRow(ctx, rows.row, rowKey, rows.written)
	})
}

func (w *rewriter) converted(old Row) (Row, error) {
	row := make(Row, len(w.to.Columns))
	for position, column := range w.to.Columns {
		if before := w.from.Position(column.ID); before >= 0 {
			row[position] = old[before]
		} else if column.Hidden {
			row[position] = w.txn.hiddenKey()
		}
	}
	if w.convert == nil {
		return row, nil
	}
	given, err := w.convert(old)
	for position := range given {
		if position < len(row) && !w.to.Columns[position].Hidden {
			row[position] = given[position]
		}
	}
	return row, err
}

func (w *rewriter) copyRow(ctx context.Context, old Row, oldKey []byte, written keys.Timestamp) error {
	row, err := w.converted(old)
	if err != nil {
		return err
	}
	for position, column := range w.to.Columns {
		if row[position] == nil && !column.Nullable {
			return &NullError{column.Name}
		}
	}
	e := &w.editor
	if err := e.openNew(ctx, w.to, row); err != nil {
		return err
	}
	if err := e.fill(ctx, row, func(position int) bool { return slices.Contains(w.targets, position) }); err != nil {
		return err
	}
	if err := w.copyVersions(ctx, old, oldKey, row); err != nil {
		return err
	}
	for _, position := range w.targets {
		// The conversion may have given a value to a column that had no cell.
		if position >= 0 && !w.to.IsDynamic(position) && !e.cells[position].Present && row[position] != nil &&
			old[w.from.Position(w.to.Columns[position].ID)] == nil {
			e.cells[position] = record.Cell{Present: true, Value: row[position], Version: e.now()}
		}
	}
	// A rewrite is no change of the row: its expiry and its generation stay.
	e.stamp = written
	return e.save(ctx)
}

func (w *rewriter) copyVersions(ctx context.Context, old Row, oldKey []byte, row Row) error {
	previous := -1
	for w.cells.start(old, oldKey, settled); ; previous = w.cells.Position {
		if found, err := w.cells.next(ctx); !found {
			return err
		}
		c := &w.cells.Cell
		position := w.targets[c.Position]
		if position < 0 {
			continue
		}
		value, err := w.convertedVersion(c, old, row, c.Position != previous)
		if err != nil {
			return err
		}
		a, _ := w.to.address(position, c.Qualifier)
		v, err := w.editor.edit(ctx, a)
		if err == nil {
			err = v.put(ctx, record.Cell{Value: slices.Clone(value), Version: c.Version, ExpiresAt: c.ExpiresAt})
		}
		if err == nil {
			err = w.editor.keep(a, v)
		}
		if err == nil && w.to.IsDynamic(position) {
			err = w.txn.publishIfLarge(ctx)
		}
		if err != nil {
			return err
		}
	}
}

func (w *rewriter) convertedVersion(c *Cell, old, row Row, newest bool) ([]byte, error) {
	position := w.targets[c.Position]
	switch {
	case w.to.IsDynamic(position):
		return c.Value, nil
	case newest:
		return row[position], nil
	case c.Value == nil || c.Column.Type.SameCells(&w.to.Columns[position].Type):
		return c.Value, nil
	}
	then := slices.Clone(old)
	then[c.Position] = c.Value
	converted, err := w.converted(then)
	return converted[position], err
}
