package keys

import (
	"bytes"
	"cmp"
)

// Boundary is a place between two rows. It cuts through all families of its space.
type Boundary struct {
	Space Space  `json:"space"`
	Row   []byte `json:"row,omitempty"`
}

// BoundaryAt returns the place where a key stands.
func BoundaryAt(key []byte) Boundary { return Boundary{SpaceOf(key), key[PrefixLen:]} }

// Compare orders boundaries.
func (b Boundary) Compare(other Boundary) int {
	if b.Space != other.Space {
		return cmp.Compare(b.Space, other.Space)
	}
	return bytes.Compare(b.Row, other.Row)
}

// End is the boundary after every row. Its space is never used.
var End = Boundary{Space: 1<<32 - 1}

// Range is the rows from Start up to, but not including, End.
type Range struct {
	Start Boundary `json:"start"`
	End   Boundary `json:"end"`
}

// Contains reports whether a key's row is in the range.
func (r Range) Contains(key []byte) bool {
	at := BoundaryAt(key)
	return r.Start.Compare(at) <= 0 && at.Compare(r.End) < 0
}

// Clip returns the part of a span that lies in the range, and whether there is any.
func (r Range) Clip(s Span) (Span, bool) {
	if s.Space < r.Start.Space || r.End.Compare(Boundary{s.Space, s.Start}) <= 0 {
		return s, false
	}
	if s.Space == r.Start.Space && bytes.Compare(r.Start.Row, s.Start) > 0 {
		s.Start = r.Start.Row
	}
	if s.Space == r.End.Space && s.Before(r.End.Row) {
		s.End = r.End.Row
	}
	return s, s.Before(s.Start)
}
