package engine

import (
	"bytes"
	"slices"

	"cellar/catalog"
)

// interval is the keys from start up to, but not including, end, without their slot.
// An empty end is the end of all keys.
type interval struct {
	start, end []byte
	// slot is the only one that can hold such keys, or anySlot.
	slot int
	// whole is set if start is all the parts of one key, none of them NULL, and the interval just that.
	whole bool
}

const anySlot = -1

func (i *interval) contains(key []byte) bool {
	return bytes.Compare(key, i.start) >= 0 && (len(i.end) == 0 || bytes.Compare(key, i.end) < 0)
}

// intervals is a scan's ranges as keys: in order, and apart.
type intervals struct {
	list []interval
	// arena backs the keys.
	arena []byte
}

func (s *intervals) encode(ranges []Range, shape catalog.KeyShape, partitioning catalog.Partitioning) {
	s.list, s.arena = s.list[:0], s.arena[:0]
	if ranges == nil {
		s.list = append(s.list, interval{slot: anySlot})
	}
	for i := range ranges {
		s.add(&ranges[i], shape, partitioning)
	}
	s.merge()
}

func (s *intervals) add(r *Range, shape catalog.KeyShape, partitioning catalog.Partitioning) {
	in := interval{slot: anySlot, whole: len(r.Equal) == len(shape.Parts)}
	from := len(s.arena)
	for part, cell := range r.Equal {
		if cell == nil {
			if in.whole = false; !shape.Marked {
				return
			}
		}
		if s.arena = shape.AppendPart(s.arena, part, cell); part+1 == partitioning.Columns {
			in.slot = catalog.Slot(s.arena[from:], partitioning.Slots)
		}
	}
	equal, part := s.arena[from:], len(r.Equal)
	low, high := r.Low, r.High
	if part == len(shape.Parts) {
		low, high = Bound{}, Bound{}
	} else if shape.Parts[part].Prefix != 0 {
		low, high = low.widened(), high.widened()
	}
	if !shape.Marked {
		if high.Kind != Unbounded && high.Cell == nil {
			return
		}
		if low.Cell == nil {
			low = Bound{}
		}
	}
	if in.start = s.edge(equal, shape, part, low, low.Kind == Excluded); low.Kind == Excluded && len(in.start) == 0 {
		return
	}
	if in.end = s.edge(equal, shape, part, high, high.Kind != Excluded); in.contains(in.start) {
		s.list = append(s.list, in)
	}
}

// widened includes a bound's cell, since other values may share its prefix.
func (b Bound) widened() Bound {
	if b.Kind == Excluded && b.Cell != nil {
		b.Kind = Included
	}
	return b
}

// edge returns the place before, or past, all keys that start with equal and then the bound's cell.
func (s *intervals) edge(equal []byte, shape catalog.KeyShape, part int, b Bound, past bool) []byte {
	from := len(s.arena)
	if s.arena = append(s.arena, equal...); b.Kind != Unbounded {
		s.arena = shape.AppendPart(s.arena, part, b.Cell)
	}
	key := slices.Clip(s.arena[from:])
	if past {
		for len(key) > 0 && key[len(key)-1] == 0xff {
			key = key[:len(key)-1]
		}
		if len(key) > 0 {
			key[len(key)-1]++
		}
	}
	return key
}

// encodeBytes takes ranges of plain byte strings, as qualifiers are.
func (s *intervals) encodeBytes(ranges []Range) {
	s.list = s.list[:0]
	if ranges == nil {
		s.list = append(s.list, interval{})
	}
	for _, r := range ranges {
		if len(r.Equal) > 0 {
			r.Low = Bound{Included, r.Equal[0]}
			r.High = r.Low
		}
		in := interval{start: r.Low.bytesEdge(Excluded), end: r.High.bytesEdge(Included)}
		if (r.High.Kind == Unbounded || len(in.end) > 0) && in.contains(in.start) {
			s.list = append(s.list, in)
		}
	}
	s.merge()
}

// bytesEdge returns the place before a bound's bytes, or past them if it is of that kind.
func (b Bound) bytesEdge(past BoundKind) []byte {
	switch {
	case b.Kind == Unbounded || b.Cell == nil:
		return nil
	case b.Kind == past:
		return justPast(b.Cell)
	}
	return b.Cell
}

func justPast(key []byte) []byte { return append(slices.Clip(key), 0) }

func (s *intervals) merge() {
	if len(s.list) < 2 {
		return
	}
	slices.SortFunc(s.list, func(a, b interval) int { return bytes.Compare(a.start, b.start) })
	merged := s.list[:1]
	for _, in := range s.list[1:] {
		last := &merged[len(merged)-1]
		if !last.contains(in.start) {
			merged = append(merged, in)
			continue
		}
		if len(in.end) == 0 || len(last.end) > 0 && bytes.Compare(in.end, last.end) > 0 {
			last.end = in.end
		}
		if last.whole = last.whole && in.whole; last.slot != in.slot {
			last.slot = anySlot
		}
	}
	s.list = merged
}

func (s *intervals) contains(key []byte) bool {
	after, found := slices.BinarySearchFunc(s.list, key, func(in interval, key []byte) int { return bytes.Compare(in.start, key) })
	return found || after > 0 && s.list[after-1].contains(key)
}

// dropThrough leaves what a scan meets after a key.
func (s *intervals) dropThrough(key []byte, reverse bool) {
	for i := range s.list {
		switch in := &s.list[i]; {
		case !reverse && bytes.Compare(in.start, key) <= 0:
			in.start, in.whole = justPast(key), false
		case reverse && (len(in.end) == 0 || bytes.Compare(key, in.end) < 0):
			in.end, in.whole = key, false
		}
	}
	s.list = slices.DeleteFunc(s.list, func(in interval) bool { return !in.contains(in.start) })
}

// at returns the i-th interval in a scan's direction.
func (s *intervals) at(i int, reverse bool) *interval {
	if reverse {
		i = len(s.list) - 1 - i
	}
	return &s.list[i]
}
