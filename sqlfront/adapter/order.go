package adapter

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/sqlfront/write"
)

// term is one column of an ORDER BY.
type term struct {
	position int
	order    sql.SortOrder
}

// The levels of a read. Rows and the cells within each can be read in either direction.
const (
	ofRows = iota
	ofCells
	ofVersions
)

// directions holds the order of each level, or zero where either will do.
type directions [ofVersions + 1]sql.SortOrder

// sortedBy is one of the columns that a read of an index sorts by.
type sortedBy struct {
	position, level int
	// partial is set if only a prefix of the column counts.
	partial bool
}

// order returns the columns that a read sorts by. No two rows are equal in all of them.
func (i *index) order() []sortedBy {
	t, parts := i.table, i.parts
	if i.descriptor != nil {
		parts = slices.Concat(parts, t.shape.Key)
	}
	var order []sortedBy
	for _, part := range parts {
		order = append(order, sortedBy{t.shape.Position(part.Column), ofRows, part.Prefix != 0})
	}
	if t.cells {
		order = append(order,
			sortedBy{position: t.cellPosition(write.FamilyColumn), level: ofCells},
			sortedBy{position: t.cellPosition(write.QualifierColumn), level: ofCells},
			sortedBy{position: t.cellPosition(write.VersionColumn), level: ofVersions})
	}
	return order
}

// yields reports whether reading the index can sort the rows in b by terms, and in which directions.
func (i *index) yields(b box, terms []term) (directions, bool) {
	t, order := i.table.shape, i.order()
	chosen := directions{ofVersions: sql.Descending}
	var settled []int
	known := func(position int) bool { return b.fixes(t, position) || slices.Contains(settled, position) }
	for _, wanted := range terms {
		for len(order) > 0 && known(order[0].position) {
			order = order[1:]
		}
		if known(wanted.position) || len(order) == 0 {
			continue
		}
		next := order[0]
		if next.position != wanted.position || next.partial || chosen[next.level] != 0 && chosen[next.level] != wanted.order {
			return chosen, false
		}
		chosen[next.level], settled = wanted.order, append(settled, next.position)
	}
	return chosen, true
}
