package describe

import (
	"slices"

	"cellar/catalog"
	"cellar/sqlfront/grammar"
)

// Indexes returns a table's indexes, after its primary key if it has one.
func Indexes(t *catalog.Table) []catalog.Index {
	if t.Keyless() || len(t.Key) == 0 {
		return t.Indexes
	}
	return slices.Concat([]catalog.Index{{Name: grammar.PrimaryName, Parts: t.Key, Unique: true}}, t.Indexes)
}

// IndexPart is a column of an index as SHOW INDEX lists it.
type IndexPart struct {
	Index, Column, Order, Nullable, Comment  string
	NonUnique, Sequence, Cardinality, Prefix int64
}

// IndexParts lists the columns of each index of a table with so many rows.
func IndexParts(t *catalog.Table, rows uint64) (parts []IndexPart) {
	for _, index := range Indexes(t) {
		for i, part := range index.Parts {
			c := &t.Columns[t.Position(part.Column)]
			listed := IndexPart{
				Index: index.Name, Column: c.Name, Order: "A", Comment: index.Comment,
				Sequence: int64(i + 1), Cardinality: int64(rows), Prefix: int64(part.Prefix),
			}
			if part.Descending {
				listed.Order = "D"
			}
			if c.Nullable {
				listed.Nullable = "YES"
			}
			if !index.Unique {
				listed.NonUnique = 1
			}
			parts = append(parts, listed)
		}
	}
	return parts
}
