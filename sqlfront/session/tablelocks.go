package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/sqlerr"
)

// TableLocks holds what a server's sessions have taken with LOCK TABLES. Its zero value is ready.
//
// The engine's own table lock cannot serve: it does not tell readers from writers, and would shut
// out the holder's transactions too. It is taken only for a moment, to wait out the transactions
// that are under way. From then on Use keeps new ones away.
type TableLocks struct {
	// holders spares statements the mutex while nobody holds any lock.
	holders atomic.Int32
	waits   atomic.Int32

	mu   sync.Mutex
	held map[*Session]map[catalog.ID]bool // true for WRITE
	// released is closed when a holder lets go.
	released chan struct{}
}

// Waits counts the statements that wait for a holder.
func (l *TableLocks) Waits() int { return int(l.waits.Load()) }

// obstacle returns nil if s may use the table, and otherwise a channel that closes when that may have changed.
// The caller holds mu.
func (l *TableLocks) obstacle(s *Session, table catalog.ID, writes bool) chan struct{} {
	for holder, tables := range l.held {
		if exclusive, locked := tables[table]; locked && holder != s && (exclusive || writes) {
			return l.released
		}
	}
	return nil
}

func (s *Session) obstacle(t *catalog.Table, writes bool) chan struct{} {
	if s.tableLocks.holders.Load() == 0 {
		return nil
	}
	s.tableLocks.mu.Lock()
	defer s.tableLocks.mu.Unlock()
	return s.tableLocks.obstacle(s, t.ID, writes)
}

// Use is Txn.Use after any wait for another session's LOCK TABLES. Every route calls it for each
// table of a statement. After engine.ErrSchemaChanged the statement may be run again.
func (s *Session) Use(ctx context.Context, t *catalog.Table, writes bool) error {
	if exclusive, locked := s.locked[t.ID]; locked && writes && !exclusive {
		return sqlerr.New(sqlerr.TableLockedForRead, "Table '%s' was locked with a READ lock and can't be updated", t.Name)
	}
	if err := s.awaitTable(ctx, t, writes); err != nil {
		return err
	}
	if err := s.Txn.Use(ctx, t); err != nil {
		return err
	}
	if s.obstacle(t, writes) != nil {
		return engine.ErrSchemaChanged
	}
	return nil
}

func (s *Session) awaitTable(ctx context.Context, t *catalog.Table, writes bool) error {
	var timeout <-chan time.Time
	for released := s.obstacle(t, writes); released != nil; released = s.obstacle(t, writes) {
		if s.locked != nil { // Two holders could wait for each other.
			return sqlerr.New(sqlerr.TableNotLocked, "Table '%s' was not locked with LOCK TABLES", t.Name)
		}
		if timeout == nil {
			timeout = time.After(s.Txn.Settings.TableWait)
			s.tableLocks.waits.Add(1)
			defer s.tableLocks.waits.Add(-1)
		}
		select {
		case <-released:
		case <-timeout:
			return engine.ErrLockTimeout
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// LockTables commits, and swaps the session's table locks for these. True asks for WRITE.
func (s *Session) LockTables(ctx context.Context, wanted map[*catalog.Table]bool) error {
	if err := errors.Join(s.Commit(), s.UnlockTables()); err != nil {
		return err
	}
	defer s.Txn.Rollback()
	tables := slices.SortedFunc(maps.Keys(wanted), func(a, b *catalog.Table) int { return cmp.Compare(a.ID, b.ID) })
	locked := map[catalog.ID]bool{}
	for _, t := range tables {
		if err := s.awaitTable(ctx, t, wanted[t]); err != nil {
			return err
		}
		locked[t.ID] = wanted[t]
	}
	for _, t := range tables {
		if err := s.Txn.LockTable(ctx, t, engine.Exclusive); err != nil {
			return err
		}
	}
	return s.claim(locked)
}

func (s *Session) claim(locked map[catalog.ID]bool) error {
	l := s.tableLocks
	l.mu.Lock()
	defer l.mu.Unlock()
	for table, writes := range locked {
		if l.obstacle(s, table, writes) != nil {
			return engine.ErrSchemaChanged // Another session came first: start again.
		}
	}
	if l.held == nil {
		l.held, l.released = map[*Session]map[catalog.ID]bool{}, make(chan struct{})
	}
	l.held[s], s.locked = locked, locked
	l.holders.Add(1)
	return nil
}

// UnlockTables commits and lets go, if the session has locked any tables.
func (s *Session) UnlockTables() error {
	if s.locked == nil {
		return nil
	}
	defer s.releaseTables()
	return s.Commit()
}

func (s *Session) releaseTables() {
	if s.locked == nil {
		return
	}
	l := s.tableLocks
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.held, s)
	l.holders.Add(-1)
	close(l.released)
	l.released, s.locked = make(chan struct{}), nil
}
