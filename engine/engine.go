package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"cellar/catalog"
	"cellar/indexes"
	"cellar/shard"
	"cellar/shard/keys"
)

// Spaces come from three pools, and each pool starts as one shard.
const (
	metadataSpace keys.Space = 1
	// firstRowSpace starts the pool of tables, and of the indexes that are kept beside them.
	firstRowSpace keys.Space = 1 << 24
	// firstIndexSpace starts the pool of the async indexes of entity tables.
	firstIndexSpace keys.Space = 1 << 31
)

// Options say where an engine keeps its data and what it may use.
type Options struct {
	Dir string
	// MemoryBytes is DefaultMemory if zero.
	MemoryBytes int64
	Logger      *slog.Logger
	// Clock, if set, replaces the wall clock.
	Clock func() time.Time
	// Intercept, if set, stands between the engine and each shard, as a network would.
	Intercept func(shard.Shard) shard.Shard
}

// Engine is a node's databases.
type Engine struct {
	node   *shard.Node
	logger *slog.Logger

	schema atomic.Pointer[schema]
	// publishing makes schema changes reach the log and the catalog in one order.
	publishing sync.Mutex

	ids, rowSpaces, indexSpaces *counter
	// states holds the *spaceState of each table space, also of those in unfinished changes.
	states sync.Map

	stop       context.CancelFunc
	background sync.WaitGroup
}

// schema is a catalog with its tables resolved. Once published it never changes.
type schema struct {
	catalog *catalog.Catalog
	tables  map[catalog.ID]*table
}

// Open starts an engine on a data folder, which is made if it is new.
func Open(options Options) (*Engine, error) {
	logger := cmp.Or(options.Logger, slog.Default())
	node, err := shard.Open(shard.Options{
		Dir: options.Dir, Logger: logger, Clock: options.Clock, Intercept: options.Intercept,
		// The rest is for queries, and for the garbage collector's slack.
		BufferBytes: cmp.Or(options.MemoryBytes, DefaultMemory) / 4,
		Boundaries:  []keys.Boundary{{Space: firstRowSpace}, {Space: firstIndexSpace}},
	})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	e := &Engine{node: node, logger: logger, stop: stop}
	for _, outbox := range node.Outboxes() {
		e.background.Go(func() { indexes.Ship(ctx, node, outbox, logger) })
	}
	if err = e.load(ctx); err == nil {
		err = e.dropUnreferenced(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, e.Abandon())
	}
	e.background.Go(func() { e.sweepTables(ctx) })
	return e, nil
}

// Close stops the engine, whose transactions must all have ended.
func (e *Engine) Close() error {
	e.stopBackground()
	return errors.Join(e.releaseCounters(), e.node.Close())
}

// Abandon stops the engine and leaves its files as a crash would.
func (e *Engine) Abandon() error {
	e.stopBackground()
	return e.node.Abandon()
}

func (e *Engine) stopBackground() {
	e.stop()
	e.background.Wait()
}

// Catalog returns the newest catalog.
func (e *Engine) Catalog() *catalog.Catalog { return e.schema.Load().catalog }

// Now returns the time by which expiry is judged.
func (e *Engine) Now() time.Time { return time.Unix(0, int64(e.node.Now())) }

// LockWaits returns how many transactions wait for a lock.
func (e *Engine) LockWaits() int { return e.node.LockWaits() }

// Err says why a shard is out of service, if one is.
func (e *Engine) Err() error { return e.node.Err() }

// CheckFiles flushes the shards and verifies their files.
func (e *Engine) CheckFiles() error { return e.node.Check() }

// EstimateRows returns about how many rows a table has.
func (e *Engine) EstimateRows(t *catalog.Table) uint64 {
	// A shard that cannot answer will say so to the read that follows.
	rows, _ := e.node.Estimate(t.Space, anchorBucket)
	return rows
}

// IndexBacklog returns how many changes have yet to reach an index, and how long the first has waited.
func (e *Engine) IndexBacklog(index *catalog.Index) (pending int, lag time.Duration) {
	return indexes.Backlog(e.node, index.Space)
}
