package write

import (
	"time"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/columns"
)

// CellsSuffix makes the name of a table's cells from its own.
const CellsSuffix = "__cells"

// The columns of t__cells, counted from the end of t's key.
const (
	FamilyColumn = iota
	QualifierColumn
	VersionColumn
	valueColumn
	bytesColumn
	jsonColumn
	expiryColumn
)

var cellColumnNames = []string{"_family", "_qualifier", "_version", "_value", "_bytes", "_json", "_expires_at"}

const (
	maxQualifierLength = 16383
	longTextLength     = 1<<32 - 1
)

var (
	nameType  = catalog.Type{Kind: catalog.KindVarChar, Length: maxQualifierLength, Collation: sql.Collation_utf8mb4_0900_bin}
	cellTypes = []catalog.Type{
		FamilyColumn:    nameType,
		QualifierColumn: nameType,
		VersionColumn:   {Kind: catalog.KindBigInt},
		valueColumn:     {Kind: catalog.KindText, Length: longTextLength, Collation: catalog.DefaultCollation},
		bytesColumn:     {Kind: catalog.KindBlob, Length: longTextLength},
		jsonColumn:      {Kind: catalog.KindJSON},
		expiryColumn:    {Kind: catalog.KindDatetime, Scale: catalog.MaxTimeScale},
	}
)

// CellsColumns returns the columns of t__cells: t's key, then those that describe one version of a cell.
func CellsColumns(t *catalog.Table) []catalog.Column {
	all := make([]catalog.Column, 0, len(t.Key)+len(cellTypes))
	for _, part := range t.Key {
		c := &t.Columns[t.Position(part.Column)]
		all = append(all, catalog.Column{ID: c.ID, Name: c.Name, Type: c.Type})
	}
	for i, name := range cellColumnNames {
		all = append(all, catalog.Column{ID: t.LastColumnID + catalog.ColumnID(i+1), Name: name, Type: cellTypes[i], Nullable: i > VersionColumn})
	}
	return all
}

// CellValue returns what the column of t__cells at position shows of a cell.
func CellValue(ctx *sql.Context, t *catalog.Table, cell *engine.Cell, position int) (any, error) {
	switch position - len(t.Key) {
	case FamilyColumn:
		return cell.Family, nil
	case QualifierColumn:
		return cell.Qualifier, nil
	case VersionColumn:
		return cell.Version, nil
	case valueColumn, bytesColumn, jsonColumn:
		return showValue(ctx, &cell.Column.Type, cell.Value, position-len(t.Key))
	case expiryColumn:
		if cell.ExpiresAt == 0 {
			return nil, nil
		}
		return time.UnixMicro(cell.ExpiresAt).UTC(), nil
	}
	key := t.Position(t.Key[position].Column)
	return columns.Value(ctx, &t.Columns[key].Type, cell.Row[key])
}

// showValue returns a cell's value as _value, _bytes or _json does.
func showValue(ctx *sql.Context, t *catalog.Type, cell []byte, form int) (any, error) {
	if cell == nil {
		return nil, nil
	}
	if form == jsonColumn {
		return columns.JSON(ctx, t, cell)
	}
	text, err := columns.Text(ctx, t, cell)
	switch {
	case form == bytesColumn:
		return text, err
	case utf8.Valid(text):
		return string(text), err
	}
	return nil, err
}
