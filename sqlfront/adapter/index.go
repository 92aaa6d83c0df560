package adapter

import (
	"errors"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/write"
)

// index is the row key or a secondary index. It claims no order, which keeps the library from
// merge joins and from dropping sorts by itself.
type index struct {
	table *table
	// descriptor is nil for the row key.
	descriptor *catalog.Index
	parts      []catalog.KeyPart
}

func (t *table) rowKey() *index { return &index{table: t, parts: t.descriptor.Key} }

// indexes returns the ways into the table that the statement's hints allow.
func (t *table) indexes() []*index {
	var all []*index
	if !t.descriptor.Keyless() {
		all = append(all, t.rowKey())
	}
	for i := range t.descriptor.Indexes {
		if d := &t.descriptor.Indexes[i]; !t.cells {
			all = append(all, &index{t, d, d.Parts})
		}
	}
	return slices.DeleteFunc(all, func(i *index) bool { return !i.allowed() })
}

// allowed reports whether no hint ignores the index, and some hint names it if any says which to use.
func (i *index) allowed() bool {
	chosen, restricted := false, false
	for _, hint := range i.table.hints {
		named := slices.ContainsFunc(hint.Indexes, func(name string) bool { return strings.EqualFold(name, i.ID()) })
		if hint.Action == "IGNORE" && named {
			return false
		}
		if hint.Action != "IGNORE" {
			chosen, restricted = chosen || named, true
		}
	}
	return chosen || !restricted
}

func (t *table) GetIndexes(*sql.Context) ([]sql.Index, error) {
	var all []sql.Index
	for _, i := range t.indexes() {
		if !t.cells {
			all = append(all, i)
			continue
		}
		// A join can seek within each row, whether or not it gives the family.
		part := func(column int) catalog.KeyPart {
			return catalog.KeyPart{Column: t.shape.Columns[t.cellPosition(column)].ID}
		}
		family, qualifier := part(write.FamilyColumn), part(write.QualifierColumn)
		all = append(all,
			&index{table: t, parts: append(slices.Clip(i.parts), family, qualifier)},
			&index{table: t, parts: append(slices.Clip(i.parts), qualifier)})
	}
	return all, nil
}

func (t *table) IndexedAccess(*sql.Context, sql.IndexLookup) sql.IndexedTable { return t }
func (*table) PreciseMatch() bool                                             { return false }
func (*table) SkipIndexCosting() bool                                         { return true }

// LookupForExpressions leaves every filter as it is, for when its iterator is built.
func (*table) LookupForExpressions(*sql.Context, ...sql.Expression) (sql.IndexLookup, *sql.FuncDepSet, sql.Expression, bool, error) {
	return sql.IndexLookup{}, nil, nil, false, nil
}

var errLibraryRanges = errors.New("internal error: the plan reads an index by inexact ranges")

// LookupPartitions is not reached, since Planner.Build builds every lookup.
func (*table) LookupPartitions(*sql.Context, sql.IndexLookup) (sql.PartitionIter, error) {
	return nil, errLibraryRanges
}

func (i *index) column(part int) *catalog.Column {
	return &i.table.shape.Columns[i.position(part)]
}

func (i *index) position(part int) int { return i.table.shape.Position(i.parts[part].Column) }

func (i *index) ID() string {
	if i.descriptor == nil {
		return engine.PrimaryName
	}
	return i.descriptor.Name
}

func (i *index) IsUnique() bool {
	if i.descriptor == nil {
		return !i.table.cells
	}
	return i.descriptor.Unique
}

func (i *index) Comment() string {
	if i.descriptor == nil {
		return ""
	}
	return i.descriptor.Comment
}

func (i *index) Expressions() []string {
	names := make([]string, len(i.parts))
	for part := range i.parts {
		names[part] = i.table.Name() + "." + i.column(part).Name
	}
	return names
}

func (i *index) ColumnExpressionTypes(*sql.Context) []sql.ColumnExpressionType {
	types := make([]sql.ColumnExpressionType, len(i.parts))
	for part, name := range i.Expressions() {
		types[part] = sql.ColumnExpressionType{Expression: name, Type: i.column(part).Type.SQL()}
	}
	return types
}

func (i *index) PrefixLengths() []uint16 {
	if !slices.ContainsFunc(i.parts, func(part catalog.KeyPart) bool { return part.Prefix != 0 }) {
		return nil
	}
	lengths := make([]uint16, len(i.parts))
	for n, part := range i.parts {
		lengths[n] = uint16(part.Prefix)
	}
	return lengths
}

func (i *index) Database() string                         { return i.table.database.Name() }
func (i *index) Table() string                            { return i.table.Name() }
func (i *index) CoversColumns([]string) bool              { return i.descriptor == nil }
func (*index) IndexType() string                          { return "BTREE" }
func (*index) IsSpatial() bool                            { return false }
func (*index) IsFullText() bool                           { return false }
func (*index) IsVector() bool                             { return false }
func (*index) IsGenerated() bool                          { return false }
func (*index) CanSupport(*sql.Context, ...sql.Range) bool { return true }
func (*index) CanSupportOrderBy(sql.Expression) bool      { return false }
