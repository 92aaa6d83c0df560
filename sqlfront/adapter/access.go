package adapter

import (
	"maps"
	"slices"

	"cellar/engine"
)

// Plans follow rules, not statistics, so a query reads a table the same way whatever it holds.
// These are the shares of a table that the rules assume.
const (
	uniqueShare        = 1e-9
	firstEqualityShare = 1e-3
	nextEqualityShare  = 0.1
	closedRangeShare   = 0.05
	openRangeShare     = 0.25
	// indexedRowCost is the cost of a row found through an index, where one scanned costs 1.
	indexedRowCost = 3
)

// maxRanges bounds the combinations of values of several key columns. Past it, fewer columns are used.
const maxRanges = 10_000

// access is a way to read a table.
type access struct {
	index *index
	// ranges is nil for the whole index, and empty if no row can match.
	ranges []engine.Range
	// share estimates the part of the table that is read.
	share float64
	// ordered asks for the rows in the index's order, or its reverse.
	ordered, reverse bool
	limit            int
	// cells holds the seeks within each row of t__cells.
	cells engine.CellFilter
}

func (a *access) impossible() bool { return a.ranges != nil && len(a.ranges) == 0 }

func (a *access) cost() float64 {
	if a.index.descriptor != nil {
		return a.share * indexedRowCost
	}
	return a.share
}

// conditions are what a filter tells about the rows that it lets through.
type conditions struct {
	box box
	// choices holds the ORs. A row lies in at least one box of each.
	choices [][]box
}

// chooseAccess returns the cheapest way to read the matching rows, among those that suit.
// It returns nil if none does.
func (t *table) chooseAccess(c conditions, suits func(*index) bool) *access {
	var best *access
	consider := func(a *access) {
		if best == nil || a.cost() < best.cost() {
			best = a
		}
	}
	if key := t.rowKey(); suits(key) {
		consider(&access{index: key, share: 1})
	}
	for _, i := range t.indexes() {
		if !suits(i) {
			continue
		}
		consider(i.accessTo([]box{c.box}))
		for _, choice := range c.choices {
			boxes := make([]box, len(choice))
			for n, b := range choice {
				boxes[n] = c.narrow(t, b)
			}
			consider(i.accessTo(boxes))
		}
	}
	if best != nil && t.cells {
		var possible bool
		if best.cells, possible = t.cellFilter(c.tightest(t)); !possible {
			best.ranges, best.share = []engine.Range{}, 0
		}
	}
	return best
}

// narrow adds the rest of the filter to one alternative. Long lists are left out, or an OR of a
// thousand terms beside an IN of a thousand values would take a million steps.
func (c conditions) narrow(t *table, alternative box) box {
	const longList = 16
	b := maps.Clone(c.box)
	maps.DeleteFunc(b, func(_ int, intervals []interval) bool { return len(intervals) > longList })
	b.and(t.shape, alternative)
	return b
}

// tightest returns a box around the matching rows that leaves out the alternatives which cannot hold.
func (c conditions) tightest(t *table) box {
	around := maps.Clone(c.box)
	for _, choice := range c.choices {
		var possible []box
		for _, alternative := range choice {
			if b := c.narrow(t, alternative); !b.empty() {
				possible = append(possible, b)
			}
		}
		if possible != nil {
			around.and(t.shape, hull(t.shape, possible))
		}
	}
	return around
}

// accessTo returns the ranges of the index that hold every row in the boxes.
func (i *index) accessTo(boxes []box) *access {
	a := &access{index: i, ranges: []engine.Range{}}
	for _, b := range boxes {
		ranges := i.rangesOf(b, maxRanges/len(boxes))
		if ranges == nil {
			return &access{index: i, share: 1}
		}
		a.ranges = append(a.ranges, ranges...)
	}
	widest := 0.0
	for _, r := range a.ranges {
		share := i.shareOf(r)
		a.share, widest = a.share+share, max(widest, share)
	}
	// However long a list of values is, looking them up is taken to beat a scan.
	a.share = min(a.share, max(widest, openRangeShare))
	return a
}

// rangesOf returns nil if b does not narrow the index at all.
func (i *index) rangesOf(b box, limit int) []engine.Range {
	var ranges []engine.Range
	for part := range i.parts {
		intervals, ok := b[i.position(part)]
		if !ok || len(ranges) > 1 && len(intervals) > 1 && len(ranges)*len(intervals) > limit {
			break
		}
		if part == 0 {
			ranges = []engine.Range{{}}
		}
		t := &i.column(part).Type
		points := !slices.ContainsFunc(intervals, func(in interval) bool { return !in.isPoint(t) })
		longer := make([]engine.Range, 0, len(ranges)*len(intervals))
		for _, r := range ranges {
			for _, in := range intervals {
				if i.parts[part].Prefix != 0 {
					in = in.closed()
				}
				if in.isPoint(t) {
					longer = append(longer, engine.Range{Equal: append(slices.Clip(r.Equal), in.low.Cell)})
				} else {
					longer = append(longer, engine.Range{Equal: r.Equal, Low: in.low, High: in.high})
				}
			}
		}
		if ranges = longer; !points {
			break
		}
	}
	return ranges
}

func (i *index) shareOf(r engine.Range) float64 {
	if i.findsOne(r) {
		return uniqueShare
	}
	share := 1.0
	for part := range r.Equal {
		if part == 0 {
			share = firstEqualityShare
		} else {
			share *= nextEqualityShare
		}
	}
	switch low, high := r.Low.Cell != nil, r.High.Kind != engine.Unbounded; {
	case low && high:
		share *= closedRangeShare
	case low || high:
		share *= openRangeShare
	}
	return max(share, 2*uniqueShare)
}

// findsOne reports whether r holds at most one row.
func (i *index) findsOne(r engine.Range) bool {
	return i.IsUnique() && len(r.Equal) == len(i.parts) && !slices.ContainsFunc(r.Equal, func(cell []byte) bool { return cell == nil })
}
