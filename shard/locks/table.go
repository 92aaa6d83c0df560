// Package locks holds a leader's row locks in memory, and finds deadlocks among them.
//
// Any key can be locked, present or not. Waiters are served in order of arrival, except that a
// holder who wants to upgrade goes first. All methods are safe for concurrent use, but an owner
// makes one call at a time.
package locks

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// Owner identifies a transaction.
type Owner uint64

// Mode is the strength of a lock.
type Mode uint8

// The modes, weakest first.
const (
	None Mode = iota
	Shared
	Exclusive
)

// Errors of Acquire. After any of them the owner holds what it held before.
var (
	ErrBusy     = errors.New("the lock is held by another transaction")
	ErrTimeout  = errors.New("lock wait timeout exceeded")
	ErrDeadlock = errors.New("deadlock found when trying to get a lock")
)

// Table is the locks of one shard.
type Table struct {
	graph *Graph

	mu    sync.Mutex
	locks map[string]*lock
	// held is the start of each owner's list of locks.
	held map[Owner]*hold
	peak int
	// spare holds locks that were given up, since most live for one statement.
	spare []*lock
}

type lock struct {
	key     string
	mode    Mode
	holders []Owner
	queue   []*waiter
	// first and firstHold let the usual lock, with one holder, be a single allocation.
	first     [1]Owner
	firstHold hold
}

type hold struct {
	lock *lock
	next *hold
}

type waiter struct {
	owner   Owner
	mode    Mode
	granted chan struct{}
}

// shrinkAbove is the size past which an emptied map is replaced, since maps never shrink.
const shrinkAbove = 1 << 14

const maxSpare = 256

// NewTable returns an empty table whose waits are recorded in graph.
func NewTable(graph *Graph) *Table {
	return &Table{graph: graph, locks: map[string]*lock{}, held: map[Owner]*hold{}}
}

// Acquire locks a key until Release, and reports whether that meant waiting. With no patience it
// fails with ErrBusy in place of waiting.
func (t *Table) Acquire(ctx context.Context, owner Owner, key []byte, mode Mode, patience time.Duration) (waited bool, err error) {
	t.mu.Lock()
	l := t.locks[string(key)]
	if l == nil {
		l = t.newLock(key)
		t.locks[l.key] = l
		t.peak = max(t.peak, len(t.locks))
	}
	holds := slices.Contains(l.holders, owner)
	if (holds && l.mode >= mode) || ((holds || len(l.queue) == 0) && l.admits(owner, mode)) {
		t.grant(l, owner, mode)
		t.mu.Unlock()
		return false, nil
	}
	if patience <= 0 {
		t.mu.Unlock()
		return false, ErrBusy
	}
	w := &waiter{owner: owner, mode: mode, granted: make(chan struct{})}
	place := len(l.queue)
	if holds {
		place = 0
	}
	if !t.graph.add(ctx, owner, l.blockers(w, place)) {
		t.mu.Unlock()
		return false, ErrDeadlock
	}
	l.queue = slices.Insert(l.queue, place, w)
	t.refresh(l, place+1)
	t.mu.Unlock()
	return true, t.await(ctx, l, w, patience)
}

func (t *Table) await(ctx context.Context, l *lock, w *waiter, patience time.Duration) (err error) {
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case <-w.granted:
		return nil
	case <-timer.C:
		err = ErrTimeout
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	place := slices.Index(l.queue, w)
	if place < 0 {
		return nil // It was granted meanwhile.
	}
	l.queue = slices.Delete(l.queue, place, place+1)
	t.refresh(l, place)
	t.graph.remove(w.owner)
	t.advance(l)
	return err
}

// admits reports whether the holders leave room for a request.
func (l *lock) admits(owner Owner, mode Mode) bool {
	return len(l.holders) == 0 || (mode == Shared && l.mode == Shared) || (len(l.holders) == 1 && l.holders[0] == owner)
}

// blockers returns whom a waiter at a place in the queue waits for. Naming only the one ahead of it
// is enough, since that one's own waits lead on to the holders.
func (l *lock) blockers(w *waiter, place int) blockers {
	if place > 0 {
		return blockers{[]Owner{l.queue[place-1].owner}, true}
	}
	return blockers{owners: slices.DeleteFunc(slices.Clone(l.holders), func(o Owner) bool { return o == w.owner })}
}

// refresh tells the graph whom the waiter at a place, if there is one, now waits for.
func (t *Table) refresh(l *lock, place int) {
	if place < len(l.queue) {
		t.graph.redirect(l.queue[place].owner, l.blockers(l.queue[place], place))
	}
}

func (t *Table) grant(l *lock, owner Owner, mode Mode) {
	l.mode = max(l.mode, mode)
	if slices.Contains(l.holders, owner) {
		return
	}
	h := &l.firstHold
	if h.lock != nil {
		h = new(hold)
	}
	*h = hold{lock: l, next: t.held[owner]}
	t.held[owner] = h
	l.holders = append(l.holders, owner)
}

// advance grants the lock to those at the head of its queue whom it now admits.
func (t *Table) advance(l *lock) {
	var granted []*waiter
	for len(l.queue) > 0 && l.admits(l.queue[0].owner, l.queue[0].mode) {
		w := l.queue[0]
		l.queue = l.queue[1:]
		t.grant(l, w.owner, w.mode)
		t.graph.remove(w.owner)
		granted = append(granted, w)
	}
	t.refresh(l, 0)
	// They wake only now, when the graph no longer shows anyone waiting behind them by mistake.
	for _, w := range granted {
		close(w.granted)
	}
	if len(l.holders) == 0 {
		if delete(t.locks, l.key); len(t.spare) < maxSpare {
			t.spare = append(t.spare, l)
		}
	}
}

func (t *Table) newLock(key []byte) (l *lock) {
	if last := len(t.spare) - 1; last >= 0 {
		l, t.spare = t.spare[last], t.spare[:last]
	} else {
		l = new(lock)
		l.holders = l.first[:0]
	}
	l.key = string(key)
	return l
}

// Release gives up all of an owner's locks.
func (t *Table) Release(owner Owner) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for h := t.held[owner]; h != nil; {
		l, next := h.lock, h.next
		*h = hold{}
		place := slices.Index(l.holders, owner)
		if l.holders = slices.Delete(l.holders, place, place+1); len(l.holders) == 0 {
			l.mode = None
		}
		t.advance(l)
		h = next
	}
	delete(t.held, owner)
	if t.peak > shrinkAbove && len(t.locks) == 0 {
		t.locks, t.peak = map[string]*lock{}, 0
	}
}
