package store

import (
	"bytes"

	bolt "go.etcd.io/bbolt"

	"cellar/shard/buffer"
	"cellar/shard/keys"
)

// maxChunkBytes ends a chunk early, so that wide rows do not multiply into large copies.
const maxChunkBytes = 256 << 10

// Chunk is one step of a scan: some keys, without their prefix, and their values. It owns its
// bytes, and the next scan into it overwrites them.
type Chunk struct {
	data []byte
	// ends holds where each key and each value ends in data.
	ends []int
	// Last is the last key that the scan looked at, or empty if it reached the end of its span.
	// A chunk can be empty, and the scan unfinished, where many keys were deleted.
	Last []byte
	// Skipped counts the deleted keys that were passed over.
	Skipped int

	buffered [2][]buffer.Entry
}

// Len returns the number of keys.
func (c *Chunk) Len() int { return len(c.ends) / 2 }

// At returns the i-th key and its value.
func (c *Chunk) At(i int) (key, value []byte) {
	start := 0
	if i > 0 {
		start = c.ends[2*i-1]
	}
	middle, end := c.ends[2*i], c.ends[2*i+1]
	return c.data[start:middle:middle], c.data[middle:end:end]
}

// Reset empties the chunk and keeps its memory.
func (c *Chunk) Reset() { c.data, c.ends, c.Last, c.Skipped = c.data[:0], c.ends[:0], c.Last[:0], 0 }

// Add appends a key and its value.
func (c *Chunk) Add(key, value []byte) {
	c.data = append(append(c.data, key...), value...)
	c.ends = append(c.ends, len(c.data)-len(value), len(c.data))
}

// Scan fills a chunk from the first keys of a span, or with reverse from the last, as they are at a
// timestamp, which must not be below the horizon. It looks at up to limit keys.
func (s *Store) Scan(c *Chunk, span keys.Span, reverse bool, at keys.Timestamp, limit int) error {
	c.Reset()
	m := merge{span: span, reverse: reverse, at: at}
	// Buffers are read before the file: a flush in between then shows a key twice, not never.
	over := s.layers.Load()
	for i, b := range over.buffers {
		var last []byte
		c.buffered[i], last = b.Collect(c.buffered[i][:0], span, reverse, at, limit)
		m.buffered[i] = c.buffered[i]
		if last != nil && (m.stop == nil || m.precedes(last, m.stop)) {
			m.stop = last
		}
	}
	err := s.view(func(tx *bolt.Tx) error { return m.fill(c, tx, limit) })
	for i := range c.buffered {
		// An idle chunk must not keep a flushed buffer's memory alive.
		clear(c.buffered[i])
		c.buffered[i] = c.buffered[i][:0]
	}
	if over != s.layers.Load() {
		return s.Scan(c, span, reverse, at, limit) // A tombstone that hid a late write may have been cleaned up since.
	}
	return err
}

// merge walks the buffers' entries and the file together.
type merge struct {
	span    keys.Span
	reverse bool
	at      keys.Timestamp

	buffered [2][]buffer.Entry
	// stop, if set, is the last key up to which buffered is complete.
	stop []byte

	cursor      *bolt.Cursor
	key, record []byte
}

func (m *merge) precedes(a, b []byte) bool {
	if m.reverse {
		return bytes.Compare(a, b) > 0
	}
	return bytes.Compare(a, b) < 0
}

func (m *merge) fill(c *Chunk, tx *bolt.Tx, limit int) error {
	prefix := m.span.Prefix()
	if bucket := tx.Bucket(prefix[:]); bucket != nil {
		m.seek(bucket.Cursor())
	}
	var previous []byte
	for {
		key := m.first()
		switch {
		case key == nil || (m.stop != nil && m.precedes(m.stop, key)):
			c.Last = append(c.Last, m.stop...)
			return nil
		case limit == 0 || len(c.data) >= maxChunkBytes:
			c.Last = append(c.Last, previous...)
			return nil
		}
		newest := buffer.Version{Deleted: true}
		for i, entries := range m.buffered {
			if len(entries) > 0 && bytes.Equal(entries[0].Key, key) {
				if entries[0].At > newest.At {
					newest = entries[0].Version
				}
				m.buffered[i] = entries[1:]
			}
		}
		if bytes.Equal(m.key, key) {
			v, ok, err := storedVersion(tx, prefix, key, m.record, m.at)
			if err != nil {
				return err
			}
			if ok && v.At > newest.At {
				newest = v
			}
			m.step()
		}
		if newest.Deleted {
			c.Skipped++
		} else {
			c.Add(key, newest.Value)
		}
		previous = key
		limit--
	}
}

// first returns the next key of any source, or nil.
func (m *merge) first() []byte {
	key := m.key
	for _, entries := range m.buffered {
		if len(entries) > 0 && (key == nil || m.precedes(entries[0].Key, key)) {
			key = entries[0].Key
		}
	}
	return key
}

func (m *merge) seek(cursor *bolt.Cursor) {
	m.cursor = cursor
	if !m.reverse {
		m.arrive(cursor.Seek(m.span.Start))
		return
	}
	if len(m.span.End) > 0 {
		if after, _ := cursor.Seek(m.span.End); after != nil {
			m.arrive(cursor.Prev())
			return
		}
	}
	m.arrive(cursor.Last())
}

func (m *merge) step() {
	if m.reverse {
		m.arrive(m.cursor.Prev())
	} else {
		m.arrive(m.cursor.Next())
	}
}

func (m *merge) arrive(key, record []byte) {
	if (m.reverse && bytes.Compare(key, m.span.Start) < 0) || (!m.reverse && !m.span.Before(key)) {
		key = nil
	}
	m.key, m.record = key, record
}
