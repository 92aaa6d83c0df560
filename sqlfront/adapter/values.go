package adapter

import (
	"slices"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/columns"
)

// matching returns exactly the values of type t for which `column op value` holds, value being the
// result of e. It reports false if keys cannot tell.
func matching(ctx *sql.Context, op sql.IndexScanOp, t *catalog.Type, value any, e sql.Expression) ([]interval, bool) {
	if value == nil {
		if op == sql.IndexScanOpNullSafeEq {
			return []interval{point(nil)}, true
		}
		return nil, true
	}
	p, ok := columns.PlaceResult(ctx, t, value, e)
	if !ok || p.Unordered && op != sql.IndexScanOpEq && op != sql.IndexScanOpNullSafeEq {
		return nil, false
	}
	return intervalsAround(p, op), true
}

func intervalsAround(p columns.Placement, op sql.IndexScanOp) []interval {
	bound := func(cell []byte, strict bool) engine.Bound {
		if strict && p.Exact {
			return engine.Bound{Kind: engine.Excluded, Cell: cell}
		}
		return engine.Bound{Kind: engine.Included, Cell: cell}
	}
	switch op {
	case sql.IndexScanOpLt, sql.IndexScanOpLte:
		if p.Floor != nil {
			return []interval{{afterNull, bound(p.Floor, op == sql.IndexScanOpLt)}}
		}
	case sql.IndexScanOpGt, sql.IndexScanOpGte:
		if p.Ceiling != nil {
			return []interval{{bound(p.Ceiling, op == sql.IndexScanOpGt), unbounded}}
		}
	default:
		if p.Exact {
			return []interval{point(p.Floor)}
		}
	}
	return nil
}

// startingWith returns an interval around the strings of type t that start with prefix.
func startingWith(t *catalog.Type, prefix []byte) interval {
	around := interval{engine.Bound{Kind: engine.Included, Cell: prefix}, unbounded}
	if t.Kind.IsText() && t.CompareCells([]byte("a"), []byte("a ")) == 0 {
		// Under PAD SPACE, 'ab\t' comes before 'ab'.
		around.low = afterNull
		if before := neighbor(t, prefix, -1); before != nil {
			around.low = engine.Bound{Kind: engine.Included, Cell: before}
		}
	}
	if after := neighbor(t, prefix, 1); after != nil {
		around.high = engine.Bound{Kind: engine.Excluded, Cell: after}
	}
	return around
}

// plainCharacters have one weight each, or none, in every collation. The last follows z in all.
var plainCharacters = func() (all [][]byte) {
	for r := ' '; r <= '~'; r++ {
		all = append(all, []byte{byte(r)})
	}
	return append(all, []byte("α"))
}()

// neighbor returns a string that sorts after (direction 1) or before (-1) every one that starts with
// prefix, and close by. It returns nil if it finds none.
func neighbor(t *catalog.Type, prefix []byte, direction int) []byte {
	for len(prefix) > 0 {
		r, size := utf8.DecodeLastRune(prefix)
		var candidates [][]byte
		switch {
		case t.Kind.IsBinary():
			size, candidates = 1, [][]byte{{prefix[len(prefix)-1] + 1}}
		case t.Collation == sql.Collation_utf8mb4_0900_bin && utf8.ValidRune(r+1):
			candidates = [][]byte{utf8.AppendRune(nil, r+1)}
		case r > ' ' && r <= '~':
			candidates = plainCharacters
		}
		last := prefix[len(prefix)-size:]
		prefix = prefix[:len(prefix)-size]
		var closest []byte
		for _, c := range candidates {
			if t.CompareCells(c, last)*direction > 0 && (closest == nil || t.CompareCells(c, closest)*direction < 0) {
				closest = c
			}
		}
		if closest != nil {
			return slices.Concat(prefix, closest)
		}
	}
	return nil
}
