// Package record encodes cells with their versions. All of it is file format.
//
// A packed record holds the newest cells of one row in one family:
//
//	written u64 | base | cell...        cell = column id and extras bit | value | [extras]
//
// A lone record holds one version of one cell, as a dynamic family and every history store it:
//
//	value | extras
//
// A value is its length plus one, or zero for NULL, and then its bytes. Extras are a byte of flags
// and then whichever of version, expiry and the summary of older versions differ from the usual.
// Numbers are varints, and versions are counted from the base, so a cell that has not changed since
// its row was inserted costs two bytes beside its own.
package record

import (
	"encoding/binary"

	"cellar/catalog"
	"cellar/shard/keys"
)

// Cell is one version of a cell. Times are in microseconds since 1970. The zero value is no cell.
type Cell struct {
	Present bool
	// Value is nil for NULL.
	Value   []byte
	Version int64
	// ExpiresAt is zero for never.
	ExpiresAt int64
	// Older is set on the newest version only.
	Older Older
}

// Older sums up the versions behind the newest, so that most writes need not read them.
type Older struct {
	Count int
	// Oldest is at or below each of their versions.
	Oldest int64
	// FirstExpiry is at or below each of their expiries, or zero if they have none.
	FirstExpiry int64
	// LastExpiry, unless zero, says that they expire oldest first, and none after this time, which
	// is the greatest number for never. It counts only beside a FirstExpiry.
	LastExpiry int64
}

// Header starts a packed record.
type Header struct {
	// Written is when the record's cells last changed. No two writes have the same.
	Written keys.Timestamp
	// Base is the version of every cell that does not state its own.
	Base int64
}

const (
	hasVersion = 1 << iota
	hasExpiry
	hasOlder
)

// Micros returns a timestamp as a version.
func Micros(at keys.Timestamp) int64 { return int64(at / 1000) }

// AppendHeader starts a packed record.
func AppendHeader(dst []byte, h Header) []byte {
	return binary.AppendVarint(binary.LittleEndian.AppendUint64(dst, uint64(h.Written)), Micros(h.Written)-h.Base)
}

// AppendCell adds a column's cell to a packed record that has the given base.
func AppendCell(dst []byte, id catalog.ColumnID, base int64, c *Cell) []byte {
	flags := c.flags(base)
	if flags == 0 {
		return appendValue(binary.AppendUvarint(dst, uint64(id)<<1), c.Value)
	}
	return c.appendExtras(appendValue(binary.AppendUvarint(dst, uint64(id)<<1|1), c.Value), flags, base)
}

// AppendLone appends a lone record.
func AppendLone(dst []byte, c *Cell) []byte {
	return c.appendExtras(appendValue(dst, c.Value), c.flags(0), 0)
}

func appendValue(dst, value []byte) []byte {
	if value == nil {
		return append(dst, 0)
	}
	return append(binary.AppendUvarint(dst, uint64(len(value))+1), value...)
}

func (c *Cell) flags(base int64) (flags byte) {
	if c.Version != base {
		flags |= hasVersion
	}
	if c.ExpiresAt != 0 {
		flags |= hasExpiry
	}
	if c.Older.Count != 0 {
		flags |= hasOlder
	}
	return flags
}

func (c *Cell) appendExtras(dst []byte, flags byte, base int64) []byte {
	dst = append(dst, flags)
	if flags&hasVersion != 0 {
		dst = binary.AppendVarint(dst, c.Version-base)
	}
	if flags&hasExpiry != 0 {
		dst = binary.AppendVarint(dst, c.ExpiresAt)
	}
	if flags&hasOlder != 0 {
		dst = binary.AppendUvarint(dst, uint64(c.Older.Count))
		dst = binary.AppendVarint(binary.AppendVarint(dst, c.Version-c.Older.Oldest), c.Older.FirstExpiry)
		if c.Older.FirstExpiry != 0 {
			dst = binary.AppendVarint(dst, c.Older.LastExpiry)
		}
	}
	return dst
}

// Reader decodes a packed record, which the store's checksum has vouched for. Values share its memory.
type Reader struct {
	Header
	// ID and Cell are what Next last read.
	ID   catalog.ColumnID
	Cell Cell
	rest []byte
}

// Reset starts before the first cell of a record.
func (r *Reader) Reset(record []byte) {
	r.Written, r.rest = Written(record), record[8:]
	r.Base = Micros(r.Written) - r.signed()
}

// Written returns that field of a packed record's header.
func Written(record []byte) keys.Timestamp { return keys.Timestamp(binary.LittleEndian.Uint64(record)) }

// Next reads one cell, and reports whether there was one.
func (r *Reader) Next() bool {
	if len(r.rest) == 0 {
		return false
	}
	tag := r.unsigned()
	r.ID = catalog.ColumnID(tag >> 1)
	r.readValue()
	if tag&1 != 0 {
		r.readExtras()
	}
	return true
}

// Lone decodes a lone record. The value shares its memory.
func Lone(record []byte) Cell {
	r := Reader{rest: record}
	r.readValue()
	r.readExtras()
	return r.Cell
}

func (r *Reader) readValue() {
	r.Cell = Cell{Present: true, Version: r.Base}
	if n := r.unsigned(); n > 0 {
		r.Cell.Value, r.rest = r.rest[:n-1:n-1], r.rest[n-1:]
	}
}

func (r *Reader) readExtras() {
	flags, c := r.rest[0], &r.Cell
	r.rest = r.rest[1:]
	if flags&hasVersion != 0 {
		c.Version += r.signed()
	}
	if flags&hasExpiry != 0 {
		c.ExpiresAt = r.signed()
	}
	if flags&hasOlder != 0 {
		c.Older.Count = int(r.unsigned())
		c.Older.Oldest = c.Version - r.signed()
		if c.Older.FirstExpiry = r.signed(); c.Older.FirstExpiry != 0 {
			c.Older.LastExpiry = r.signed()
		}
	}
}

func (r *Reader) unsigned() uint64 {
	v, n := binary.Uvarint(r.rest)
	r.rest = r.rest[n:]
	return v
}

func (r *Reader) signed() int64 {
	v, n := binary.Varint(r.rest)
	r.rest = r.rest[n:]
	return v
}

// AppendVersionKey ends the key of an older version, so that the newest sorts first.
func AppendVersionKey(dst []byte, version int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(version)^(1<<63-1))
}
