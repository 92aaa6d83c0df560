package engine

import (
	"context"
	"fmt"
	"time"

	"cellar/catalog"
	"cellar/engine/record"
	"cellar/shard"
	"cellar/shard/keys"
	"cellar/shard/locks"
	"cellar/shard/ops"
)

// Settings are a session's choices for its transactions.
type Settings struct {
	// ReadCommitted gives each statement a snapshot of its own.
	ReadCommitted bool
	// EventualIndexes lets plain reads use an async index as it is.
	EventualIndexes bool
	// LockWait is the patience for a row's lock, and TableWait that for a table's.
	LockWait, TableWait time.Duration
}

// Txn is a transaction. After Commit or Rollback it is a new one.
type Txn struct {
	Settings Settings

	engine *Engine
	cells  *shard.Txn
	// snapshot is zero until a plain read needs it.
	snapshot keys.Timestamp
	// statement counts the writes made before the running statement.
	statement int
	// now is the running statement's time, or zero until expiry has to be judged.
	now int64
	// used holds the tables whose locks are shared.
	used map[*catalog.Table]*table
	// change is set during a schema change.
	change *Change

	editor editor
	// lastLocked spares a write from reading again the anchor that a cursor has just locked.
	lastLocked lockedAnchor
}

type lockedAnchor struct {
	key   []byte
	value shard.Value
	// writes is how many the transaction had made at the time.
	writes int
}

// Savepoint is a point in a transaction.
type Savepoint struct{ writes int }

// NewTxn returns a transaction, which holds nothing until it is used.
func (e *Engine) NewTxn() *Txn {
	t := &Txn{
		Settings: Settings{LockWait: 50 * time.Second, TableWait: 365 * 24 * time.Hour},
		engine:   e, cells: e.node.Begin(), used: map[*catalog.Table]*table{},
	}
	t.editor.txn = t
	return t
}

func (t *Txn) schema() *schema {
	if t.change != nil {
		return t.change.draft()
	}
	return t.engine.schema.Load()
}

// Catalog returns the newest catalog, or during a schema change its draft.
func (t *Txn) Catalog() *catalog.Catalog { return t.schema().catalog }

// StartStatement marks where AbortStatement goes back to, and which writes plain reads see.
func (t *Txn) StartStatement() {
	t.statement, t.now = t.cells.Writes(), 0
	if t.Settings.ReadCommitted || t.snapshot == 0 {
		t.snapshot = 0
		t.cells.ReleaseSnapshots()
	}
}

// AbortStatement takes back the writes of the running statement. Its locks stay.
func (t *Txn) AbortStatement() { t.RollbackTo(Savepoint{t.statement}) }

// Savepoint returns the present point.
func (t *Txn) Savepoint() Savepoint { return Savepoint{t.cells.Writes()} }

// RollbackTo takes back the writes made since a point. Their locks stay.
func (t *Txn) RollbackTo(point Savepoint) {
	t.cells.RollbackTo(point.writes)
	t.statement = min(t.statement, point.writes)
	t.lastLocked.key = t.lastLocked.key[:0]
}

// TakeSnapshot fixes what plain reads see, if no read has done so yet.
func (t *Txn) TakeSnapshot() {
	if t.snapshot == 0 {
		t.snapshot = t.cells.Snapshot()
	}
}

// Commit makes the writes durable and ends the transaction, also when it fails.
func (t *Txn) Commit(ctx context.Context) error {
	defer t.Rollback()
	return t.cells.Publish(ctx, false)
}

// Rollback ends the transaction and leaves nothing behind.
func (t *Txn) Rollback() {
	t.cells.Rollback()
	t.forget()
	clear(t.used)
	if cap(t.lastLocked.value.Bytes) > keptBytes || t.editor.large {
		t.lastLocked, t.editor = lockedAnchor{}, editor{txn: t}
	}
}

func (t *Txn) forget() {
	t.snapshot, t.statement, t.now = 0, 0, 0
	t.lastLocked.key = t.lastLocked.key[:0]
}

// publish commits the writes so far and keeps the locks. Later reads see them.
func (t *Txn) publish(ctx context.Context) error {
	defer t.forget()
	return t.cells.Publish(ctx, false)
}

// publishIfLarge bounds the memory of a job whose writes nobody can see until it ends.
func (t *Txn) publishIfLarge(ctx context.Context) error {
	if t.cells.Size() < stepBytes {
		return nil
	}
	return t.publish(ctx)
}

// clock returns the time by which the running statement judges expiry.
func (t *Txn) clock() int64 {
	if t.now == 0 {
		t.now = record.Micros(t.engine.node.Now())
	}
	return t.now
}

// shows reports whether the newest version of a cell can be seen.
func (t *Txn) shows(f *family, newest *record.Cell) bool {
	var now int64
	if !f.timeless(newest) {
		now = t.clock()
	}
	return newest.Present && !f.hides(0, newest, now)
}

// Use keeps a table's definition from changing until the transaction ends. Every read and write
// does so too. It fails with ErrSchemaChanged if the descriptor is not the table's newest.
func (t *Txn) Use(ctx context.Context, descriptor *catalog.Table) error {
	_, err := t.use(ctx, descriptor)
	return err
}

func (t *Txn) use(ctx context.Context, descriptor *catalog.Table) (*table, error) {
	if resolved := t.used[descriptor]; resolved != nil {
		return resolved, nil
	}
	resolved, err := t.lockTable(ctx, descriptor, Shared)
	if err != nil {
		return nil, err
	}
	if resolved.Disabled && !t.owns(resolved) {
		return nil, &DisabledError{resolved.Name}
	}
	t.used[descriptor] = resolved
	return resolved, nil
}

// LockTable locks a table until the transaction ends. Exclusive keeps out even plain reads.
func (t *Txn) LockTable(ctx context.Context, descriptor *catalog.Table, mode LockMode) error {
	_, err := t.lockTable(ctx, descriptor, mode)
	return err
}

func (t *Txn) lockTable(ctx context.Context, descriptor *catalog.Table, mode LockMode) (*table, error) {
	resolved := t.schema().tables[descriptor.ID]
	if resolved == nil || resolved.Table != descriptor {
		return nil, ErrSchemaChanged
	}
	if _, err := t.cells.Lock(ctx, resolved.lockKey, mode, t.Settings.TableWait); err != nil {
		return nil, err
	}
	if t.schema().tables[descriptor.ID] != resolved {
		return nil, ErrSchemaChanged
	}
	return resolved, nil
}

// owns reports whether a schema change has the table to itself, so that its rows need no locks.
func (t *Txn) owns(resolved *table) bool { return t.change != nil && t.change.owned[resolved.ID] }

// lock locks a key of a table or of its index, and reports whether that meant waiting.
func (t *Txn) lock(ctx context.Context, of *table, key []byte, mode locks.Mode, patience time.Duration) (bool, error) {
	if t.owns(of) {
		return false, nil
	}
	waited, err := t.cells.Lock(ctx, key, mode, patience)
	if waited {
		t.now = 0
	}
	return waited, err
}

// latest is the view of a write, which holds the lock of what it reads.
func (t *Txn) latest() shard.View { return shard.View{At: keys.Latest, Writes: t.cells.Writes()} }

func (t *Txn) write(op ops.Op) error {
	if t.cells.Size()+len(op.Key)+len(op.Value) > MaxTransactionBytes {
		return fmt.Errorf("the transaction is %w: it may write up to %d MiB", ErrTooLarge, MaxTransactionBytes>>20)
	}
	t.cells.Write(op)
	return nil
}
