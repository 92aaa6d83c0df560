// Package keys lays out the one key space that all shards divide.
//
// A key is a space, a family, a row key and an optional qualifier, in that order.
// Row keys within a space must be prefix-free, so that a row's keys stay together
// and a boundary between two rows never cuts one.
package keys

import (
	"bytes"
	"encoding/binary"
)

// Space names one ordered set of rows, such as a table or an index. It is never reused.
type Space uint32

// Family names a group of a space's cells that is stored, and scanned, by itself.
type Family uint16

// Timestamp orders commits and snapshots. It follows the wall clock, in nanoseconds since 1970.
type Timestamp uint64

// Latest reads the newest commit. It is repeatable only under the row's lock.
const Latest Timestamp = 1<<64 - 1

const (
	spaceLen = 4
	// PrefixLen is the length of a key's space and family.
	PrefixLen = spaceLen + 2
	// MaxLen is the longest key that a shard stores.
	MaxLen = 32000
)

// AppendPrefix starts a key.
func AppendPrefix(dst []byte, space Space, family Family) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(space))
	return binary.BigEndian.AppendUint16(dst, uint16(family))
}

// New returns the key of a row in one family.
func New(space Space, family Family, row []byte) []byte {
	return append(AppendPrefix(make([]byte, 0, PrefixLen+len(row)), space, family), row...)
}

// SpaceOf returns the space of a key.
func SpaceOf(key []byte) Space { return Space(binary.BigEndian.Uint32(key)) }

// Span is the keys of one family from Start up to, but not including, End. Both leave out the
// prefix. An empty End means the end of the family.
type Span struct {
	Space      Space
	Family     Family
	Start, End []byte
}

// Contains reports whether the span holds a key, given without its prefix.
func (s Span) Contains(suffix []byte) bool {
	return bytes.Compare(suffix, s.Start) >= 0 && s.Before(suffix)
}

// Before reports whether a key, given without its prefix, comes before the span's end.
func (s Span) Before(suffix []byte) bool {
	return len(s.End) == 0 || bytes.Compare(suffix, s.End) < 0
}

// Past returns the part of the span that a scan has left once it has seen a key.
func (s Span) Past(suffix []byte, reverse bool) Span {
	if reverse {
		s.End = bytes.Clone(suffix)
	} else {
		s.Start = append(append(make([]byte, 0, len(suffix)+1), suffix...), 0)
	}
	return s
}

// PrefixEnd returns the first byte string after all that start with prefix, or nil if there is none.
func PrefixEnd(prefix []byte) []byte {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			end := bytes.Clone(prefix[:i+1])
			end[i]++
			return end
		}
	}
	return nil
}

// Prefix is a key's space and family as one comparable value.
type Prefix [PrefixLen]byte

// PrefixOf returns the prefix of a key.
func PrefixOf(key []byte) Prefix { return Prefix(key) }

// Prefix returns the prefix of the span's keys.
func (s Span) Prefix() (p Prefix) {
	AppendPrefix(p[:0], s.Space, s.Family)
	return p
}

// Space returns the space of the keys that have this prefix.
func (p Prefix) Space() Space { return SpaceOf(p[:]) }

// Span returns all the keys that have this prefix.
func (p Prefix) Span() Span {
	return Span{Space: p.Space(), Family: Family(binary.BigEndian.Uint16(p[spaceLen:]))}
}

// Compare orders prefixes as their keys are ordered.
func (p Prefix) Compare(other Prefix) int { return bytes.Compare(p[:], other[:]) }
