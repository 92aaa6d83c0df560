package sys

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"cellar/catalog"
)

// listing defines a read-only table whose rows are made when it is read.
type listing struct {
	// columns holds their names, each with one of the suffixes of columnTypes.
	columns string
	rows    func(*sql.Context, viewer) ([]sql.Row, error)
}

var columnTypes = map[string]sql.Type{
	"":        types.MustCreateString(sqltypes.VarChar, 2048, catalog.DefaultCollation),
	"text":    types.CreateLongText(catalog.DefaultCollation),
	"int":     types.Int64,
	"counter": types.Uint64,
	"time":    types.Datetime,
}

type table struct {
	name   string
	schema sql.Schema
	rows   func(*sql.Context) ([]sql.Row, error)
}

func (l listing) table(database, name string, open func(*sql.Context) viewer) *table {
	t := &table{name: name, rows: func(ctx *sql.Context) ([]sql.Row, error) { return l.rows(ctx, open(ctx)) }}
	for column := range strings.FieldsSeq(l.columns) {
		column, suffix, _ := strings.Cut(column, ":")
		t.schema = append(t.schema, &sql.Column{Name: column, Type: columnTypes[suffix], Nullable: true, Source: name, DatabaseSource: database})
	}
	return t
}

func (t *table) Name() string                   { return t.name }
func (t *table) String() string                 { return t.name }
func (t *table) Schema(*sql.Context) sql.Schema { return t.schema }
func (*table) Collation() sql.CollationID       { return catalog.DefaultCollation }

type wholeTable struct{}

func (wholeTable) Key() []byte { return nil }

func (*table) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(wholeTable{}), nil
}

// PartitionRows converts each value to its column's type, so that the makers of rows need not.
func (t *table) PartitionRows(ctx *sql.Context, _ sql.Partition) (sql.RowIter, error) {
	rows, err := t.rows(ctx)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		for i, column := range t.schema {
			if row[i], _, err = column.Type.Convert(ctx, row[i]); err != nil {
				return nil, err
			}
		}
	}
	return sql.RowsToRowIter(rows...), nil
}
