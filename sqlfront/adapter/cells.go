package adapter

import (
	"io"
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/session"
	"cellar/sqlfront/write"
)

// cellsOwner returns t if name is t__cells, and no table or view has that name itself.
func cellsOwner(ctx *sql.Context, database, name string) *catalog.Table {
	owner, ok := strings.CutSuffix(strings.ToLower(name), write.CellsSuffix)
	s, inSession := ctx.Session.(*session.Session)
	if !ok || !inSession {
		return nil
	}
	c := s.Txn.Catalog()
	d := c.Database(database)
	if d == nil || c.Table(d.ID, name) != nil || findDefinition(d.Views, name) >= 0 {
		return nil
	}
	if t := c.Table(d.ID, owner); t != nil && !t.Keyless() {
		return t
	}
	return nil
}

// cellsShape describes t__cells as a table whose row key is t's.
func cellsShape(t *catalog.Table) *catalog.Table {
	return &catalog.Table{Name: t.Name + write.CellsSuffix, Columns: write.CellsColumns(t), Key: t.Key}
}

// cellPosition returns where one of the columns after the key stands in t__cells.
func (t *table) cellPosition(column int) int { return len(t.shape.Key) + column }

// allRows returns the box of all the table's rows. That of cells lists the families that can have
// any, so that a lone one need not be named for its cells to count as sorted.
func (t *table) allRows() box {
	if !t.cells {
		return box{}
	}
	var names []interval
	for _, family := range t.descriptor.Families {
		if slices.ContainsFunc(t.descriptor.Columns, func(c catalog.Column) bool { return c.Family == family.ID && !t.descriptor.InKey(c.ID) }) {
			names = append(names, point([]byte(family.Name)))
		}
	}
	position := t.cellPosition(write.FamilyColumn)
	return box{position: union(&t.shape.Columns[position].Type, names)}
}

// cellFilter returns the seeks that reach the cells in b, which lies within allRows, and whether there can be any.
func (t *table) cellFilter(b box) (filter engine.CellFilter, possible bool) {
	for _, name := range b[t.cellPosition(write.FamilyColumn)] {
		filter.Families = append(filter.Families, string(name.low.Cell))
	}
	qualifiers, narrowed := b[t.cellPosition(write.QualifierColumn)]
	for _, in := range withoutNull(qualifiers) {
		switch {
		case in.isPoint(&t.shape.Columns[t.cellPosition(write.QualifierColumn)].Type):
			filter.Qualifiers = append(filter.Qualifiers, engine.Range{Equal: [][]byte{in.low.Cell}})
		case in.low.Cell == nil:
			filter.Qualifiers = append(filter.Qualifiers, engine.Range{High: in.high})
		default:
			filter.Qualifiers = append(filter.Qualifiers, engine.Range{Low: in.low, High: in.high})
		}
	}
	possible = filter.Families != nil && (!narrowed || filter.Qualifiers != nil)
	versions, narrowed := b[t.cellPosition(write.VersionColumn)]
	if versions = withoutNull(versions); len(versions) == 0 {
		return filter, possible && !narrowed
	}
	filter.MinVersion, filter.MaxVersion = versionAt(versions[0].low, 1), versionAt(versions[len(versions)-1].high, -1)
	return filter, possible
}

func withoutNull(intervals []interval) []interval {
	if len(intervals) > 0 && intervals[0].high.Kind != engine.Unbounded && intervals[0].high.Cell == nil {
		return intervals[1:]
	}
	return intervals
}

// versionAt returns the outermost version within a bound, whose inside lies in the direction of inward.
func versionAt(bound engine.Bound, inward int64) *int64 {
	if bound.Cell == nil {
		return nil
	}
	version := catalog.Int(bound.Cell)
	if bound.Kind == engine.Excluded && version != math.MinInt64 && version != math.MaxInt64 {
		version += inward
	}
	return &version
}

type cellIter struct {
	table  *catalog.Table
	cursor *engine.CellCursor
	// positions holds each column's place in t__cells, or unread.
	positions []int
}

func (it *cellIter) Next(ctx *sql.Context) (sql.Row, error) {
	cell, err := it.cursor.Next(ctx)
	if err != nil {
		return nil, err
	}
	if cell == nil {
		return nil, io.EOF
	}
	row := make(sql.Row, len(it.positions))
	for i, position := range it.positions {
		switch position {
		case unread:
		case generation:
			row[i] = it.cursor.Generation()
		default:
			if row[i], err = write.CellValue(ctx, it.table, cell, position); err != nil {
				return nil, err
			}
		}
	}
	return row, nil
}

func (*cellIter) Close(*sql.Context) error { return nil }
