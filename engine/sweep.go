package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"cellar/catalog"
	"cellar/engine/record"
	"cellar/shard"
	"cellar/shard/keys"
)

// sweepStepKeys is how many keys a sweep looks at in one transaction.
const sweepStepKeys = 2048

// sweep removes from one table what has expired or was pushed out, a step at a time. It looks
// without locks, and locks only the rows that it cleans. One that is in use is left for next time.
type sweep struct {
	txn   *Txn
	table *table
	// from is the first row not finished. In it, family counts the families done, and qualifier
	// is the first not done in the next.
	from, qualifier []byte
	family          int
	// left is what the step may still look at.
	left        int
	view        shard.View
	seen        editor
	rows, cells shard.Iterator
}

// step sweeps some more, and reports whether that was all. The caller commits.
func (s *sweep) step(ctx context.Context) (done bool, err error) {
	t := s.txn
	s.left, s.view, s.seen.txn = sweepStepKeys, shard.View{At: t.cells.Snapshot()}, t
	t.cells.Scan(&s.rows, keys.Span{Space: s.table.Space, Family: anchorBucket, Start: slices.Clone(s.from)}, false, s.view, 0)
	for s.left > 0 && t.cells.Size() < stepBytes {
		if found, err := s.rows.Next(ctx); !found {
			return err == nil, err
		}
		if !slices.Equal(s.rows.Key, s.from) {
			s.from, s.family, s.qualifier = append(s.from[:0], s.rows.Key...), 0, nil
		}
		before := t.Savepoint()
		finished, err := s.row(ctx)
		if errors.Is(err, ErrLockBusy) {
			t.RollbackTo(before)
		} else if err != nil || !finished {
			return false, err
		}
		s.from, s.family, s.qualifier = append(s.from, 0), 0, nil
		s.left--
	}
	return false, nil
}

func (s *sweep) row(ctx context.Context) (finished bool, err error) {
	seen, e := &s.seen, &s.txn.editor
	seen.reset(s.table, s.from)
	seen.existed = true
	seen.decode(0, shard.Value{Bytes: append(seen.packs[0].bytes[:0], s.rows.Value...), Found: true})
	if err := seen.loadAll(ctx, s.view); err != nil {
		return false, err
	}
	if expired, err := seen.expired(ctx, s.view); err != nil {
		return false, err
	} else if expired {
		return true, e.open(ctx, s.table, s.from)
	}
	for ; s.family < len(s.table.families); s.family, s.qualifier = s.family+1, nil {
		f := s.table.families[s.family]
		untidy, whole, err := s.look(ctx, f)
		if err == nil && (untidy != nil || !f.Dynamic && seen.packs[f.pack].strays) {
			err = s.clean(ctx, f, untidy)
		}
		if err != nil || !whole {
			return false, err
		}
	}
	return true, nil
}

// look returns the cells of a family that may have something to remove, and whether it saw them all.
func (s *sweep) look(ctx context.Context, f *family) (untidy []address, whole bool, err error) {
	now := s.txn.clock()
	if !f.Dynamic {
		for _, position := range f.columns {
			if f.untidy(&s.seen.cells[position], now) {
				untidy = append(untidy, address{position: position})
			}
		}
		return untidy, true, nil
	}
	span := s.table.rowSpan(f.Bucket, s.from)
	span.Start = slices.Concat(s.from, s.qualifier)
	for s.txn.cells.Scan(&s.cells, span, false, s.view, 0); ; s.left-- {
		if found, err := s.cells.Next(ctx); !found {
			return untidy, true, err
		}
		qualifier := s.cells.Key[len(s.from):]
		if s.left <= 0 {
			s.qualifier = slices.Clone(qualifier)
			return untidy, false, nil
		}
		if cell := record.Lone(s.cells.Value); f.untidy(&cell, now) {
			untidy = append(untidy, address{f.columns[0], string(qualifier)})
		}
	}
}

func (s *sweep) clean(ctx context.Context, f *family, cells []address) error {
	e := &s.txn.editor
	if err := e.open(ctx, s.table, s.from); err != nil || !e.existed {
		return err
	}
	for _, a := range cells {
		v, err := e.edit(ctx, a)
		if err == nil {
			err = e.keep(a, v)
		}
		if err != nil {
			return err
		}
	}
	if !f.Dynamic {
		if err := e.load(ctx, f.pack); err != nil {
			return err
		}
		e.packs[f.pack].dirty = e.packs[f.pack].dirty || e.packs[f.pack].strays
	}
	return e.save(ctx)
}

// sweepOwned sweeps a table that a schema change has to itself.
func (t *Txn) sweepOwned(ctx context.Context, of *table) error {
	s := sweep{txn: t, table: of}
	for {
		done, err := s.step(ctx)
		if err == nil {
			err = t.publish(ctx)
		}
		if t.cells.ReleaseSnapshots(); done || err != nil {
			return err
		}
	}
}

// sweepShared sweeps a table beside its users. After each step it rests for a multiple of the time taken.
func (e *Engine) sweepShared(ctx context.Context, descriptor *catalog.Table, tableWait time.Duration, rest int) error {
	t := e.NewTxn()
	defer t.Rollback()
	t.Settings.LockWait, t.Settings.TableWait = 0, tableWait
	for s := (sweep{txn: t}); ; {
		began := time.Now()
		var done bool
		var err error
		if s.table, err = t.use(ctx, descriptor); err == nil {
			done, err = s.step(ctx)
		}
		if err == nil {
			err = t.Commit(ctx)
		}
		if done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Since(began) * time.Duration(rest)):
		}
	}
}

// Optimize removes a table's expired and deleted data now, and gives the room back. The transaction
// must not be open: a snapshot keeps what it can see.
func (t *Txn) Optimize(ctx context.Context, descriptor *catalog.Table) error {
	t.Rollback()
	if err := t.engine.sweepShared(ctx, descriptor, t.Settings.TableWait, 0); err != nil {
		return err
	}
	for _, outbox := range t.engine.node.Outboxes() {
		if err := outbox.Drain(ctx); err != nil {
			return err
		}
	}
	return t.engine.node.Compact(ctx)
}
