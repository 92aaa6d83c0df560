package scalar

import (
	"math"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"cellar/catalog"
)

// Tree returns the maps, slices and scalars of a document. The caller must not change them.
func Tree(ctx *sql.Context, document sql.JSONWrapper) any {
	tree, _ := document.ToInterface(ctx) // Only parsing can fail, and a cell was printed from a document.
	return tree
}

// jsonScalar returns the number, truth value or string in a document, or else its text.
func jsonScalar(ctx *sql.Context, document sql.JSONWrapper) any {
	switch tree := Tree(ctx, document).(type) {
	case nil, types.JsonArray, types.JsonObject:
		return Text(ctx, document, nil)
	case float64:
		if catalog.IsJSONInteger(tree) {
			return int64(tree)
		}
		return tree
	default:
		return tree
	}
}

// JSON returns what stands for v, which may be nil, inside a document. Text is a string, not parsed.
func JSON(ctx *sql.Context, v any, from sql.Type) any {
	switch v := v.(type) {
	case nil, bool:
		return v
	case string:
		// Drivers send bytes as text.
		if ClassOf(from) == Bytes || !utf8.ValidString(v) {
			return catalog.JSONStringOf([]byte(v))
		}
		return v
	case sql.JSONWrapper:
		return Tree(ctx, v)
	case time.Time:
		if ClassOf(from) == Date {
			return Text(ctx, v, from)
		}
		return Text(ctx, v, types.DatetimeMaxPrecision)
	case types.Timespan:
		return Text(ctx, v, TimeType(catalog.MaxTimeScale))
	case *apd.Decimal:
		if t, ok := from.(sql.DecimalType); ok && IsFixed(t) {
			return Round(v, int(t.Scale()), apd.RoundHalfUp)
		}
		return v
	}
	if !ClassOf(from).IsString() && (from == nil || from.Type() != sqltypes.Bit) {
		switch n := Numeric(ctx, v, from).(type) {
		case int64:
			return catalog.JSONInteger(n)
		case uint64:
			if n > math.MaxInt64 {
				return n
			}
			return catalog.JSONInteger(int64(n))
		case float64:
			return catalog.JSONDouble(n)
		}
	}
	if class := ClassOf(from); class == String || class == Member {
		return JSON(ctx, Text(ctx, v, from), from)
	}
	return catalog.JSONStringOf(AppendText(ctx, nil, v, from))
}
