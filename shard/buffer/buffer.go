// Package buffer holds a shard's applied writes, in key order and with their older versions,
// until they are flushed.
//
// One goroutine writes and any number read. The bytes that a Buffer returns never change.
package buffer

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tidwall/btree"

	"cellar/shard/keys"
)

// Version is a key's value as of one commit.
type Version struct {
	Value   []byte
	At      keys.Timestamp
	Deleted bool
	// Late marks a version that came out of order, so that older layers may hold a newer one.
	Late bool
}

// Entry is a key, without its prefix, and one of its versions.
type Entry struct {
	Key []byte
	Version
}

// Buffer is an ordered map from keys to versions.
//
// Keys and values lie in large blocks without pointers, which the garbage collector need not scan.
type Buffer struct {
	mu    sync.RWMutex
	trees map[keys.Prefix]*btree.BTreeG[item]
	// older holds the records that are no longer their key's newest.
	older   []record
	dropped []keys.Prefix
	block   []byte
	size    atomic.Int64
}

const (
	minBlockSize = 1 << 10
	maxBlockSize = 256 << 10
	// itemOverhead is what a key costs in a tree whose nodes are partly empty.
	itemOverhead = 64
)

// item is a key in a tree. Most comparisons are settled by lead, without following a pointer.
type item struct {
	lead [2]uint64
	// key has the newest record in its spare capacity.
	key []byte
}

func itemOf(key []byte) item {
	var lead [16]byte
	copy(lead[:], key)
	return item{[2]uint64{binary.BigEndian.Uint64(lead[:]), binary.BigEndian.Uint64(lead[8:])}, key}
}

func less(a, b item) bool {
	if a.lead[0] != b.lead[0] {
		return a.lead[0] < b.lead[0]
	}
	if a.lead[1] != b.lead[1] {
		return a.lead[1] < b.lead[1]
	}
	return bytes.Compare(a.key, b.key) < 0
}

func (it item) newest() record { return it.key[len(it.key):cap(it.key)] }

// New returns an empty buffer.
func New() *Buffer { return &Buffer{trees: map[keys.Prefix]*btree.BTreeG[item]{}} }

// Size returns the memory in use, roughly.
func (b *Buffer) Size() int64 { return b.size.Load() }

// Put adds a version. One at a timestamp that the key already has takes its place.
func (b *Buffer) Put(key []byte, v Version) {
	prefix, suffix := keys.PrefixOf(key), key[keys.PrefixLen:]
	stored := appendRecord(append(b.allocate(len(suffix)+recordHeaderLen+len(v.Value)), suffix...), v)
	added := itemOf(stored[:len(suffix)])
	b.size.Add(int64(len(stored) + itemOverhead))

	b.mu.Lock()
	defer b.mu.Unlock()
	tree := b.trees[prefix]
	if tree == nil {
		tree = btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})
		b.trees[prefix] = tree
	}
	previous, replaced := tree.Set(added)
	if !replaced {
		return
	}
	newer := previous.newest()
	if newer.at() <= v.At {
		b.link(added.newest(), newer)
		return
	}
	tree.Set(previous)
	older := b.before(newer)
	for older != nil && older.at() > v.At {
		newer, older = older, b.before(older)
	}
	b.link(added.newest(), older)
	b.link(newer, added.newest())
}

// link puts older behind newer in their key's chain, or drops it if both have one timestamp.
func (b *Buffer) link(newer, older record) {
	switch {
	case older == nil:
	case older.at() == newer.at():
		newer.setLink(older.link())
	default:
		b.older = append(b.older, older)
		newer.setLink(len(b.older))
	}
}

func (b *Buffer) before(r record) record {
	if link := r.link(); link != 0 {
		return b.older[link-1]
	}
	return nil
}

// allocate returns an empty slice with exactly n bytes of capacity.
func (b *Buffer) allocate(n int) []byte {
	if n > maxBlockSize/8 {
		return make([]byte, 0, n)
	}
	if n > len(b.block) {
		b.block = make([]byte, max(n, min(max(int(b.Size()), minBlockSize), maxBlockSize)))
	}
	taken := b.block[:0:n]
	b.block = b.block[n:]
	return taken
}

// Drop forgets the keys with a prefix, and notes that older layers must forget them too.
func (b *Buffer) Drop(prefix keys.Prefix) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.trees, prefix)
	b.dropped = append(b.dropped, prefix)
}

// Dropped returns the prefixes passed to Drop.
func (b *Buffer) Dropped() []keys.Prefix {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.dropped
}

// Prefixes returns the prefixes that have keys, in order.
func (b *Buffer) Prefixes() []keys.Prefix {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return slices.SortedFunc(maps.Keys(b.trees), keys.Prefix.Compare)
}

// Count returns how many keys, deleted ones included, have a prefix.
func (b *Buffer) Count(prefix keys.Prefix) int {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if tree := b.trees[prefix]; tree != nil {
		return tree.Len()
	}
	return 0
}

// Get returns a key's newest version at or before a timestamp.
func (b *Buffer) Get(key []byte, at keys.Timestamp) (Version, bool) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if tree := b.trees[keys.PrefixOf(key)]; tree != nil {
		if found, ok := tree.Get(itemOf(key[keys.PrefixLen:])); ok {
			return b.visible(found, at)
		}
	}
	return Version{}, false
}

func (b *Buffer) visible(it item, at keys.Timestamp) (Version, bool) {
	for r := it.newest(); r != nil; r = b.before(r) {
		if r.at() <= at {
			return r.version(), true
		}
	}
	return Version{}, false
}

// Collect looks at up to limit keys of a span, and appends the version that each has at a
// timestamp, deletions included. If it stopped early, it returns the last key that it looked at.
func (b *Buffer) Collect(dst []Entry, span keys.Span, reverse bool, at keys.Timestamp, limit int) (_ []Entry, last []byte) {
	b.walk(span, reverse, func(it item) bool {
		if v, ok := b.visible(it, at); ok {
			dst = append(dst, Entry{slices.Clip(it.key), v})
		}
		if limit--; limit == 0 {
			last = slices.Clip(it.key)
		}
		return limit > 0
	})
	return dst, last
}

// Histories passes each key of a span, with its versions from newest to oldest, to visit, until
// that returns false. It stops a key's versions at the first one at or below the horizon.
func (b *Buffer) Histories(span keys.Span, horizon keys.Timestamp, visit func(key []byte, versions []Version) bool) {
	var versions []Version
	b.walk(span, false, func(it item) bool {
		versions = versions[:0]
		for r := it.newest(); r != nil; r = b.before(r) {
			if versions = append(versions, r.version()); r.at() <= horizon {
				break
			}
		}
		return visit(slices.Clip(it.key), versions)
	})
}

func (b *Buffer) walk(span keys.Span, reverse bool, visit func(item) bool) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	tree := b.trees[span.Prefix()]
	if tree == nil {
		return
	}
	start, end := itemOf(span.Start), itemOf(span.End)
	bounded := len(span.End) > 0
	switch {
	case !reverse:
		tree.Ascend(start, func(it item) bool { return (!bounded || less(it, end)) && visit(it) })
	case bounded:
		tree.Descend(end, func(it item) bool { return !less(it, end) || (!less(it, start) && visit(it)) })
	default:
		tree.Reverse(func(it item) bool { return !less(it, start) && visit(it) })
	}
}
