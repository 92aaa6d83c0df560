package engine

import (
	"context"
	"errors"
	"time"

	"cellar/catalog"
)

const (
	// The sweeper passes over a table about twice in its shortest lifetime, within these bounds.
	minSweepInterval = time.Second
	maxSweepInterval = 15 * time.Minute
	// cellSweepInterval serves expiry at times that the definition does not tell.
	cellSweepInterval = time.Minute
	// sweeperRest holds the sweeper to a tenth of one core.
	sweeperRest = 9
)

// sweepInterval returns how often a table needs sweeping, or zero if nothing in it expires.
func (t *table) sweepInterval() (interval time.Duration) {
	consider := func(d time.Duration) {
		if d != 0 && (interval == 0 || d < interval) {
			interval = min(max(d, minSweepInterval), maxSweepInterval)
		}
	}
	consider(t.Expiry.After / 2)
	for _, f := range t.families {
		consider(f.TTL / 2)
	}
	if t.Expiry.At != 0 || t.state.cellsExpire.Load() {
		consider(cellSweepInterval)
	}
	return interval
}

// sweepTables reclaims expired data in the background, until ctx ends.
func (e *Engine) sweepTables(ctx context.Context) {
	started := e.Now()
	swept := map[catalog.ID]time.Time{}
	for ticks := time.Tick(minSweepInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		tables := e.schema.Load().tables
		for id, t := range tables {
			interval := t.sweepInterval()
			if interval == 0 || t.Disabled {
				continue
			}
			last, known := swept[id]
			if !known {
				last = started
			}
			if e.Now().Sub(last) < interval {
				continue
			}
			err := e.sweepShared(ctx, t.Table, 0, sweeperRest)
			if errors.Is(err, ErrSchemaChanged) || errors.Is(err, ErrLockBusy) {
				continue
			}
			if swept[id] = e.Now(); err != nil && ctx.Err() == nil {
				e.logger.Error("sweep failed", "table", t.Name, "error", err)
			}
		}
		for id := range swept {
			if tables[id] == nil {
				delete(swept, id)
			}
		}
	}
}
