package adapter

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/catalog"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/usage"
	"cellar/sqlfront/write"
)

// minPlannedRows keeps the join planner from treating a small table as free to scan: it may be
// about to grow, and a locking scan takes every row.
const minPlannedRows = 100

// table is one mention of a stored table, or of its cells, in a plan. Its methods return edited copies.
type table struct {
	database   *database
	descriptor *catalog.Table
	// shape is descriptor, or if cells is set a table with the columns of t__cells.
	shape  *catalog.Table
	cells  bool
	schema sql.Schema

	locking
	// feedsWrite is set for the tables of an INSERT, UPDATE or DELETE.
	feedsWrite bool
	hints      []grammar.IndexHint
	usage      *usage.Usage
	// supplied, if not nil, stands in for the stored rows.
	supplied *[]sql.Row

	// projections names the columns that the plan carries, projected describes them, and projectedFrom
	// finds them in schema. projections is nil for all.
	projections   []string
	projected     sql.Schema
	projectedFrom []int
	// filteredRows, if not zero, estimates the rows that the filter above lets through.
	filteredRows uint64
	// access is how the rows are reached. It is nil until that is decided, which means a full scan.
	access *access
}

var (
	_ sql.ProjectedTable       = (*table)(nil)
	_ sql.IndexSearchableTable = (*table)(nil)
	_ sql.IndexedTable         = (*table)(nil)
	_ sql.StatisticsTable      = (*table)(nil)
	_ sql.PrimaryKeyTable      = (*table)(nil)
	_ sql.InsertableTable      = (*table)(nil)
	_ sql.ReplaceableTable     = (*table)(nil)
	_ sql.UpdatableTable       = (*table)(nil)
	_ sql.DeletableTable       = (*table)(nil)
	_ write.Table              = (*table)(nil)
)

func newTable(d *database, descriptor *catalog.Table, cells bool) *table {
	t := &table{database: d, descriptor: descriptor, shape: descriptor, cells: cells}
	if cells {
		t.shape = cellsShape(descriptor)
	}
	return t
}

// describe sets the schema. That of a write has no defaults: package write computes them itself.
func (t *table) describe(writing, withGeneration bool) {
	for i := range t.shape.Columns {
		c := &t.shape.Columns[i]
		column := t.column(c)
		switch {
		case c.Hidden && !writing:
			continue
		case c.Hidden:
			// Only its hidden key tells an UPDATE or DELETE which of two equal rows it has read.
			column.Name, column.HiddenSystem, column.Nullable = hiddenKeyName(t.descriptor), true, true
		case writing:
			column.AutoIncrement, column.Default, column.OnUpdate = false, nil, nil
			if c.Generated != "" {
				column.Generated = &sql.ColumnDefaultValue{Expr: expression.NewLiteral(nil, column.Type), OutType: column.Type, ReturnNil: true}
			}
		}
		t.schema = append(t.schema, column)
	}
	if withGeneration {
		t.schema = append(t.schema, &sql.Column{
			Name: usage.GenerationColumn, Type: types.Uint64, Nullable: true, HiddenSystem: true, Source: t.Name(), DatabaseSource: t.database.Name(),
		})
	}
}

// hiddenKeyName differs between tables, so that a NATURAL JOIN does not match on it.
func hiddenKeyName(t *catalog.Table) string {
	return sql.HiddenSystemColumnName(t.Name, int(t.ID))
}

func (t *table) column(c *catalog.Column) *sql.Column {
	expression := func(text string) *sql.ColumnDefaultValue {
		if text == "" {
			return nil
		}
		return sql.NewUnresolvedColumnDefaultValue(text)
	}
	column := &sql.Column{
		Name: c.Name, Type: c.Type.SQL(), Nullable: c.Nullable, Comment: c.Comment, AutoIncrement: c.AutoIncrement,
		Source: t.Name(), DatabaseSource: t.database.Name(),
		Default: expression(c.Default), OnUpdate: expression(c.OnUpdate), Generated: expression(c.Generated),
		PrimaryKey: !t.cells && t.descriptor.InKey(c.ID),
	}
	switch {
	case c.AutoIncrement:
		column.Extra = "auto_increment"
	case c.Generated != "" && c.Virtual:
		column.Extra = "VIRTUAL GENERATED"
	case c.Generated != "":
		column.Extra = "STORED GENERATED"
	}
	return column
}

func (t *table) Name() string               { return t.shape.Name }
func (t *table) String() string             { return t.Name() }
func (t *table) Comment() string            { return t.descriptor.Comment }
func (t *table) Collation() sql.CollationID { return columns.Collation(t.descriptor.Collation) }
func (t *table) Projections() []string      { return t.projections }

func (t *table) Schema(*sql.Context) sql.Schema {
	if t.projections != nil {
		return t.projected
	}
	return slices.Clip(t.schema)
}

func (t *table) PrimaryKeySchema(*sql.Context) sql.PrimaryKeySchema {
	ordinals := []int{}
	if !t.cells && !t.descriptor.Keyless() {
		for _, part := range t.descriptor.Key {
			ordinals = append(ordinals, t.descriptor.Position(part.Column))
		}
	}
	return sql.PrimaryKeySchema{Schema: t.schema, PkOrdinals: ordinals}
}

func (t *table) WithProjections(_ *sql.Context, names []string) (sql.Table, error) {
	narrowed := *t
	narrowed.projections, narrowed.projected = append([]string{}, names...), make(sql.Schema, len(names))
	narrowed.projectedFrom = make([]int, len(names))
	for i, name := range names {
		position := t.schema.IndexOfColName(name)
		if position < 0 {
			return nil, sql.ErrTableColumnNotFound.New(t.Name(), name)
		}
		narrowed.projected[i], narrowed.projectedFrom[i] = t.schema[position], position
	}
	return &narrowed, nil
}

// RowCount is never exact, or the library would answer COUNT(*) with it.
func (t *table) RowCount(ctx *sql.Context) (uint64, bool, error) {
	if t.filteredRows != 0 {
		return t.filteredRows, false, nil
	}
	rows := t.database.engine.EstimateRows(t.descriptor)
	if bindingOf(ctx) != nil {
		rows = max(rows, minPlannedRows)
	}
	return rows, false, nil
}

func (t *table) DataLength(*sql.Context) (uint64, error) {
	const assumedCellBytes = 16
	return t.database.engine.EstimateRows(t.descriptor) * uint64(len(t.schema)) * assumedCellBytes, nil
}

// PeekNextAutoIncrementValue implements sql.AutoIncrementGetter.
func (t *table) PeekNextAutoIncrementValue(*sql.Context) (uint64, error) {
	if !t.schema.HasAutoIncrement() {
		return 0, sql.ErrNoAutoIncrementCol
	}
	return t.database.engine.PeekAutoIncrement(t.descriptor), nil
}

func (t *table) Stored() (*catalog.Table, bool) { return t.descriptor, t.cells }

// The library plans writes only to tables that have editors, but package write runs them.

func (*table) Inserter(*sql.Context) sql.RowInserter { return nil }
func (*table) Replacer(*sql.Context) sql.RowReplacer { return nil }
func (*table) Updater(*sql.Context) sql.RowUpdater   { return nil }
func (*table) Deleter(*sql.Context) sql.RowDeleter   { return nil }

func (t *table) takeHints(hints []grammar.IndexHint) error {
	for _, hint := range hints {
		for _, name := range hint.Indexes {
			if !slices.ContainsFunc(t.indexes(), func(i *index) bool { return strings.EqualFold(name, i.ID()) }) {
				return sqlerr.New(sqlerr.UnknownKey, "Key '%s' doesn't exist in table '%s'", name, t.Name())
			}
		}
	}
	t.hints = hints
	return nil
}
