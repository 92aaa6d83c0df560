package adapter

import (
	"io"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/session"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/write"
)

// minPlannedRows keeps the join planner from treating a small table as free to scan: it may be
// about to grow, and a locking scan takes every row.
const minPlannedRows = 100

// table is one mention of a stored table, or of its cells, in a plan. Its methods return edited copies.
type table struct {
	database   *database
	descriptor *catalog.Table
	cells      bool
	schema     sql.Schema
	reading
	hints *ast.IndexHints

	// projections names the columns that are read, and projected describes them. Both are nil for all.
	projections []string
	projected   sql.Schema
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

func (t *table) fullSchema(purpose Purpose) sql.Schema {
	if t.cells {
		return t.cellsSchema()
	}
	writing := purpose == Write || purpose == DescribeWrite
	var schema sql.Schema
	for i := range t.descriptor.Columns {
		c := &t.descriptor.Columns[i]
		column := t.column(c)
		switch {
		case c.Hidden && !writing:
			continue
		case c.Hidden:
			// Only its hidden key tells an UPDATE or DELETE which of two equal rows it has read.
			column.Name, column.HiddenSystem, column.Nullable = hiddenKeyName(t.descriptor), true, true
		case writing:
			// Package write computes these itself.
			column.AutoIncrement, column.OnUpdate = false, nil
			if c.Generated != "" {
				column.Generated = &sql.ColumnDefaultValue{Expr: expression.NewLiteral(nil, column.Type), OutType: column.Type, ReturnNil: true}
			}
		}
		schema = append(schema, column)
	}
	return schema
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
		PrimaryKey: slices.ContainsFunc(t.descriptor.Key, func(part catalog.KeyPart) bool { return part.Column == c.ID }),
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

func (t *table) Name() string {
	if t.cells {
		return t.descriptor.Name + cellsSuffix
	}
	return t.descriptor.Name
}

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
	for i, name := range names {
		position := t.schema.IndexOfColName(name)
		if position < 0 {
			return nil, sql.ErrTableColumnNotFound.New(t.Name(), name)
		}
		narrowed.projected[i] = t.schema[position]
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
	return t.database.engine.EstimateRows(t.descriptor) * sql.SchemaAvgLength(t.schema), nil
}

// PeekNextAutoIncrementValue implements sql.AutoIncrementGetter.
func (t *table) PeekNextAutoIncrementValue(*sql.Context) (uint64, error) {
	if !t.schema.HasAutoIncrement() {
		return 0, sql.ErrNoAutoIncrementCol
	}
	return t.database.engine.PeekAutoIncrement(t.descriptor), nil
}

func (t *table) Writer(ctx *sql.Context) *write.Writer {
	if t.cells {
		return nil
	}
	return write.NewWriter(session.Of(ctx), t.database.compiler, t.descriptor)
}

func (t *table) Inserter(ctx *sql.Context) sql.RowInserter { return t.Writer(ctx) }
func (t *table) Replacer(ctx *sql.Context) sql.RowReplacer { return t.Writer(ctx) }
func (t *table) Updater(ctx *sql.Context) sql.RowUpdater   { return t.Writer(ctx) }
func (t *table) Deleter(ctx *sql.Context) sql.RowDeleter   { return t.Writer(ctx) }

func (t *table) takeHints(hints *ast.IndexHints) error {
	if hints == nil {
		return nil
	}
	for _, name := range hints.Indexes {
		if !slices.ContainsFunc(t.indexes(), func(i *index) bool { return name.EqualString(i.ID()) }) {
			return sqlerr.New(sqlerr.UnknownKey, "Key '%s' doesn't exist in table '%s'", name.String(), t.Name())
		}
	}
	t.hints = hints
	return nil
}

// wholeTable is the one partition of a table: the engine merges hash slots itself.
type wholeTable struct{}

func (wholeTable) Key() []byte { return nil }

func (*table) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(wholeTable{}), nil
}

func (t *table) PartitionRows(ctx *sql.Context, _ sql.Partition) (sql.RowIter, error) {
	return t.rows(ctx, t.access)
}

// rows reads the table by a, or whole if a is nil.
func (t *table) rows(ctx *sql.Context, a *access) (sql.RowIter, error) {
	s := session.Of(ctx)
	if err := s.Open(false); err != nil {
		return nil, err
	}
	scan := engine.Scan{Unordered: true, Lock: t.lock, Wait: t.wait, OwnWrites: t.ownWrites}
	if scan.Lock == engine.NoLock && t.feedsWrite && !s.Characteristics().ReadCommitted {
		scan.Lock = engine.Shared
	}
	if a != nil {
		if a.impossible() {
			return sql.RowsToRowIter(), nil
		}
		scan.Index, scan.Ranges, scan.Limit = a.index.descriptor, a.ranges, a.limit
		scan.Unordered, scan.Reverse = !a.ordered, a.reverse
	}
	schema := t.Schema(ctx)
	if t.cells {
		return t.cellRows(s.Txn.ScanCells(t.descriptor, scan), schema), nil
	}
	scan.Columns = make([]int, len(schema))
	for i, column := range schema {
		switch {
		case t.projections == nil:
			scan.Columns[i] = i
		case column.HiddenSystem:
			scan.Columns[i] = len(t.descriptor.Columns) - 1
		default:
			scan.Columns[i] = t.descriptor.PositionOf(column.Name)
		}
	}
	return &rowIter{t.descriptor, slices.Clone(scan.Columns), s.Txn.Scan(t.descriptor, scan)}, nil
}

type rowIter struct {
	table     *catalog.Table
	positions []int
	cursor    *engine.Cursor
}

func (it *rowIter) Next(ctx *sql.Context) (sql.Row, error) {
	cells, err := it.cursor.Next(ctx)
	if err != nil {
		return nil, err
	}
	if cells == nil {
		return nil, io.EOF
	}
	row := make(sql.Row, len(it.positions))
	for i, position := range it.positions {
		if row[i], err = columns.Value(ctx, &it.table.Columns[position].Type, cells[position]); err != nil {
			return nil, err
		}
	}
	return row, nil
}

func (*rowIter) Close(*sql.Context) error { return nil }

// describedTable shows information_schema the constraints that are kept from plans, where the
// library would enforce them a second time.
type describedTable struct{ *table }

var (
	_ sql.ForeignKeyTable = describedTable{}
	_ sql.CheckTable      = describedTable{}
)

func (t describedTable) GetChecks(*sql.Context) ([]sql.CheckDefinition, error) {
	var checks []sql.CheckDefinition
	for _, c := range t.descriptor.Checks {
		checks = append(checks, sql.CheckDefinition{Name: c.Name, CheckExpression: c.Expression, Enforced: c.Enforced})
	}
	return checks, nil
}

func (t describedTable) GetDeclaredForeignKeys(ctx *sql.Context) ([]sql.ForeignKeyConstraint, error) {
	c := t.database.catalog(ctx)
	return constraintsOf(c, write.Parents(c, t.descriptor)), nil
}

func (t describedTable) GetReferencedForeignKeys(ctx *sql.Context) ([]sql.ForeignKeyConstraint, error) {
	c := t.database.catalog(ctx)
	if c.DatabaseByID(t.descriptor.Database) == nil {
		return nil, nil
	}
	return constraintsOf(c, write.Children(c, t.descriptor)), nil
}

func constraintsOf(c *catalog.Catalog, links []*write.Link) []sql.ForeignKeyConstraint {
	action := func(name string) sql.ForeignKeyReferentialAction {
		if name == "" {
			return sql.ForeignKeyReferentialAction_DefaultAction
		}
		return sql.ForeignKeyReferentialAction(strings.ToUpper(name))
	}
	var constraints []sql.ForeignKeyConstraint
	for _, l := range links {
		database := c.DatabaseByID(l.Child.Database)
		if database == nil { // dropped since the table was listed
			continue
		}
		constraint := sql.ForeignKeyConstraint{
			Name: l.Key.Name, Database: database.Name, Table: l.Child.Name,
			ParentDatabase: l.Key.ParentDatabase, ParentTable: l.Key.ParentTable, ParentColumns: l.Key.ParentColumns,
			OnUpdate: action(l.Key.OnUpdate), OnDelete: action(l.Key.OnDelete), IsResolved: l.Parent != nil,
		}
		for _, position := range l.ChildColumns {
			constraint.Columns = append(constraint.Columns, l.Child.Columns[position].Name)
		}
		constraints = append(constraints, constraint)
	}
	return constraints
}

func (t describedTable) GetForeignKeyEditor(ctx *sql.Context) sql.ForeignKeyEditor {
	return struct {
		*write.Writer
		sql.IndexAddressable
	}{t.Writer(ctx), t}
}

func (describedTable) CreateIndexForForeignKey(*sql.Context, sql.IndexDef) error { return errNestedDDL }
func (describedTable) AddForeignKey(*sql.Context, sql.ForeignKeyConstraint) error { return errNestedDDL }
func (describedTable) DropForeignKey(*sql.Context, string, string, string) error { return errNestedDDL }
func (describedTable) UpdateForeignKey(*sql.Context, string, sql.ForeignKeyConstraint) error {
	return errNestedDDL
}
