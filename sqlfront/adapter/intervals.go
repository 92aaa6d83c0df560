package adapter

import (
	"slices"

	"cellar/catalog"
	"cellar/engine"
)

// interval is a stretch of a column's values. NULL is the lowest, so the low end is always bounded.
type interval struct{ low, high engine.Bound }

var (
	afterNull = engine.Bound{Kind: engine.Excluded}
	unbounded = engine.Bound{Kind: engine.Unbounded}
)

func point(cell []byte) interval {
	at := engine.Bound{Kind: engine.Included, Cell: cell}
	return interval{at, at}
}

func (i interval) isPoint(t *catalog.Type) bool {
	return i.low.Kind == engine.Included && i.high.Kind == engine.Included && t.CompareCells(i.low.Cell, i.high.Cell) == 0
}

// closed includes the interval's ends, other than NULL.
func (i interval) closed() interval {
	for _, end := range []*engine.Bound{&i.low, &i.high} {
		if end.Cell != nil {
			end.Kind = engine.Included
		}
	}
	return i
}

// cut is a place between two values: just before or after a cell, or past them all.
type cut struct {
	cell       []byte
	after, end bool
}

func (i interval) start() cut { return cut{cell: i.low.Cell, after: i.low.Kind == engine.Excluded} }

func (i interval) stop() cut {
	return cut{cell: i.high.Cell, after: i.high.Kind == engine.Included, end: i.high.Kind == engine.Unbounded}
}

func compareCuts(t *catalog.Type, a, b cut) int {
	if a.end || b.end {
		return compareBools(a.end, b.end)
	}
	if order := t.CompareCells(a.cell, b.cell); order != 0 {
		return order
	}
	return compareBools(a.after, b.after)
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// union returns the intervals sorted, without empty ones and with those that touch joined.
func union(t *catalog.Type, intervals []interval) []interval {
	slices.SortFunc(intervals, func(a, b interval) int { return compareCuts(t, a.start(), b.start()) })
	var joined []interval
	for _, i := range intervals {
		last := len(joined) - 1
		switch {
		case compareCuts(t, i.start(), i.stop()) >= 0:
		case last < 0 || compareCuts(t, i.start(), joined[last].stop()) > 0:
			joined = append(joined, i)
		case compareCuts(t, i.stop(), joined[last].stop()) > 0:
			joined[last].high = i.high
		}
	}
	return joined
}

// intersection takes and returns intervals as union returns them.
func intersection(t *catalog.Type, a, b []interval) []interval {
	var shared []interval
	for len(a) > 0 && len(b) > 0 {
		if compareCuts(t, a[0].stop(), b[0].stop()) > 0 {
			a, b = b, a
		}
		i := a[0]
		if compareCuts(t, i.start(), b[0].start()) < 0 {
			i.low = b[0].low
		}
		if compareCuts(t, i.start(), i.stop()) < 0 {
			shared = append(shared, i)
		}
		a = a[1:]
	}
	return shared
}

// box holds, by column position, the values that a matching row may have. An absent column may have any.
type box map[int][]interval

// and narrows b to what other allows too.
func (b box) and(t *catalog.Table, other box) {
	for position, intervals := range other {
		if own, ok := b[position]; ok {
			intervals = intersection(&t.Columns[position].Type, own, intervals)
		}
		b[position] = intervals
	}
}

// hull returns the smallest box around all of boxes, of which there is at least one.
func hull(t *catalog.Table, boxes []box) box {
	around := box{}
columns:
	for position := range boxes[0] {
		var all []interval
		for _, b := range boxes {
			intervals, ok := b[position]
			if !ok {
				continue columns
			}
			all = append(all, intervals...)
		}
		around[position] = union(&t.Columns[position].Type, all)
	}
	return around
}

func (b box) empty() bool {
	for _, intervals := range b {
		if len(intervals) == 0 {
			return true
		}
	}
	return false
}

// fixes reports whether all matching rows have the same value in the column at position.
func (b box) fixes(t *catalog.Table, position int) bool {
	intervals := b[position]
	return len(intervals) == 1 && intervals[0].isPoint(&t.Columns[position].Type)
}
