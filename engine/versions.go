package engine

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"cellar/engine/record"
	"cellar/shard"
	"cellar/shard/keys"
	"cellar/shard/ops"
)

// address names a cell within a row: by its column, and in a dynamic family also by its qualifier.
type address struct {
	position  int
	qualifier string
}

// history finds the older versions of one cell. Their keys start with its prefix.
type history struct {
	space  keys.Space
	bucket keys.Family
	prefix []byte
}

func (t *table) historyOf(buffer, rowKey []byte, a address) history {
	f := t.places[a.position].family
	prefix := append(buffer[:0], rowKey...)
	if f.Dynamic {
		prefix = append(binary.AppendUvarint(prefix, uint64(len(a.qualifier))), a.qualifier...)
	} else {
		prefix = binary.AppendUvarint(prefix, uint64(t.Columns[a.position].ID))
	}
	return history{t.Space, f.history(), prefix}
}

func (h history) key(version int64) []byte {
	return record.AppendVersionKey(keys.New(h.space, h.bucket, h.prefix), version)
}

// span holds the versions from newest down to oldest.
func (h history) span(newest, oldest int64) keys.Span {
	prefix := slices.Clip(h.prefix)
	return keys.Span{
		Space: h.space, Family: h.bucket,
		Start: record.AppendVersionKey(prefix, newest), End: append(record.AppendVersionKey(prefix, oldest), 0),
	}
}

// versions edits one cell of a locked row: its newest version in memory, the older ones in place.
// Apart from what it removes, each operation costs the same however many versions there are.
type versions struct {
	txn *Txn
	retention
	newest  record.Cell
	history history
	// touched is set once anything has changed.
	touched bool
	scan    shard.Iterator
}

// nextVersion returns the version of a write that names none.
func (v *versions) nextVersion(now int64) int64 {
	if !v.newest.Present || v.newest.Version < now {
		return now
	}
	return min(v.newest.Version, math.MaxInt64-1) + 1
}

// put adds a version to a tidy cell, or replaces the one with its number.
func (v *versions) put(ctx context.Context, c record.Cell) (err error) {
	old := v.newest
	c.Present, c.Older, v.touched = true, old.Older, true
	switch {
	case !old.Present || c.Version == old.Version:
		v.newest = c
	case c.Version > old.Version:
		if v.newest = c; v.most > 1 {
			err = v.addOlder(old, true, true)
		}
	case v.most > 1:
		var stored shard.Value
		if stored, err = v.txn.cells.Get(ctx, nil, v.history.key(c.Version), v.txn.latest()); err == nil {
			err = v.addOlder(c, !stored.Found, false)
		}
	}
	if err != nil {
		return err
	}
	return v.tidy(ctx)
}

// addOlder stores a version behind the newest. onTop says that it is above all that are there.
func (v *versions) addOlder(c record.Cell, isNew, onTop bool) error {
	older := &v.newest.Older
	rising := older.Count == 0 || onTop && older.FirstExpiry != 0 && older.LastExpiry != 0 && older.LastExpiry <= deadline(&c)
	if count(older, &c, isNew); rising {
		older.LastExpiry = deadline(&c)
	} else {
		older.LastExpiry = 0
	}
	c.Older = record.Older{}
	return v.txn.write(ops.Op{Key: v.history.key(c.Version), Value: record.AppendLone(nil, &c)})
}

func deadline(c *record.Cell) int64 { return cmp.Or(c.ExpiresAt, math.MaxInt64) }

func count(older *record.Older, c *record.Cell, isNew bool) {
	if older.Count == 0 {
		*older = record.Older{Oldest: c.Version}
	}
	if isNew {
		older.Count++
	}
	older.Oldest = min(older.Oldest, c.Version)
	if c.ExpiresAt != 0 && (older.FirstExpiry == 0 || c.ExpiresAt < older.FirstExpiry) {
		older.FirstExpiry = c.ExpiresAt
	}
}

func (v *versions) removeOlder(version int64) error {
	v.touched = true
	if v.newest.Older.Count--; v.newest.Older.Count == 0 {
		v.newest.Older = record.Older{}
	}
	return v.txn.write(ops.Op{Key: v.history.key(version), Delete: true})
}

// remove deletes one version of a tidy cell, and reports whether it was there.
func (v *versions) remove(ctx context.Context, version int64) (bool, error) {
	switch {
	case !v.newest.Present || version > v.newest.Version:
		return false, nil
	case version < v.newest.Version:
		stored, err := v.txn.cells.Get(ctx, nil, v.history.key(version), v.txn.latest())
		if !stored.Found || err != nil {
			return false, err
		}
		return true, v.removeOlder(version)
	}
	var uncovered record.Cell
	err := v.eachOlder(ctx, false, 1, func(c record.Cell) (bool, error) {
		uncovered = c
		uncovered.Value = slices.Clone(c.Value)
		err := v.removeOlder(c.Version)
		uncovered.Older = v.newest.Older
		return false, err
	})
	v.newest, v.touched = uncovered, true
	return true, err
}

// eachOlder passes the older versions to visit, from the newest or the oldest, until it returns false.
func (v *versions) eachOlder(ctx context.Context, fromOldest bool, expected int, visit func(record.Cell) (bool, error)) error {
	if v.newest.Older.Count == 0 {
		return nil
	}
	// The bounds keep the scan off the tombstones of versions that were removed before.
	v.txn.cells.Scan(&v.scan, v.history.span(v.newest.Version-1, v.newest.Older.Oldest), fromOldest, v.txn.latest(), expected)
	for {
		more, err := v.scan.Next(ctx)
		if more {
			more, err = visit(record.Lone(v.scan.Value))
		}
		if !more || err != nil {
			return err
		}
	}
}

// tidy removes the versions that the retention hides.
func (v *versions) tidy(ctx context.Context) error {
	if v.timeless(&v.newest) && v.newest.Older.Count == 0 && v.newest.Value != nil {
		return nil
	}
	now := v.txn.clock()
	if !v.untidy(&v.newest, now) {
		return nil
	}
	v.touched = true
	gone := v.hides(0, &v.newest, now)
	if older := &v.newest.Older; !gone && (older.LastExpiry != 0 || !due(older.FirstExpiry, now)) {
		return v.eachOlder(ctx, true, 2, func(c record.Cell) (bool, error) {
			if v.hides(older.Count, &c, now) {
				return true, v.removeOlder(c.Version)
			}
			if older.Oldest = c.Version; older.LastExpiry != 0 {
				older.FirstExpiry = c.ExpiresAt
			}
			return false, nil
		})
	}
	var kept record.Older
	hiding, above := gone, int64(math.MaxInt64)
	err := v.eachOlder(ctx, false, 0, func(c record.Cell) (bool, error) {
		if hiding = hiding || v.hides(kept.Count+1, &c, now); hiding {
			return true, v.removeOlder(c.Version)
		}
		if count(&kept, &c, true); kept.Count == 1 {
			kept.LastExpiry = deadline(&c)
		} else if deadline(&c) > above {
			kept.LastExpiry = 0
		}
		above = deadline(&c)
		return true, nil
	})
	if v.newest.Older = kept; gone {
		v.newest = record.Cell{}
	}
	return err
}
