package scalar

import (
	"fmt"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"cellar/catalog"
)

// Text returns v as MySQL prints it.
func Text(ctx *sql.Context, v any, from sql.Type) string {
	if s, ok := v.(string); ok {
		return s
	}
	return string(AppendText(ctx, nil, v, from))
}

// AppendText appends v as MySQL prints it.
func AppendText(ctx *sql.Context, dst []byte, v any, from sql.Type) []byte {
	switch v := v.(type) {
	case string:
		return append(dst, v...)
	case []byte:
		return append(dst, v...)
	case float32:
		return catalog.AppendFloatText(dst, v)
	case float64:
		return catalog.AppendDoubleText(dst, v)
	case *apd.Decimal:
		if t, ok := from.(sql.DecimalType); ok && IsFixed(t) {
			v = Round(v, int(t.Scale()), apd.RoundHalfUp)
		}
		return v.Append(dst, 'f')
	case time.Time:
		if ClassOf(from) == Date {
			return catalog.AppendDateText(dst, v)
		}
		return catalog.AppendDatetimeText(dst, v, secondsScale(from, int64(v.Nanosecond())))
	case types.Timespan:
		return catalog.AppendTimeText(dst, int64(v), secondsScale(from, int64(v)%1e6))
	case sql.JSONWrapper:
		// The functions that build documents refuse those that are too deep to print.
		text, _ := catalog.AppendJSONText(ctx, dst, v)
		return text
	case bool, int8, int16, int32, int64, int, uint8, uint16, uint32, uint64, uint:
		return appendInteger(dst, Numeric(ctx, v, nil), from)
	case types.GeometryValue:
		return append(dst, v.Serialize()...)
	}
	return fmt.Append(dst, v)
}

// secondsScale is the type's scale. Where the library does not know it, a fraction shows whole or not at all.
func secondsScale(t sql.Type, fraction int64) int {
	if _, unscaled := t.(types.TimespanType_); !unscaled && ClassOf(t).IsTemporal() {
		return ScaleOf(t)
	}
	if fraction != 0 {
		return catalog.MaxTimeScale
	}
	return 0
}

func appendInteger(dst []byte, n any, from sql.Type) []byte {
	signed, isSigned := n.(int64)
	bits, isUnsigned := n.(uint64)
	if isSigned {
		bits = uint64(signed)
	}
	switch t := from.(type) {
	case sql.EnumType:
		member, _ := t.At(int(bits))
		return append(dst, member...)
	case sql.SetType:
		members, _ := t.BitsToString(bits)
		return append(dst, members...)
	case types.BitType:
		bitType := catalog.Type{Kind: catalog.KindBit, Length: int64(t.NumberOfBits())}
		return bitType.AppendText(dst, catalog.AppendUint(nil, bits))
	}
	switch {
	case isUnsigned:
		return strconv.AppendUint(dst, bits, 10)
	case signed == 0 && from != nil && from.Type() == sqltypes.Year:
		return append(dst, "0000"...)
	}
	return strconv.AppendInt(dst, signed, 10)
}
