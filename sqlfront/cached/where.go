package cached

import (
	"slices"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/wire"
)

// comparison is `column operator value`, or an IN, which is = with several values.
type comparison struct {
	position int
	// below, equal and above say how the column may stand to the value.
	below, equal, above bool
	operands            []operand
	// cells holds the values of this run.
	cells [][]byte
}

func (c *comparison) isEquality() bool { return c.equal && !c.below && !c.above }

func (c *comparison) holds(t *catalog.Table, row engine.Row) bool {
	return row[c.position] != nil && slices.ContainsFunc(c.cells, func(cell []byte) bool {
		order := t.Columns[c.position].Type.CompareCells(row[c.position], cell)
		return order < 0 && c.below || order == 0 && c.equal || order > 0 && c.above
	})
}

func (c *comparison) bound() engine.Bound {
	switch {
	case c == nil:
		return engine.Bound{}
	case c.equal:
		return engine.Bound{Kind: engine.Included, Cell: c.cells[0]}
	}
	return engine.Bound{Kind: engine.Excluded, Cell: c.cells[0]}
}

// access is a WHERE clause as a way into its table.
type access struct {
	comparisons []*comparison
	// index is nil for the row key. equal fixes its leading parts, and only the last may have
	// several values. low and high, if set, bound the next.
	index     *catalog.Index
	parts     []catalog.KeyPart
	equal     []*comparison
	low, high *comparison
	// rest is checked on each row.
	rest []*comparison

	ranges []engine.Range
	keys   [][]byte
}

// bindWhere returns nil unless the best way to read the rows is beyond doubt: the whole row key,
// or else a key or an index that takes up the whole clause.
func (b *binder) bindWhere(where *ast.Where) *access {
	var comparisons []*comparison
	if where != nil && !b.collect(where.Expr, &comparisons) {
		return nil
	}
	if a := b.through(nil, b.table.Key, comparisons); a.findsOne() || len(a.rest) == 0 {
		return a
	}
	for i := range b.table.Indexes {
		index := &b.table.Indexes[i]
		if a := b.through(index, index.Parts, comparisons); len(a.rest) == 0 {
			return a
		}
	}
	return nil
}

func (b *binder) collect(e ast.Expr, into *[]*comparison) bool {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return b.collect(e.Expr, into)
	case *ast.AndExpr:
		return b.collect(e.Left, into) && b.collect(e.Right, into)
	case *ast.RangeCond:

		return e.Operator == ast.BetweenStr && b.compare(e.Left, ast.GreaterEqualStr, into, e.From) && b.compare(e.Left, ast.LessEqualStr, into, e.To)
	case *ast.ComparisonExpr:
		if list, ok := e.Right.(ast.ValTuple); ok {
			return e.Operator == ast.InStr && b.compare(e.Left, ast.EqualStr, into, list...)
		}
		return b.compare(e.Left, e.Operator, into, e.Right)
	}
	return false
}

func (b *binder) compare(column ast.Expr, operator string, into *[]*comparison, values ...ast.Expr) bool {
	c := &comparison{position: b.column(column), cells: make([][]byte, len(values))}
	c.below = operator == ast.LessThanStr || operator == ast.LessEqualStr || operator == ast.NotEqualStr
	c.equal = operator == ast.EqualStr || operator == ast.LessEqualStr || operator == ast.GreaterEqualStr
	c.above = operator == ast.GreaterThanStr || operator == ast.GreaterEqualStr || operator == ast.NotEqualStr
	for _, value := range values {
		o, ok := operandOf(value)
		if !ok {
			return false
		}
		c.operands = append(c.operands, o)
	}
	*into = append(*into, c)
	return c.position >= 0 && (c.below || c.equal || c.above)
}

func (b *binder) through(index *catalog.Index, parts []catalog.KeyPart, comparisons []*comparison) *access {
	a := &access{comparisons: comparisons, index: index, parts: parts, rest: slices.Clone(comparisons)}
	for _, part := range parts {
		take := func(suits func(*comparison) bool) (taken *comparison) {
			if i := slices.IndexFunc(a.rest, func(c *comparison) bool { return b.table.Columns[c.position].ID == part.Column && suits(c) }); i >= 0 {
				taken = a.rest[i]
				a.rest = slices.Delete(a.rest, i, i+1)
			}
			return taken
		}
		if part.Prefix != 0 {
			break
		}
		equality := take((*comparison).isEquality)
		if equality == nil {
			a.low = take(func(c *comparison) bool { return c.above && !c.below })
			a.high = take(func(c *comparison) bool { return c.below && !c.above })
			break
		}
		if a.equal = append(a.equal, equality); len(equality.operands) > 1 {
			break
		}
	}
	return a
}

// fixed counts the leading parts that have one value.
func (a *access) fixed() int {
	if n := len(a.equal); n > 0 && len(a.equal[n-1].operands) > 1 {
		return n - 1
	}
	return len(a.equal)
}

func (a *access) findsOne() bool {
	return a.fixed() == len(a.parts) && (a.index == nil || a.index.Unique)
}

// evaluate takes a run's values, and returns the ranges to read.
func (a *access) evaluate(c *Cache, t *catalog.Table, params []wire.Param) ([]engine.Range, error) {
	for n, compared := range a.comparisons {
		for i := range compared.operands {
			p, ok := compared.operands[i].value(params)
			if ok {
				compared.cells[i] = c.compared(&t.Columns[compared.position].Type, &p)
			}
			if !ok || compared.cells[i] == nil || !a.alike(n, &p, params) {
				return nil, ErrDeclined
			}
		}
	}
	if len(a.equal) == 0 && a.low == nil && a.high == nil {
		return nil, nil
	}
	r := engine.Range{Low: a.low.bound(), High: a.high.bound()}
	if a.low == nil && a.high != nil {
		r.Low.Kind = engine.Excluded // past NULL
	}
	a.ranges, a.keys = a.ranges[:0], a.keys[:0]
	count := 1
	if len(a.equal) > 0 {
		count = len(a.equal[len(a.equal)-1].cells)
	}
	for i := range count {
		start := len(a.keys)
		for _, equality := range a.equal {
			a.keys = append(a.keys, equality.cells[min(i, len(equality.cells)-1)])
		}
		r.Equal = a.keys[start:]
		a.ranges = append(a.ranges, r)
	}
	return a.ranges, nil
}

// alike reports whether a value of the n-th comparison is of the kind of the first one that its
// column meets. SQL compares the values of one IN or BETWEEN as a common type.
func (a *access) alike(n int, p *wire.Param, params []wire.Param) bool {
	first := a.comparisons[n]
	if n > 0 && a.comparisons[n-1].position == first.position {
		first = a.comparisons[n-1]
	}
	other, _ := first.operands[0].value(params)
	return other.Kind == p.Kind
}

// next returns the cursor's next row that meets the rest of the clause, or nil.
func (a *access) next(c *Cache, t *catalog.Table) (engine.Row, error) {
	for {
		row, err := c.cursor.Next(c.Session.Context())
		if row == nil || !slices.ContainsFunc(a.rest, func(compared *comparison) bool { return !compared.holds(t, row) }) {
			return row, err
		}
	}
}

// restColumns appends the columns that must be read to check the rest of the clause.
func (a *access) restColumns(positions []int) []int {
	for _, compared := range a.rest {
		positions = append(positions, compared.position)
	}
	return positions
}
