package shard

import (
	"bytes"
	"context"

	"cellar/shard/keys"
	"cellar/shard/ops"
	"cellar/shard/store"
)

// A scan's chunks start small, since many scans want few keys, and double up to maxChunkKeys.
const (
	firstChunkKeys = 16
	maxChunkKeys   = 512
)

// Iterator walks a span in order, across shards, with the transaction's own writes laid over it.
// It holds nothing but memory, so it needs no closing, and Scan may reuse that memory.
type Iterator struct {
	// Key, without its prefix, and Value are valid until the next call of Next.
	Key, Value []byte
	// Own is set when the key was written by this transaction.
	Own bool

	txn     *Txn
	span    keys.Span
	reverse bool
	view    View

	// unread is the part of the span not yet fetched from the shards, unless fetchedAll.
	unread     keys.Span
	fetchedAll bool
	chunk      store.Chunk
	position   int
	chunkKeys  int

	own    ops.Op
	hasOwn bool
}

// Scan points an iterator before the first key of a span, whose bounds it borrows. If expected is
// not zero, it is about how many keys the caller will want.
func (t *Txn) Scan(it *Iterator, span keys.Span, reverse bool, view View, expected int) {
	it.txn, it.span, it.reverse, it.view = t, span, reverse, view
	it.unread, it.fetchedAll, it.position = span, !span.Before(span.Start), 0
	it.chunk.Reset()
	if it.chunkKeys = firstChunkKeys; expected > 0 {
		it.chunkKeys = min(expected, maxChunkKeys)
	}
	it.own, it.hasOwn = t.writes.first(span, reverse, view.Writes)
}

// Next moves to the next key, and reports whether there is one.
func (it *Iterator) Next(ctx context.Context) (bool, error) {
	for {
		for it.position == it.chunk.Len() && !it.fetchedAll {
			if err := it.fetch(ctx); err != nil {
				return false, err
			}
		}
		order := 1 // How the next stored key compares with the next own one, in the scan's direction.
		if it.position < it.chunk.Len() {
			it.Key, it.Value = it.chunk.At(it.position)
			if order = -1; it.hasOwn {
				order = it.compare(it.Key, it.own.Key[keys.PrefixLen:])
			}
		}
		if order <= 0 {
			it.position++
		}
		if it.Own = order >= 0; !it.Own || !it.hasOwn {
			return !it.Own, nil
		}
		own := it.own
		it.Key, it.Value = own.Key[keys.PrefixLen:], own.Value
		it.own, it.hasOwn = it.txn.writes.first(it.span.Past(it.Key, it.reverse), it.reverse, it.view.Writes)
		if !own.Delete {
			return true, nil
		}
	}
}

func (it *Iterator) compare(a, b []byte) int {
	if it.reverse {
		return bytes.Compare(b, a)
	}
	return bytes.Compare(a, b)
}

func (it *Iterator) fetch(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	routes := it.txn.node.routesOf(it.unread)
	r := routes[0]
	if it.reverse {
		r = routes[len(routes)-1]
	}
	part, _ := r.rows.Clip(it.unread)
	it.position = 0
	if err := r.shard.Scan(ctx, &it.chunk, part, it.reverse, it.view.At, it.chunkKeys); err != nil {
		it.chunk.Reset()
		return err
	}
	it.chunkKeys = min(max(2*it.chunkKeys, firstChunkKeys), maxChunkKeys)
	switch {
	case len(it.chunk.Last) > 0:
		it.unread = it.unread.Past(it.chunk.Last, it.reverse)
		it.fetchedAll = !it.unread.Before(it.unread.Start)
	case len(routes) == 1:
		it.fetchedAll = true
	case it.reverse:
		it.unread.End = part.Start
	default:
		it.unread.Start = part.End
	}
	return nil
}
