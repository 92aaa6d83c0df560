package engine

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"cellar/indexes"
	"cellar/shard"
	"cellar/shard/keys"
)

// lockingState is what a locking read remembers beside its place.
//
// It finds candidates in a fresh snapshot, locks each, and reads its latest commit. The transaction
// that it waited for may have changed what the scan should find. A scan by row key then looks again
// from the last row that it returned. A scan by index cannot, since rows move within an index and
// it would miss those that moved behind it. It keeps its snapshot, in which each row has one entry,
// and judges each row by where it is now.
//
// A row may also have been given another key, anywhere in the scan. So after a candidate has gone
// or the snapshot has been renewed, the scan makes one more pass for the rows that it has not
// returned. Where order counts, it can only look again at what lies ahead.
type lockingState struct {
	// returned is where the last row was found.
	returned position
	any      bool
	// postponed holds the rows that have moved ahead in the index, the nearest last.
	postponed []postponedRow
	// pending is set while the scan's key has not been dealt with, and ended once it has no more.
	pending, ended bool
	// lockedAbsent is set once the unique values that no row has are locked.
	lockedAbsent bool

	// lost is set if this pass may have missed a row. taken holds the keys of the rows that the
	// pass has returned, each after its length, and earlier those of the passes before.
	lost    bool
	taken   []byte
	earlier map[string]bool
}

type postponedRow struct{ entry, rowKey []byte }

func (s *lockingState) reset() {
	*s = lockingState{returned: position{key: s.returned.key[:0]}, taken: s.taken[:0:min(cap(s.taken), keptBytes)]}
}

func (c *Cursor) nextLocked(ctx context.Context) (bool, error) {
	s, next := &c.locking, c.nextLockedByKey
	if c.index != nil {
		next = c.nextLockedByIndex
	}
	for {
		found, err := next(ctx)
		if found && c.scan.Unordered {
			s.taken = append(binary.BigEndian.AppendUint16(s.taken, uint16(len(c.rows.key))), c.rows.key...)
		}
		if found || err != nil || !s.lost || !c.scan.Unordered {
			return found, err
		}
		if s.earlier == nil {
			s.earlier = map[string]bool{}
		}
		for rest := s.taken; len(rest) > 0; {
			end := 2 + int(binary.BigEndian.Uint16(rest))
			s.earlier[string(rest[2:end])], rest = true, rest[end:]
		}
		if err := c.restart(ctx); err != nil {
			return false, err
		}
	}
}

func (c *Cursor) nextLockedByKey(ctx context.Context) (bool, error) {
	s, k := &c.locking, &c.keys
	for more, err := k.next(ctx); ; {
		if !more || err != nil {
			return false, err
		}
		found, gone, waited, failure := c.lockRow(ctx, k.key)
		switch {
		case failure != nil:
			return false, failure
		case (waited || gone) && !k.unread:
			s.lost = s.lost || len(s.returned.key) > 0
			more, err = k.resume(ctx, &s.returned, c.txn.cells.Snapshot())
		case found:
			k.mark(&s.returned)
			return true, nil
		default:
			more, err = k.next(ctx)
		}
	}
}

// lockRow locks and reads a candidate, unless it is to be passed over.
func (c *Cursor) lockRow(ctx context.Context, rowKey []byte) (found, gone, waited bool, err error) {
	if c.locking.earlier[string(rowKey)] {
		return false, false, false, nil
	}
	locked, waited, err := c.lock(ctx, c.rows.anchorKey(rowKey))
	if locked {
		found, err = c.fetchLocked(ctx, rowKey)
	}
	return found, locked && !c.rows.leading.Found && !c.rows.leading.Own, waited, err
}

func (c *Cursor) lock(ctx context.Context, key []byte) (locked, waited bool, err error) {
	patience := c.txn.Settings.LockWait
	if c.scan.Wait != Wait {
		patience = 0
	}
	waited, err = c.txn.lock(ctx, c.table, key, c.scan.Lock, patience)
	if c.scan.Wait == SkipLocked && errors.Is(err, ErrLockBusy) {
		return false, false, nil
	}
	return err == nil, waited, err
}

func (c *Cursor) fetchLocked(ctx context.Context, rowKey []byte) (bool, error) {
	found, err := c.rows.fetch(ctx, rowKey, shard.View{At: keys.Latest, Writes: c.keys.view.Writes})
	if last := &c.txn.lastLocked; found && c.scan.Lock == Exclusive {
		bytes := append(last.value.Bytes[:0], c.rows.leading.Bytes...)
		*last = lockedAnchor{c.table.appendKey(last.key[:0], anchorBucket, rowKey), c.rows.leading, c.keys.view.Writes}
		last.value.Bytes = bytes
	}
	return found, err
}

// currentEntry returns the key that the row just read has in the index.
func (c *Cursor) currentEntry() []byte {
	c.index.Derive(&c.entry, c.rows.row, c.rowKey)
	return c.entry.Key[keys.PrefixLen:]
}

func (c *Cursor) precedes(a, b []byte) bool {
	if c.scan.Reverse {
		a, b = b, a
	}
	return bytes.Compare(a, b) < 0
}

func (c *Cursor) nextLockedByIndex(ctx context.Context) (found bool, err error) {
	s, k := &c.locking, &c.keys
	for !found && err == nil {
		if !s.pending && !s.ended {
			if s.pending, err = k.next(ctx); err != nil {
				return false, err
			}
			s.ended = !s.pending
		}
		switch last := len(s.postponed) - 1; {
		case last >= 0 && (s.ended || c.precedes(s.postponed[last].entry, k.key)):
			c.rowKey, s.postponed = append(c.rowKey[:0], s.postponed[last].rowKey...), s.postponed[:last]
			found, err = c.fetchLocked(ctx, c.rowKey)
		case s.pending:
			s.pending = false
			found, err = c.judgeEntry(ctx)
		case s.any || s.lockedAbsent || !c.index.Unique || !c.onlyWholeKeys():
			return false, nil
		default:
			err = c.lockAbsent(ctx)
		}
	}
	if s.any = true; found && !c.scan.Unordered {
		if entry := c.currentEntry(); len(s.returned.key) == 0 || c.precedes(s.returned.key, entry) {
			s.returned.key = append(s.returned.key[:0], entry...)
		}
	}
	return found, err
}

// judgeEntry locks the row of the scan's entry, and reports whether it is the one to return.
func (c *Cursor) judgeEntry(ctx context.Context) (bool, error) {
	s, k := &c.locking, &c.keys
	c.rowKey = indexes.AppendRowKey(c.rowKey[:0], k.key, k.value)
	found, gone, _, err := c.lockRow(ctx, c.rowKey)
	switch s.lost = s.lost || gone; {
	case err != nil:
		return false, err
	case found && bytes.Equal(c.currentEntry(), k.key):
		return true, nil
	case !s.any && (gone || found && c.rows.leading.At > k.view.At):
		// The row has gone or moved, and another may have taken its place.
		return false, c.restart(ctx)
	case gone && !c.scan.Unordered:
		last := s.returned.key
		k.intervals.dropThrough(bytes.Clone(last), c.scan.Reverse)
		err := c.restart(ctx)
		s.any, s.returned.key = true, last
		return false, err
	case !found || !k.intervals.contains(c.currentEntry()):
		return false, nil
	case c.scan.Unordered || c.precedes(c.currentEntry(), k.key):
		return true, nil
	}
	row := postponedRow{bytes.Clone(c.currentEntry()), bytes.Clone(c.rowKey)}
	place := slices.IndexFunc(s.postponed, func(other postponedRow) bool { return c.precedes(other.entry, row.entry) })
	if place < 0 {
		place = len(s.postponed)
	}
	s.postponed = slices.Insert(s.postponed, place, row)
	return false, nil
}

// lockAbsent keeps others from taking the unique values that were looked for, and looks again.
func (c *Cursor) lockAbsent(ctx context.Context) error {
	for _, in := range c.keys.intervals.list {
		if _, _, err := c.lock(ctx, keys.New(c.index.Space, 0, in.start)); err != nil {
			return err
		}
	}
	c.locking.lockedAbsent = true
	return c.restart(ctx)
}

// restart begins a pass, as of now.
func (c *Cursor) restart(ctx context.Context) error {
	w := c.keys.walk
	w.view.At = c.txn.cells.Snapshot()
	c.keys.start(w)
	c.locking = lockingState{lockedAbsent: c.locking.lockedAbsent, earlier: c.locking.earlier}
	if c.index == nil {
		return nil
	}
	return c.index.Await(ctx, c.txn.engine.node, w.view.At)
}
