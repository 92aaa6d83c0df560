// Package shard is an ordered, transactional, durable map of keys to values, divided into shards.
// It knows nothing of tables, types or SQL.
//
// A Node is safe for concurrent use; a Txn belongs to one goroutine at a time.
package shard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sort"
	"sync/atomic"
	"time"

	"cellar/shard/buffer"
	"cellar/shard/keys"
	"cellar/shard/locks"
	"cellar/shard/ops"
	"cellar/shard/oracle"
	"cellar/shard/replica"
	"cellar/shard/store"
)

// Shard is the leader of one range of rows. Requests and answers are plain bytes and numbers, and
// a scan holds nothing between chunks, so that the leader may be on another node.
type Shard interface {
	// Get returns what a key holds at a timestamp, with its value appended to dst.
	Get(ctx context.Context, dst, key []byte, at keys.Timestamp) (buffer.Version, error)
	// Scan fills a chunk from one end of a span, looking at up to limit keys.
	Scan(ctx context.Context, c *store.Chunk, span keys.Span, reverse bool, at keys.Timestamp, limit int) error
	// Lock locks a key until Unlock, and reports whether that meant waiting.
	Lock(ctx context.Context, owner locks.Owner, key []byte, mode locks.Mode, patience time.Duration) (bool, error)
	Unlock(owner locks.Owner)
	// Commit applies encoded ops, all or none. Urgent ones are not slowed by a full memory budget.
	Commit(ctx context.Context, writes []byte, urgent bool) (keys.Timestamp, error)
	// AwaitDelivery waits for the deferred writes to a space that were committed at or below a timestamp.
	AwaitDelivery(ctx context.Context, space keys.Space, at keys.Timestamp) error
	// Estimate returns about how many keys have a prefix.
	Estimate(prefix keys.Prefix) (uint64, error)
}

// Options say where a node keeps its data and what it may use.
type Options struct {
	Dir string
	// BufferBytes is the memory for committed writes that are not yet flushed.
	BufferBytes int64
	// Boundaries divide a new node's key space into shards. They are in order.
	Boundaries []keys.Boundary
	Logger     *slog.Logger
	// Clock, if set, replaces the wall clock.
	Clock func() time.Time
	// Intercept, if set, stands between the node and each shard, as a network would.
	Intercept func(Shard) Shard
}

// Node is the whole key space, as one process sees it.
type Node struct {
	folder *os.File
	oracle *oracle.Oracle
	host   *replica.Host
	// routes is in key order, and covers all keys.
	routes []route
	owners atomic.Uint64
}

type route struct {
	rows  keys.Range
	shard Shard
}

// Open starts a node on a data folder, which is made if it is new.
func Open(options Options) (*Node, error) {
	if options.Clock == nil {
		options.Clock = time.Now
	}
	if options.Logger == nil {
		options.Logger = slog.Default()
	}
	folder, err := lockFolder(options.Dir)
	if err != nil {
		return nil, err
	}
	n := &Node{folder: folder, oracle: oracle.New(options.Clock)}
	if err = prepareFolder(options.Dir, options.Boundaries); err == nil {
		n.host, err = replica.Open(replica.Config{
			Dir: options.Dir, BufferBytes: options.BufferBytes, Oracle: n.oracle, Logger: options.Logger,
		})
	}
	if err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	var covered keys.Boundary
	for _, r := range n.host.Replicas() {
		route := route{r.Descriptor().Rows, r}
		if route.rows.Start.Compare(covered) != 0 {
			break
		}
		if options.Intercept != nil {
			route.shard = options.Intercept(r)
		}
		n.routes, covered = append(n.routes, route), route.rows.End
	}
	if covered.Compare(keys.End) != 0 {
		return nil, errors.Join(fmt.Errorf("the data folder %s lacks a shard's file", options.Dir), n.Abandon())
	}
	return n, nil
}

// Close flushes and stops the node.
func (n *Node) Close() error { return errors.Join(n.host.Close(true), n.folder.Close()) }

// Abandon stops the node without flushing, which leaves the files as a crash would.
func (n *Node) Abandon() error { return errors.Join(n.host.Close(false), n.folder.Close()) }

// Now returns the time by the oracle.
func (n *Node) Now() keys.Timestamp { return n.oracle.Now(nil) }

// Stamp returns a time by the oracle that is above all earlier ones.
func (n *Node) Stamp() keys.Timestamp { return n.oracle.Commit() }

// LockWaits returns how many transactions wait for a lock.
func (n *Node) LockWaits() int { return n.host.LockWaits() }

// Err says why a shard is out of service, if one is.
func (n *Node) Err() error { return n.eachReplica((*replica.Replica).Err) }

// Flush moves every commit so far from the write buffers to the files.
func (n *Node) Flush() error { return n.eachReplica((*replica.Replica).Flush) }

// Compact flushes, and then rewrites the files that have much unused room.
func (n *Node) Compact(ctx context.Context) error {
	return n.eachReplica(func(r *replica.Replica) error { return r.Compact(ctx) })
}

// Check verifies the files of all shards.
func (n *Node) Check() error { return n.eachReplica((*replica.Replica).Check) }

func (n *Node) eachReplica(do func(*replica.Replica) error) error {
	for _, r := range n.host.Replicas() {
		if err := do(r); err != nil {
			return err
		}
	}
	return nil
}

// Outboxes returns the outboxes of the shards that this node leads. Someone must deliver them.
func (n *Node) Outboxes() (outboxes []*replica.Outbox) {
	for _, r := range n.host.Replicas() {
		outboxes = append(outboxes, r.Outbox())
	}
	return outboxes
}

// Prefixes returns the prefixes that hold data on this node, in order.
func (n *Node) Prefixes() (all []keys.Prefix, err error) {
	err = n.eachReplica(func(r *replica.Replica) error {
		prefixes, err := r.Prefixes()
		all = append(all, prefixes...)
		return err
	})
	slices.SortFunc(all, keys.Prefix.Compare)
	return slices.Compact(all), err
}

// routeAt returns the position in routes of the shard that holds a place.
func (n *Node) routeAt(at keys.Boundary) int {
	return sort.Search(len(n.routes)-1, func(i int) bool { return at.Compare(n.routes[i].rows.End) < 0 })
}

func (n *Node) routeOf(key []byte) *route { return &n.routes[n.routeAt(keys.BoundaryAt(key))] }

// routesOf returns the shards that hold any of a span, in order.
func (n *Node) routesOf(span keys.Span) []route {
	first := n.routeAt(keys.Boundary{Space: span.Space, Row: span.Start})
	end := first + 1
	for ; end < len(n.routes); end++ {
		if _, overlaps := n.routes[end].rows.Clip(span); !overlaps {
			break
		}
	}
	return n.routes[first:end]
}

// Estimate returns about how many keys a space has in one family.
func (n *Node) Estimate(space keys.Space, family keys.Family) (total uint64, err error) {
	span := keys.Span{Space: space, Family: family}
	for _, r := range n.routesOf(span) {
		count, err := r.shard.Estimate(span.Prefix())
		if err != nil {
			return 0, err
		}
		total += count
	}
	return total, nil
}

// Drop removes the keys with some prefixes, which nobody reads or writes any more. It is not atomic,
// and can be repeated.
func (n *Node) Drop(ctx context.Context, prefixes []keys.Prefix) error {
	for _, r := range n.routes {
		var drops []byte
		for _, prefix := range prefixes {
			if _, holds := r.rows.Clip(prefix.Span()); holds {
				drops = ops.Append(drops, ops.Op{Key: prefix[:], Drop: true})
			}
		}
		if drops == nil {
			continue
		}
		if _, err := r.shard.Commit(ctx, drops, true); err != nil {
			return err
		}
	}
	return nil
}

// Deliver writes ops that carry their own timestamps to the shards that hold their keys. They
// should be in key order. It is not atomic, and can be repeated.
func (n *Node) Deliver(ctx context.Context, writes []ops.Op) error {
	var encoded []byte
	for len(writes) > 0 {
		r := n.routeOf(writes[0].Key)
		for encoded = encoded[:0]; len(writes) > 0 && r.rows.Contains(writes[0].Key); writes = writes[1:] {
			encoded = ops.Append(encoded, writes[0])
		}
		if _, err := r.shard.Commit(ctx, encoded, true); err != nil {
			return err
		}
	}
	return nil
}

// AwaitDelivery waits until every write from one space to another that was deferred at or below a
// timestamp is in its place.
func (n *Node) AwaitDelivery(ctx context.Context, from, to keys.Space, at keys.Timestamp) error {
	for _, r := range n.routesOf(keys.Span{Space: from}) {
		if err := r.shard.AwaitDelivery(ctx, to, at); err != nil {
			return err
		}
	}
	return nil
}
