package engine

import (
	"bytes"
	"container/heap"
	"context"
	"encoding/binary"
	"slices"

	"cellar/shard"
	"cellar/shard/keys"
)

// keyScan walks the intervals of one bucket, merging the slots of an entity table where order counts.
type keyScan struct {
	walk
	intervals intervals

	// key, with its slot, and value are valid until the next call. unread is set in place of
	// reading them where the interval is one key, which a get finds faster.
	key, value  []byte
	own, unread bool

	// current counts the intervals begun, and slot those of the last one's slots, if they go in turn.
	current, slot int
	// active is a heap of the lanes that stand on a key. The first one's has been returned.
	active lanes
	spare  []*lane
	point  []byte
}

// walk is what a keyScan reads.
type walk struct {
	txn    *shard.Txn
	space  keys.Space
	bucket keys.Family
	view   shard.View
	// slots is zero if keys have no slot.
	slots              int
	unordered, reverse bool
	// gets is set if a whole interval is one key.
	gets     bool
	expected int
}

// lane reads an interval in one slot.
type lane struct {
	shard.Iterator
	slot       int
	start, end []byte
}

type lanes struct {
	list    []*lane
	reverse bool
}

func (l *lanes) Len() int      { return len(l.list) }
func (l *lanes) Swap(i, j int) { l.list[i], l.list[j] = l.list[j], l.list[i] }
func (l *lanes) Push(any)      { panic("lanes are added before the heap is made") }
func (l *lanes) Pop() any      { l.list = l.list[:len(l.list)-1]; return nil }

func (l *lanes) Less(i, j int) bool {
	return bytes.Compare(l.list[i].Key[slotLen:], l.list[j].Key[slotLen:]) < 0 != l.reverse
}

// start goes before the first key of the intervals.
func (s *keyScan) start(w walk) {
	s.walk, s.current, s.slot = w, 0, 0
	s.active = lanes{s.active.list[:0], w.reverse}
}

func (s *keyScan) next(ctx context.Context) (bool, error) {
	if len(s.active.list) > 0 {
		found, err := s.active.list[0].Next(ctx)
		switch {
		case err != nil:
			return false, err
		case !found:
			heap.Pop(&s.active)
		case len(s.active.list) > 1:
			heap.Fix(&s.active, 0)
		}
	}
	for len(s.active.list) == 0 {
		if s.slot == 0 && s.current == len(s.intervals.list) {
			return false, nil
		}
		if s.slot == 0 {
			s.current++
		}
		in := s.intervals.at(s.current-1, s.reverse)
		if s.unread = in.whole && s.gets; s.unread {
			s.point = append(s.appendSlot(s.point[:0], in.slot), in.start...)
			s.key = s.point
			return true, context.Cause(ctx)
		}
		first, count := s.slotsOf(in)
		if err := s.open(ctx, first, count, in.start, in.end); err != nil {
			return false, err
		}
	}
	s.take()
	return true, nil
}

func (s *keyScan) take() {
	top := s.active.list[0]
	s.key, s.value, s.own = top.Key, top.Value, top.Own
}

// slotsOf returns the slots of an interval to read next.
func (s *keyScan) slotsOf(in *interval) (first, count int) {
	switch {
	case s.slots == 0 || in.slot != anySlot:
		return in.slot, 1
	case !s.unordered:
		return 0, s.slots
	}
	first, s.slot = s.slot, (s.slot+1)%s.slots
	return first, 1
}

func (s *keyScan) appendSlot(dst []byte, slot int) []byte {
	if s.slots == 0 {
		return dst
	}
	return binary.BigEndian.AppendUint16(dst, uint16(slot))
}

func (s *keyScan) open(ctx context.Context, firstSlot, count int, start, end []byte) error {
	for len(s.spare) < count {
		s.spare = append(s.spare, new(lane))
	}
	expected := s.expected
	if count > 1 {
		expected = min(expected, 2*expected/count+1)
	}
	s.active.list = s.active.list[:0]
	for i, l := range s.spare[:count] {
		l.slot = firstSlot + i
		l.start = append(s.appendSlot(l.start[:0], l.slot), start...)
		if l.end = append(s.appendSlot(l.end[:0], l.slot), end...); len(end) == 0 {
			l.end = s.appendSlot(l.end[:0], l.slot+1)
		}
		s.txn.Scan(&l.Iterator, keys.Span{Space: s.space, Family: s.bucket, Start: l.start, End: l.end}, s.reverse, s.view, expected)
		if found, err := l.Next(ctx); err != nil {
			return err
		} else if found {
			s.active.list = append(s.active.list, l)
		}
	}
	heap.Init(&s.active)
	return nil
}

// position says where a keyScan stood, so that it can go back there.
type position struct {
	// current and slot are the scan's. key is the last one taken, or empty if none was.
	current, slot int
	key           []byte
}

func (s *keyScan) mark(p *position) { *p = position{s.current, s.slot, append(p.key[:0], s.key...)} }

// resume goes back to a position and on to the next key, as of another timestamp.
func (s *keyScan) resume(ctx context.Context, p *position, at keys.Timestamp) (bool, error) {
	s.view.At, s.current, s.slot, s.active.list = at, p.current, p.slot, s.active.list[:0]
	if len(p.key) == 0 {
		return s.next(ctx)
	}
	in := s.intervals.at(s.current-1, s.reverse)
	first, count, last := 0, 1, p.key
	if s.slots != 0 {
		if first, last = int(binary.BigEndian.Uint16(last)), last[slotLen:]; in.slot == anySlot && !s.unordered {
			first, count = 0, s.slots
		}
	}
	start, end := justPast(last), in.end
	if s.reverse {
		start, end = in.start, slices.Clone(last)
	}
	if err := s.open(ctx, first, count, start, end); err != nil {
		return false, err
	}
	if len(s.active.list) == 0 {
		return s.next(ctx)
	}
	s.unread = false
	s.take()
	return true, nil
}
