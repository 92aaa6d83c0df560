package engine

import (
	"bytes"
	"context"
	"fmt"

	"cellar/catalog"
	"cellar/indexes"
	"cellar/shard"
	"cellar/shard/keys"
)

// Check reads all of a table at one snapshot, which verifies its checksums, and compares its
// indexes with its rows both ways. Writes may go on meanwhile.
func (t *Txn) Check(ctx context.Context, descriptor *catalog.Table) (problems []string, err error) {
	of, err := t.use(ctx, descriptor)
	if err != nil {
		return nil, err
	}
	view := shard.View{At: t.cells.Snapshot()}
	for _, bucket := range of.buckets() {
		if err := t.eachKey(ctx, keys.Span{Space: of.Space, Family: bucket}, view, func(_, _ []byte) error { return nil }); err != nil {
			return nil, err
		}
	}
	for _, x := range of.indexes {
		missing, stray, err := t.checkIndex(ctx, of.withoutRowExpiry(), x, view)
		if err != nil {
			return nil, err
		}
		if missing > 0 {
			problems = append(problems, fmt.Sprintf("Index '%s' lacks the entries of %d rows", x.Name, missing))
		}
		if stray > 0 {
			problems = append(problems, fmt.Sprintf("Index '%s' has %d entries that belong to no row", x.Name, stray))
		}
	}
	return problems, nil
}

// withoutRowExpiry returns a view of the table that shows every stored row. An expired row keeps
// its entries until it is removed.
func (t *table) withoutRowExpiry() *table {
	lasting := *t.Table
	lasting.Expiry = catalog.RowExpiry{}
	return resolve(&lasting, t.state)
}

func columnsOf(x *indexes.Index) (positions []int) {
	for _, part := range x.Shape.Parts {
		positions = append(positions, part.Position)
	}
	return positions
}

func (t *Txn) eachKey(ctx context.Context, span keys.Span, view shard.View, visit func(key, value []byte) error) error {
	var it shard.Iterator
	for t.cells.Scan(&it, span, false, view, 0); ; {
		found, err := it.Next(ctx)
		if found {
			err = visit(it.Key, it.Value)
		}
		if !found || err != nil {
			return err
		}
	}
}

func (t *Txn) checkIndex(ctx context.Context, of *table, x *indexes.Index, view shard.View) (missing, stray int, err error) {
	if err := x.Await(ctx, t.engine.node, view.At); err != nil {
		return 0, 0, err
	}
	var rows rowReader
	rows.prepare(t, of, &Scan{Columns: columnsOf(x)}, true, nil, false)
	var entry indexes.Entry
	matched := 0
	err = t.eachKey(ctx, keys.Span{Space: of.Space, Family: anchorBucket}, view, func(rowKey, anchor []byte) error {
		if _, err := rows.read(ctx, rowKey, anchor, false, view); err != nil {
			return err
		}
		x.Derive(&entry, rows.row, rowKey)
		stored, err := t.cells.Get(ctx, nil, entry.Key, view)
		if stored.Found && bytes.Equal(stored.Bytes, entry.Value) {
			matched++
		} else {
			missing++
		}
		return err
	})
	if err != nil {
		return 0, 0, err
	}
	err = t.eachKey(ctx, keys.Span{Space: x.Space}, view, func(_, _ []byte) error {
		stray++
		return nil
	})
	return missing, stray - matched, err
}
