package adapter

import (
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/session"
)

const cellsSuffix = "__cells"

// cellsOwner returns t if name is t__cells, and no table or view has that name itself.
func cellsOwner(ctx *sql.Context, database, name string) *catalog.Table {
	owner, ok := strings.CutSuffix(strings.ToLower(name), cellsSuffix)
	s, inSession := ctx.Session.(*session.Session)
	if !ok || !inSession {
		return nil
	}
	c := s.Txn.Catalog()
	d := c.Database(database)
	if d == nil || c.Table(d.ID, name) != nil || FindDefinition(d.Views, name) >= 0 {
		return nil
	}
	if t := c.Table(d.ID, owner); t != nil && !t.Keyless() {
		return t
	}
	return nil
}

// cellColumn is a column that t__cells has beside t's key.
type cellColumn struct {
	name     string
	typ      sql.Type
	nullable bool
	value    func(*sql.Context, *engine.Cell) (any, error)
}

var cellNameType = types.MustCreateString(sqltypes.VarChar, 1024, sql.Collation_utf8mb4_0900_bin)

var cellColumns = []cellColumn{
	{"_family", cellNameType, false, func(_ *sql.Context, c *engine.Cell) (any, error) { return c.Family, nil }},
	{"_qualifier", cellNameType, false, func(_ *sql.Context, c *engine.Cell) (any, error) { return c.Qualifier, nil }},
	{"_version", types.Int64, false, func(_ *sql.Context, c *engine.Cell) (any, error) { return c.Version, nil }},
	{"_value", types.CreateLongText(session.DefaultCollation), true, cellText},
	{"_bytes", types.LongBlob, true, cellBytes},
	{"_json", types.JSON, true, cellJSON},
	{"_expires_at", types.DatetimeMaxPrecision, true, cellExpiry},
}

func cellBytes(ctx *sql.Context, c *engine.Cell) (any, error) {
	if c.Value == nil {
		return nil, nil
	}
	return columns.Text(ctx, &c.Column.Type, c.Value)
}

func cellText(ctx *sql.Context, c *engine.Cell) (any, error) {
	if c.Value == nil {
		return nil, nil
	}
	text, err := columns.Text(ctx, &c.Column.Type, c.Value)
	if err != nil || !utf8.Valid(text) {
		return nil, err
	}
	return string(text), nil
}

func cellJSON(ctx *sql.Context, c *engine.Cell) (any, error) {
	if c.Value == nil {
		return nil, nil
	}
	return columns.JSON(ctx, &c.Column.Type, c.Value)
}

func cellExpiry(_ *sql.Context, c *engine.Cell) (any, error) {
	if c.ExpiresAt == 0 {
		return nil, nil
	}
	return time.UnixMicro(c.ExpiresAt).UTC(), nil
}

func (t *table) cellsSchema() sql.Schema {
	var schema sql.Schema
	add := func(name string, typ sql.Type, nullable bool) {
		schema = append(schema, &sql.Column{Name: name, Type: typ, Nullable: nullable, Source: t.Name(), DatabaseSource: t.database.Name()})
	}
	for _, part := range t.descriptor.Key {
		c := &t.descriptor.Columns[t.descriptor.Position(part.Column)]
		add(c.Name, c.Type.SQL(), false)
	}
	for _, c := range cellColumns {
		add(c.name, c.typ, c.nullable)
	}
	return schema
}

func (t *table) cellRows(cursor *engine.CellCursor, schema sql.Schema) sql.RowIter {
	it := &cellIter{cursor: cursor}
	for _, column := range schema {
		if i := slices.Index(t.schema, column) - len(t.descriptor.Key); i >= 0 {
			it.values = append(it.values, cellColumns[i].value)
			continue
		}
		position := t.descriptor.PositionOf(column.Name)
		it.values = append(it.values, func(ctx *sql.Context, c *engine.Cell) (any, error) {
			return columns.Value(ctx, &t.descriptor.Columns[position].Type, c.Row[position])
		})
	}
	return it
}

type cellIter struct {
	cursor *engine.CellCursor
	values []func(*sql.Context, *engine.Cell) (any, error)
}

func (it *cellIter) Next(ctx *sql.Context) (sql.Row, error) {
	cell, err := it.cursor.Next(ctx)
	if err != nil {
		return nil, err
	}
	if cell == nil {
		return nil, io.EOF
	}
	row := make(sql.Row, len(it.values))
	for i, value := range it.values {
		if row[i], err = value(ctx, cell); err != nil {
			return nil, err
		}
	}
	return row, nil
}

func (*cellIter) Close(*sql.Context) error { return nil }
