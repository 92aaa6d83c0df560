package store

import (
	"bytes"
	"maps"
	"sync/atomic"

	"cellar/shard/buffer"
	"cellar/shard/keys"
)

// layers is what lies over the file between two steps of flushing.
type layers struct {
	// buffers goes from newest to oldest: the active one, and during a flush the frozen one.
	buffers []*buffer.Buffer
	// ceilings holds, for some prefixes, a key past which the file has none that the buffers lack.
	// It spares a rising key, as most inserts have, its search of the file.
	ceilings atomic.Pointer[map[keys.Prefix][]byte]
}

// maxCeilings bounds the cost of copying them.
const maxCeilings = 256

func newLayers(buffers ...*buffer.Buffer) *layers {
	l := &layers{buffers: buffers}
	l.ceilings.Store(&map[keys.Prefix][]byte{})
	return l
}

func (l *layers) pastFile(key []byte) bool {
	ceiling, known := (*l.ceilings.Load())[keys.PrefixOf(key)]
	return known && bytes.Compare(key[keys.PrefixLen:], ceiling) > 0
}

// noteCeiling takes the file's last key with a prefix. Losing a race to note another costs only a search.
func (l *layers) noteCeiling(prefix keys.Prefix, last []byte) {
	known := *l.ceilings.Load()
	if _, noted := known[prefix]; !noted && len(known) < maxCeilings {
		next := maps.Clone(known)
		next[prefix] = bytes.Clone(last)
		l.ceilings.Store(&next)
	}
}
