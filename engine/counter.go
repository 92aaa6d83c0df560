package engine

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sync"

	"cellar/catalog"
	"cellar/shard/keys"
	"cellar/shard/ops"
)

// The numbers of the engine's own counters. That of a table's AUTO_INCREMENT is its space.
const (
	idCounter = 1 + iota
	rowSpaceCounter
	indexSpaceCounter
)

// counter hands out rising numbers from one, and never the same twice. It reserves them durably in
// blocks, so a crash leaves a gap and a clean stop does not.
type counter struct {
	engine *Engine
	key    []byte

	mu sync.Mutex
	// used is the last number handed out, and reserved the last that may be without a write.
	used, reserved uint64
	// ahead is how far the last reservation reached past what was needed.
	ahead uint64
}

func (e *Engine) newCounter(number uint32) *counter {
	return &counter{engine: e, key: metadataKey(countersBucket, number)}
}

func (c *counter) record(reserved uint64) ops.Op {
	return ops.Op{Key: c.key, Value: binary.BigEndian.AppendUint64(nil, reserved)}
}

func (c *counter) restore(record []byte) { c.reset(binary.BigEndian.Uint64(record)) }

// reset takes on a value that is stored, or will be before anyone else sees the counter.
func (c *counter) reset(used uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used, c.reserved, c.ahead = used, used, 0
}

func (c *counter) last() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.used
}

// next returns the first of count unused numbers. Past greatest, the most that its user can hold,
// they may repeat.
func (c *counter) next(ctx context.Context, count, greatest uint64) (uint64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := min(c.used, math.MaxUint64-1) + 1
	return first, c.advance(ctx, min(c.used, math.MaxUint64-count)+count, greatest)
}

// observe keeps next above a number that was chosen elsewhere.
func (c *counter) observe(ctx context.Context, used, greatest uint64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.advance(ctx, max(used, c.used), greatest)
}

func (c *counter) advance(ctx context.Context, used, greatest uint64) error {
	if used > c.reserved {
		// Blocks grow with demand, but a crash must waste little of the numbers used or of those left.
		const share = 16
		wanted := 2 * (c.ahead + min(used-c.reserved, math.MaxUint64/4))
		ahead := min(wanted, used/share+share, (greatest-min(used, greatest))/share)
		if err := c.engine.writeMetadata(ctx, c.record(used+ahead)); err != nil {
			return err
		}
		c.reserved, c.ahead = used+ahead, ahead
	}
	c.used = used
	return nil
}

// releaseCounters gives back what is reserved and unused.
func (e *Engine) releaseCounters() error {
	var writes []ops.Op
	for _, t := range e.schema.Load().tables {
		c := t.state.autoIncrement
		c.mu.Lock()
		if c.reserved > c.used {
			c.reserved, writes = c.used, append(writes, c.record(c.used))
		}
		c.mu.Unlock()
	}
	return e.writeMetadata(context.Background(), writes...)
}

var errExhausted = errors.New("the data folder has used up its ids for tables and indexes")

func (c *counter) nextOf(ctx context.Context, first, end uint32) (uint32, error) {
	n, err := c.next(ctx, 1, uint64(end-first))
	if err == nil && n >= uint64(end-first) {
		err = errExhausted
	}
	return first + uint32(n), err
}

func (e *Engine) newID(ctx context.Context) (catalog.ID, error) {
	id, err := e.ids.nextOf(ctx, 0, math.MaxUint32)
	return catalog.ID(id), err
}

func (e *Engine) newRowSpace(ctx context.Context) (keys.Space, error) {
	space, err := e.rowSpaces.nextOf(ctx, uint32(firstRowSpace), uint32(firstIndexSpace))
	return keys.Space(space), err
}

// newIndexSpace keeps an index beside its rows, unless both are meant to spread.
func (e *Engine) newIndexSpace(ctx context.Context, t *catalog.Table, index *catalog.Index) (keys.Space, error) {
	if index.Kind != catalog.GlobalAsync || t.Partitioning.Slots == 0 {
		return e.newRowSpace(ctx)
	}
	space, err := e.indexSpaces.nextOf(ctx, uint32(firstIndexSpace), uint32(keys.End.Space))
	return keys.Space(space), err
}

// autoIncrementOf returns the position of a table's AUTO_INCREMENT column, or -1, and the most that it holds.
func autoIncrementOf(t *catalog.Table) (position int, greatest uint64) {
	position = slices.IndexFunc(t.Columns, func(c catalog.Column) bool { return c.AutoIncrement })
	if position < 0 || !t.Columns[position].Type.Kind.IsInteger() {
		return -1, math.MaxUint64
	}
	_, greatest = t.Columns[position].Type.IntegerRange()
	return position, greatest
}

// positive returns the number in an integer cell, or zero if it is NULL or negative.
func positive(t *catalog.Type, cell []byte) uint64 {
	if cell == nil || !t.Unsigned && catalog.Int(cell) < 0 {
		return 0
	}
	return catalog.Uint(cell)
}

func (e *Engine) autoIncrement(t *catalog.Table) *counter {
	if state, ok := e.states.Load(t.Space); ok {
		return state.(*spaceState).autoIncrement
	}
	return nil
}

// NextAutoIncrement returns a number that the table has not used. The caller holds the table's
// lock, and refuses a number that the column cannot hold.
func (e *Engine) NextAutoIncrement(ctx context.Context, t *catalog.Table) (uint64, error) {
	return e.ReserveAutoIncrement(ctx, t, 1)
}

// ReserveAutoIncrement is NextAutoIncrement for count numbers in a row. It returns the first.
func (e *Engine) ReserveAutoIncrement(ctx context.Context, t *catalog.Table, count uint64) (uint64, error) {
	c := e.autoIncrement(t)
	if c == nil {
		return 0, ErrSchemaChanged
	}
	_, greatest := autoIncrementOf(t)
	return c.next(ctx, count, greatest)
}

// ObserveAutoIncrement keeps later numbers above one that a statement chose itself.
func (e *Engine) ObserveAutoIncrement(ctx context.Context, t *catalog.Table, used uint64) error {
	c := e.autoIncrement(t)
	if c == nil {
		return ErrSchemaChanged
	}
	_, greatest := autoIncrementOf(t)
	return c.observe(ctx, used, greatest)
}

// PeekAutoIncrement returns the number that the table would be given next.
func (e *Engine) PeekAutoIncrement(t *catalog.Table) uint64 {
	if c := e.autoIncrement(t); c != nil {
		return min(c.last(), math.MaxUint64-1) + 1
	}
	return 1
}
