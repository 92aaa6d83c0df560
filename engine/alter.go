package engine

import (
	"context"
	"math"
	"slices"

	"cellar/catalog"
	"cellar/shard/keys"
)

// CreateTable adds a table under a name that is locked and free. It takes the descriptor over, and
// gives it its id, its storage and, if it has no Key, a hidden one.
func (c *Change) CreateTable(ctx context.Context, descriptor *catalog.Table) (_ *catalog.Table, err error) {
	setHiddenKey(descriptor)
	if err := checkTable(descriptor); err != nil {
		return nil, err
	}
	if descriptor.ID, err = c.txn.engine.newID(ctx); err != nil {
		return nil, err
	}
	descriptor.Version = 1
	t, err := c.allocate(ctx, descriptor)
	if err != nil {
		return nil, err
	}
	c.setTable(t.ID, t)
	return descriptor, nil
}

// TruncateTable empties a locked table, and restarts its AUTO_INCREMENT.
func (c *Change) TruncateTable(ctx context.Context, descriptor *catalog.Table) error {
	next := descriptor.Clone()
	next.Version++
	t, err := c.allocate(ctx, next)
	if err == nil {
		c.setTable(t.ID, t)
	}
	return err
}

// setHiddenKey leaves a table with a hidden column, as its last, exactly if it has no other key.
func setHiddenKey(t *catalog.Table) {
	hidden := catalog.Column{Type: catalog.HiddenKeyType, Hidden: true}
	if position := slices.IndexFunc(t.Columns, func(c catalog.Column) bool { return c.Hidden }); position >= 0 {
		hidden = t.Columns[position]
		t.Columns = slices.Delete(t.Columns, position, position+1)
	}
	if len(t.Key) > 0 && t.Key[0].Column != hidden.ID {
		return
	}
	if hidden.ID == 0 {
		hidden.ID = t.NewColumnID()
	}
	t.Columns, t.Key = append(t.Columns, hidden), []catalog.KeyPart{{Column: hidden.ID}}
}

// allocate gives a table and its indexes new, empty spaces.
func (c *Change) allocate(ctx context.Context, t *catalog.Table) (_ *table, err error) {
	if t.Space, err = c.txn.engine.newRowSpace(ctx); err != nil {
		return nil, err
	}
	c.unsettled[t.Space], t.ReadableFrom, t.LastBucket = true, 0, anchorBucket+1
	for i := range t.Families {
		f := &t.Families[i]
		if f.Bucket, f.Sparse, f.HasHistory = anchorBucket, false, f.Versions > 1; len(t.Families) > 1 {
			f.Bucket = newBucket(t)
			// A family without columns needs no records.
			f.Sparse = !slices.ContainsFunc(t.Columns, func(c catalog.Column) bool { return c.Family == f.ID && !t.InKey(c.ID) })
		}
	}
	for i := range t.Indexes {
		if err := c.allocateIndex(ctx, t, &t.Indexes[i]); err != nil {
			return nil, err
		}
	}
	return c.resolve(t, c.txn.engine.newSpaceState(t.Space)), nil
}

func (c *Change) allocateIndex(ctx context.Context, t *catalog.Table, index *catalog.Index) (err error) {
	if index.Unique && index.Kind == catalog.GlobalAsync {
		return schemaErrorf("Index '%s' is UNIQUE, so it cannot be ASYNC", index.Name)
	}
	index.Space, err = c.txn.engine.newIndexSpace(ctx, t, index)
	c.unsettled[index.Space], index.ReadableFrom = true, 0
	return err
}

// newBucket returns the first of two numbers that the table's space has not used.
func newBucket(t *catalog.Table) keys.Family {
	t.LastBucket += 2
	return t.LastBucket - 1
}

// AlterTable replaces a locked table's descriptor by an edited clone, which it takes over. Columns
// are matched by id, and those added are NULL unless there is a convert function. That turns a row
// of the old columns into one of the new, without any hidden key, and has the table rewritten.
// An index with no Space is built.
func (c *Change) AlterTable(ctx context.Context, next *catalog.Table, convert func(old Row) (Row, error)) (*catalog.Table, error) {
	old := c.draft().tables[next.ID]
	setHiddenKey(next)
	if err := checkTable(next); err != nil {
		return nil, err
	}
	next.Version = old.Version + 1
	if err := c.txn.publish(ctx); err != nil {
		return nil, err
	}
	var t *table
	var err error
	if convert != nil || needsRewrite(old, next) {
		if t, err = c.allocate(ctx, next); err == nil {
			err = c.rewrite(ctx, old, t, convert)
		}
	} else {
		t, err = c.alterInPlace(ctx, old, next)
	}
	if err == nil {
		err = c.txn.publish(ctx)
	}
	if err == nil {
		err = c.checkStoredCells(ctx, old, t)
	}
	if err != nil {
		return nil, err
	}
	c.setTable(t.ID, t)
	if position, _ := autoIncrementOf(next); position >= 0 && !old.autoIncrements(next.Columns[position].ID) {
		return next, c.SetAutoIncrement(ctx, next, c.txn.engine.PeekAutoIncrement(next))
	}
	return next, nil
}

// column returns the column with an id, or nil.
func (t *table) column(id catalog.ColumnID) *catalog.Column {
	if position := t.Position(id); position >= 0 {
		return &t.Columns[position]
	}
	return nil
}

func (t *table) autoIncrements(id catalog.ColumnID) bool {
	c := t.column(id)
	return c != nil && c.AutoIncrement
}

func sameParts(a, b []catalog.KeyPart) bool {
	return slices.EqualFunc(a, b, func(p, q catalog.KeyPart) bool { return p.Column == q.Column && p.Prefix == q.Prefix })
}

func needsRewrite(old *table, next *catalog.Table) bool {
	if !sameParts(old.Key, next.Key) || old.Partitioning != next.Partitioning || int(next.LastBucket) > math.MaxUint16-2*MaxFamilies {
		return true
	}
	for _, c := range old.Columns {
		before, after := old.Family(c.Family), next.Family(c.Family)
		switch position := next.Position(c.ID); {
		case position >= 0:
			now := &next.Columns[position]
			if now.Family != c.Family || before.Dynamic != after.Dynamic || !c.Type.SameCells(&now.Type) {
				return true
			}
		case after != nil && (before.HasHistory || before.Dynamic):
			// Nothing else would ever remove the dropped column's other keys.
			return true
		}
	}
	return false
}

func (c *Change) alterInPlace(ctx context.Context, old *table, next *catalog.Table) (*table, error) {
	if loosens(old, next) {
		if err := c.txn.sweepOwned(ctx, old); err != nil {
			return nil, err
		}
		// An older snapshot still holds what was swept.
		c.unsettled[old.Space] = true
	}
	for i := range next.Families {
		f := &next.Families[i]
		if f.HasHistory = f.HasHistory || f.Versions > 1; old.Family(f.ID) == nil {
			f.Bucket, f.Sparse = newBucket(next), true
		}
	}
	var unbuilt []int
	for i := range next.Indexes {
		index := &next.Indexes[i]
		if x := old.index(index); x == nil || !sameParts(x.Parts, index.Parts) || x.Unique != index.Unique || x.Kind != index.Kind {
			if err := c.allocateIndex(ctx, next, index); err != nil {
				return nil, err
			}
			unbuilt = append(unbuilt, i)
		}
	}
	t := c.resolve(next, old.state)
	if len(unbuilt) > 0 && old.rowsExpire() && !loosens(old, next) {
		// An expired row must not clash with a live one in a unique index.
		if err := c.txn.sweepOwned(ctx, old); err != nil {
			return nil, err
		}
	}
	for _, i := range unbuilt {
		if err := c.build(ctx, t, t.indexes[i]); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// loosens reports whether a definition could show what the one before it hides.
func loosens(old *table, next *catalog.Table) bool {
	for _, f := range old.families {
		if now := next.Family(f.ID); now != nil && f.loosenedBy(retentionOf(now.Retention)) {
			return true
		}
	}
	sooner := old.Expiry.After != 0 && next.Expiry.After != 0 && next.Expiry.After < old.Expiry.After
	return old.rowsExpire() && old.Expiry != next.Expiry && !sooner
}

// SetAutoIncrement sets the number that a locked table is given next, or the least above its rows'.
func (c *Change) SetAutoIncrement(ctx context.Context, descriptor *catalog.Table, next uint64) error {
	t := c.draft().tables[descriptor.ID]
	position, _ := autoIncrementOf(t.Table)
	if position < 0 {
		return nil
	}
	used := max(next, 1) - 1
	err := c.eachRow(ctx, t, []int{position}, func(row Row, _ []byte) error {
		used = max(used, positive(&t.Columns[position].Type, row[position]))
		return nil
	})
	if err != nil {
		return err
	}
	counter := t.state.autoIncrement
	if published := c.txn.engine.schema.Load().tables[t.ID]; published != nil && published.state == t.state {
		c.counters[counter] = used
		return nil
	}
	// Nobody else can see a new space, and this change may go on to draw numbers from it.
	counter.reset(used)
	return c.txn.engine.writeMetadata(ctx, counter.record(used))
}
