package engine

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"cellar/catalog"
	"cellar/shard/keys"
	"cellar/shard/ops"
)

// Change is a schema change under way.
//
// It locks names, and so has the tables behind them to itself. Whatever it builds goes into spaces
// that no descriptor names yet, in as many commits as it takes. Then one commit of the descriptors
// makes all of it real. What a failure or a crash leaves in other spaces is dropped. Changes to
// different names run side by side: each is a set of edits, laid over whichever catalog is newest.
type Change struct {
	txn *Txn
	// databases and tables hold the edits, with nil for a drop.
	databases map[catalog.ID]*catalog.Database
	tables    map[catalog.ID]*table
	// drafted is base with the edits.
	base, drafted *schema

	owned map[catalog.ID]bool
	// touched holds every version of a table that has been made or replaced.
	touched []*table
	// unsettled holds the spaces whose contents older snapshots must not read.
	unsettled map[keys.Space]bool
	// counters holds the AUTO_INCREMENT values to be set.
	counters map[*counter]uint64
}

// Change runs edit and commits what it did, all or nothing. The transaction must have written
// nothing, and ends. Within edit it can read any table, and write those that it creates.
func (t *Txn) Change(ctx context.Context, edit func(*Change) error) error {
	c := &Change{
		txn: t, databases: map[catalog.ID]*catalog.Database{}, tables: map[catalog.ID]*table{},
		owned: map[catalog.ID]bool{}, unsettled: map[keys.Space]bool{}, counters: map[*counter]uint64{},
	}
	t.change = c
	defer func() {
		t.change = nil
		t.Rollback()
	}()
	err := edit(c)
	if err == nil {
		err = c.commit(ctx)
	}
	if !errors.Is(err, ErrUnknownOutcome) {
		t.cells.RollbackTo(0)
		if err := c.dropUnreferenced(context.WithoutCancel(ctx)); err != nil {
			t.engine.logger.Warn("unused data stays until the next start", "error", err)
		}
	}
	return err
}

func (c *Change) draft() *schema {
	if newest := c.txn.engine.schema.Load(); newest != c.base {
		c.base, c.drafted = newest, newest.clone()
		for id, d := range c.databases {
			c.drafted.catalog.SetDatabase(id, d)
		}
		for id, t := range c.tables {
			c.drafted.setTable(id, t)
		}
	}
	return c.drafted
}

// Catalog returns the draft, which changes with each edit.
func (c *Change) Catalog() *catalog.Catalog { return c.draft().catalog }

func (c *Change) lock(ctx context.Context, key []byte, mode LockMode) error {
	_, err := c.txn.cells.Lock(ctx, key, mode, c.txn.Settings.TableWait)
	return err
}

// Database locks a database's name and returns it, or nil. Shared keeps it in being, and Exclusive
// is needed to create, alter or drop it.
func (c *Change) Database(ctx context.Context, name string, mode LockMode) (*catalog.Database, error) {
	if err := c.lock(ctx, nameKey(0, name), mode); err != nil {
		return nil, err
	}
	return c.Catalog().Database(name), nil
}

// Table locks a name in a database exclusively and returns its table, or nil.
func (c *Change) Table(ctx context.Context, database catalog.ID, name string) (*catalog.Table, error) {
	if err := c.lock(ctx, nameKey(database, name), Exclusive); err != nil {
		return nil, err
	}
	t := c.Catalog().Table(database, name)
	if t != nil {
		c.owned[t.ID] = true
	}
	return t, nil
}

// CreateDatabase adds a database, and sets its ID.
func (c *Change) CreateDatabase(ctx context.Context, d *catalog.Database) (err error) {
	if d.ID, err = c.txn.engine.newID(ctx); err == nil {
		c.AlterDatabase(d)
	}
	return err
}

// AlterDatabase replaces a database's descriptor by an edited clone.
func (c *Change) AlterDatabase(d *catalog.Database) { c.setDatabase(d.ID, d) }

func (c *Change) setDatabase(id catalog.ID, d *catalog.Database) {
	c.draft().catalog.SetDatabase(id, d)
	c.databases[id] = d
}

// DropDatabase removes a database with its tables.
func (c *Change) DropDatabase(ctx context.Context, d *catalog.Database) error {
	for _, listed := range c.Catalog().Tables(d.ID) {
		t, err := c.Table(ctx, d.ID, listed.Name)
		if err != nil {
			return err
		}
		if t != nil {
			c.DropTable(t)
		}
	}
	c.setDatabase(d.ID, nil)
	return nil
}

// DropTable removes a table.
func (c *Change) DropTable(t *catalog.Table) { c.setTable(t.ID, nil) }

func (c *Change) setTable(id catalog.ID, t *table) {
	draft := c.draft()
	if old := draft.tables[id]; old != nil {
		c.touched = append(c.touched, old)
		delete(c.txn.used, old.Table)
	}
	draft.setTable(id, t)
	c.tables[id], c.owned[id] = t, true
}

// resolve readies a version of a table, whose spaces are dropped at the end unless it has been published.
func (c *Change) resolve(descriptor *catalog.Table, state *spaceState) *table {
	t := resolve(descriptor, state)
	c.touched = append(c.touched, t)
	return t
}

func (c *Change) commit(ctx context.Context) error {
	txn, e := c.txn, c.txn.engine
	if err := txn.publish(ctx); err != nil {
		return err
	}
	if err := checkParents(c.Catalog(), c.tables); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	now := e.node.Now()
	var writes []ops.Op
	for id, d := range c.databases {
		writes = append(writes, descriptorWrite(databasesBucket, id, d))
	}
	for id, t := range c.tables {
		if t == nil {
			writes = append(writes, descriptorWrite[catalog.Table](tablesBucket, id, nil))
			continue
		}
		c.settle(t.Table, now)
		writes = append(writes, descriptorWrite(tablesBucket, id, t.Table))
	}
	for counter, used := range c.counters {
		writes = append(writes, counter.record(used))
	}
	e.publishing.Lock()
	defer e.publishing.Unlock()
	if err := e.writeMetadata(ctx, writes...); err != nil {
		return err
	}
	for counter, used := range c.counters {
		counter.reset(used)
	}
	e.schema.Store(c.draft())
	return nil
}

func (c *Change) settle(t *catalog.Table, now keys.Timestamp) {
	if c.unsettled[t.Space] {
		t.ReadableFrom = now
	}
	for i := range t.Indexes {
		if c.unsettled[t.Indexes[i].Space] {
			t.Indexes[i].ReadableFrom = now
		}
	}
}

func descriptorWrite[D catalog.Database | catalog.Table](bucket keys.Family, id catalog.ID, descriptor *D) ops.Op {
	encoded, _ := json.Marshal(descriptor) // Descriptors hold nothing that can fail.
	return ops.Op{Key: metadataKey(bucket, id), Value: encoded, Delete: descriptor == nil}
}

// dropUnreferenced removes what the change has replaced, or else what it built in vain.
func (c *Change) dropUnreferenced(ctx context.Context) error {
	e := c.txn.engine
	var unused []keys.Prefix
	var forgotten []ops.Op
	for _, t := range c.touched {
		var kept []keys.Prefix
		current := e.schema.Load().tables[t.ID]
		if current != nil {
			kept = current.prefixes()
		}
		for _, x := range t.indexes {
			// A late entry would bring a dropped index back.
			if err := x.Await(ctx, e.node, e.node.Now()); err != nil {
				return err
			}
		}
		unused = append(unused, slices.DeleteFunc(t.prefixes(), func(p keys.Prefix) bool { return slices.Contains(kept, p) })...)
		if current == nil || current.Space != t.Space {
			e.states.Delete(t.Space)
			if t.state.autoIncrement.last() > 0 || t.state.cellsExpire.Load() {
				forgotten = append(forgotten, ops.Op{Key: metadataKey(countersBucket, t.Space), Delete: true},
					ops.Op{Key: metadataKey(expiringBucket, t.Space), Delete: true})
			}
		}
	}
	slices.SortFunc(unused, keys.Prefix.Compare)
	return errors.Join(e.writeMetadata(ctx, forgotten...), e.node.Drop(ctx, slices.Compact(unused)))
}
