package catalog

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// AppendCell appends the cell of v, which is not nil and has been through t.SQL().Convert.
// The result is not nil, even for an empty string.
func (t *Type) AppendCell(ctx context.Context, dst []byte, v any) ([]byte, error) {
	if dst == nil {
		dst = []byte{}
	}
	form := t.form()
	switch v := v.(type) {
	case string:
		if t.Kind == KindChar {
			v = strings.TrimRight(v, " ")
		}
		if form == textForm || t.Kind.IsBinary() {
			return append(dst, v...), nil
		}
	case []byte:
		if t.Kind.IsBinary() {
			return append(dst, v...), nil
		}
	case int8, int16, int32, int64:
		if t.Kind.IsInteger() && !t.Unsigned || t.Kind == KindYear {
			return AppendInt(dst, reflect.ValueOf(v).Int()), nil
		}
	case uint8, uint16, uint32, uint64:
		if form == unsignedForm {
			return AppendUint(dst, reflect.ValueOf(v).Uint()), nil
		}
	case float32:
		if t.Kind == KindFloat && isFinite(float64(v)) {
			return binary.BigEndian.AppendUint32(dst, math.Float32bits(v)), nil
		}
	case float64:
		if t.Kind == KindDouble && isFinite(v) {
			return binary.BigEndian.AppendUint64(dst, math.Float64bits(v)), nil
		}
	case *apd.Decimal:
		if t.Kind == KindDecimal {
			return appendDecimalCell(dst, v, t.Scale)
		}
	case time.Time:
		if t.Kind == KindDate || t.Kind == KindDatetime || t.Kind == KindTimestamp {
			return t.appendTimeCell(dst, v), nil
		}
	case types.Timespan:
		if t.Kind == KindTime {
			return AppendInt(dst, int64(v)), nil
		}
	case sql.JSONWrapper:
		if t.Kind == KindJSON {
			return AppendJSONText(ctx, dst, v)
		}
	}
	return nil, fmt.Errorf("a %s column cannot hold the %T value %.64v", t.Kind, v, v)
}

func isFinite(v float64) bool { return !math.IsInf(v, 0) && !math.IsNaN(v) }

// Value returns what go-mysql-server expects in a column of this type. It shares nothing with the
// cell. A nil cell gives nil.
func (t *Type) Value(cell []byte) (any, error) {
	if cell == nil {
		return nil, nil
	}
	switch t.Kind {
	case KindTinyInt:
		return integerValue[int8, uint8](cell, t.Unsigned), nil
	case KindSmallInt, KindYear:
		return integerValue[int16, uint16](cell, t.Unsigned), nil
	case KindMediumInt, KindInt:
		return integerValue[int32, uint32](cell, t.Unsigned), nil
	case KindBigInt:
		return integerValue[int64, uint64](cell, t.Unsigned), nil
	case KindDecimal:
		return t.Decimal(cell), nil
	case KindFloat:
		return float32(Float(cell)), nil
	case KindDouble:
		return Float(cell), nil
	case KindBit, KindSet:
		return Uint(cell), nil
	case KindEnum:
		return uint16(Uint(cell)), nil
	case KindChar, KindVarChar, KindText:
		return string(cell), nil
	case KindDate, KindDatetime, KindTimestamp:
		return t.Time(cell), nil
	case KindTime:
		return types.Timespan(Int(cell)), nil
	case KindJSON:
		return &storedJSON{text: bytes.Clone(cell)}, nil
	default:
		return bytes.Clone(cell), nil
	}
}

func integerValue[S int8 | int16 | int32 | int64, U uint8 | uint16 | uint32 | uint64](cell []byte, unsigned bool) any {
	if unsigned {
		return U(Uint(cell))
	}
	return S(Int(cell))
}

// AppendText prints a cell as MySQL does, a TIMESTAMP in UTC.
func (t *Type) AppendText(dst, cell []byte) []byte {
	switch t.Kind {
	case KindTinyInt, KindSmallInt, KindMediumInt, KindInt, KindBigInt:
		if t.Unsigned {
			return strconv.AppendUint(dst, Uint(cell), 10)
		}
		return strconv.AppendInt(dst, Int(cell), 10)
	case KindDecimal:
		return t.appendDecimalText(dst, cell)
	case KindFloat:
		return AppendFloatText(dst, float32(Float(cell)))
	case KindDouble:
		return AppendDoubleText(dst, Float(cell))
	case KindBit:
		return appendLowBytes(dst, Uint(cell), int(t.Length+7)/8)
	case KindEnum:
		if member := Uint(cell); member > 0 {
			return append(dst, t.Members[member-1]...)
		}
		return dst
	case KindSet:
		for rest, separator := Uint(cell), ""; rest != 0; rest, separator = rest&(rest-1), "," {
			dst = append(append(dst, separator...), t.Members[bits.TrailingZeros64(rest)]...)
		}
		return dst
	case KindDate:
		return AppendDateText(dst, t.Time(cell))
	case KindDatetime, KindTimestamp:
		return AppendDatetimeText(dst, t.Time(cell), t.Scale)
	case KindTime:
		return AppendTimeText(dst, Int(cell), t.Scale)
	case KindYear:
		year := int(Int(cell))
		return appendPair(appendPair(dst, year/100), year%100)
	default:
		return append(dst, cell...)
	}
}
