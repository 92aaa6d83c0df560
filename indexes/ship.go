package indexes

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"time"

	"cellar/shard"
	"cellar/shard/keys"
	"cellar/shard/ops"
	"cellar/shard/replica"
)

const (
	// shipmentBytes is about the most that is sent at once.
	shipmentBytes = 1 << 20
	retryPause    = 100 * time.Millisecond
)

// Ship delivers an outbox until ctx ends.
//
// The simple way writes an entry in its row's transaction, which then spans two shards. Here the
// row's commit only records what it owes, and this loop pays it. An entry keeps its row's commit
// timestamp, and the newest version of a key wins wherever it arrives in the order. So a shipment
// can be repeated after a fault or a restart, and once the outbox is delivered up to a snapshot,
// the index at that snapshot is what a synchronous one would be.
//
// There is no interval: a shipment leaves as soon as the one before has landed, and takes whatever
// has gathered meanwhile. A timer was rejected, because exact reads would wait for it.
func Ship(ctx context.Context, node *shard.Node, outbox *replica.Outbox, logger *slog.Logger) {
	var writes []ops.Op
	for failing := false; ; {
		records, err := outbox.Next(ctx, shipmentBytes)
		if err != nil {
			return
		}
		writes = shipment(writes[:0], records)
		err = node.Deliver(ctx, writes)
		clear(writes)
		if err == nil {
			outbox.Delivered(records[len(records)-1].At)
			failing = false
			continue
		}
		if !failing {
			logger.Error("index entries cannot be delivered", "error", err)
		}
		failing = true
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryPause):
		}
	}
}

// shipment appends the records' writes in key order. Those to one key stay in their order.
func shipment(writes []ops.Op, records []replica.Owed) []ops.Op {
	for _, record := range records {
		for reader := ops.Read(record.Writes); reader.Next(); {
			op := reader.Op
			op.Origin, op.At = nil, record.At
			writes = append(writes, op)
		}
	}
	slices.SortStableFunc(writes, func(a, b ops.Op) int { return bytes.Compare(a.Key, b.Key) })
	return writes
}

// Backlog returns how many changes have yet to reach an index, and how long the first has waited.
func Backlog(node *shard.Node, index keys.Space) (pending int, lag time.Duration) {
	for _, outbox := range node.Outboxes() {
		if writes, since := outbox.Backlog(index); writes > 0 {
			pending, lag = pending+writes, max(lag, time.Duration(node.Now()-since))
		}
	}
	return pending, lag
}
