// Package columns stands between a table's cells and the values of SQL: it reads cells, stores values
// by MySQL's rules, places values among an index's keys, and compiles a table's expressions.
//
// A TIMESTAMP's cell is in UTC and its value in the session's time zone. NULL is nil on both sides.
package columns

import (
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/catalog"
	"cellar/sqlfront/scalar"
)

// Value returns a cell as a plan's rows hold it.
func Value(ctx *sql.Context, t *catalog.Type, cell []byte) (any, error) {
	if t.Kind == catalog.KindTimestamp && cell != nil {
		return scalar.WallClock(t.Time(cell), scalar.Zone(ctx)), nil
	}
	return t.Value(cell)
}

// Values returns the Value of each cell of a row of t.
func Values(ctx *sql.Context, t *catalog.Table, row [][]byte) (values sql.Row, err error) {
	values = make(sql.Row, len(row))
	for i, cell := range row {
		if values[i], err = Value(ctx, &t.Columns[i].Type, cell); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Cell undoes Value.
func Cell(ctx *sql.Context, t *catalog.Type, v any) ([]byte, error) {
	if v == nil {
		return nil, nil
	}
	if wall, ok := v.(time.Time); ok && t.Kind == catalog.KindTimestamp {
		v = scalar.Instant(wall, scalar.Zone(ctx))
	}
	return t.AppendCell(ctx, nil, v)
}

// Zero returns the cell that a NOT NULL column without a default falls back on.
func Zero(ctx *sql.Context, t *catalog.Type) ([]byte, error) {
	switch t.Kind {
	case catalog.KindChar, catalog.KindVarChar, catalog.KindText, catalog.KindVarBinary, catalog.KindBlob:
		return []byte{}, nil
	case catalog.KindBinary:
		return make([]byte, t.Length), nil
	case catalog.KindFloat:
		return Cell(ctx, t, float32(0))
	case catalog.KindDouble:
		return Cell(ctx, t, float64(0))
	case catalog.KindDecimal:
		return Cell(ctx, t, new(apd.Decimal))
	case catalog.KindDate, catalog.KindDatetime, catalog.KindTimestamp:
		return Cell(ctx, t, types.ZeroTime)
	case catalog.KindEnum:
		return catalog.AppendUint(nil, 1), nil
	case catalog.KindJSON:
		return []byte("null"), nil
	default:
		return catalog.AppendUint(nil, 0), nil
	}
}

// Text returns the bytes of a cell that is not NULL: what a cast gives, or ->> if it is JSON.
func Text(ctx *sql.Context, t *catalog.Type, cell []byte) ([]byte, error) {
	switch {
	case t.Kind == catalog.KindTimestamp:
		return catalog.AppendDatetimeText(nil, scalar.WallClock(t.Time(cell), scalar.Zone(ctx)), t.Scale), nil
	case t.Kind == catalog.KindJSON && cell[0] == '"':
		document, err := catalog.ParseJSON(cell)
		text, _ := document.Val.(string)
		return catalog.BytesOfJSONString(text), err
	}
	return t.AppendText([]byte{}, cell), nil
}

// JSON returns a cell that is not NULL as a document.
func JSON(ctx *sql.Context, t *catalog.Type, cell []byte) (any, error) {
	v, err := Value(ctx, t, cell)
	if err != nil {
		return nil, err
	}
	return types.JSONDocument{Val: scalar.JSON(ctx, v, t.SQL())}, nil
}
