package scalar

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/catalog"
	"cellar/sqlfront/sqlerr"
)

// Comparator compares values as Exact, Approximate, String, Datetime, Time or Document.
type Comparator struct {
	As Class
	// Collation orders Strings. It is binary for bytes.
	Collation sql.CollationID
}

// ComparatorOf returns how two operands compare in the named operation.
//
// Exact numbers meet text as decimals, so that no two keys of an index both equal one string.
func ComparatorOf(a, b Operand, operation string) (Comparator, error) {
	x, y := ClassOf(a.Type), ClassOf(b.Type)
	if x == Null {
		x = y
	} else if y == Null {
		y = x
	}
	switch {
	case x == Document || y == Document:
		return Comparator{As: Document}, nil
	case x.HasDate() || y.HasDate():
		return Comparator{As: Datetime}, nil
	case x == Time || y == Time:
		return Comparator{As: Time}, nil
	case x == Approximate || y == Approximate:
		return Comparator{As: Approximate}, nil
	case x.IsNumber() || y.IsNumber():
		return Comparator{As: Exact}, nil
	}
	merged, err := Merge(a, b, operation)
	return Comparator{As: String, Collation: merged.Collation}, err
}

// Sorter returns how values of one type sort and group. An ENUM or SET goes by its number.
func Sorter(t sql.Type) Comparator {
	if ClassOf(t) == Member {
		return Comparator{As: Exact}
	}
	c, _ := ComparatorOf(Literal(t), Literal(t), "") // A collation agrees with itself.
	return c
}

// Prepare converts v to the form that Compare and AppendKey take. It warns of a value that does not
// convert, and reports that.
func (c Comparator) Prepare(ctx *sql.Context, v any, from sql.Type) (_ any, valid bool) {
	switch c.As {
	case Exact:
		switch n := Numeric(ctx, v, from).(type) {
		case int64:
			return n, true
		case *apd.Decimal:
			return Round(n, roundedScale(n, from), apd.RoundHalfUp), true
		case string:
			d, fit := ParseDecimal(n)
			checkFit(ctx, fit, "DOUBLE", n)
			return d, true
		default:
			return DecimalOf(n), true
		}
	case Approximate:
		return Double(ctx, v, from), true
	case Datetime:
		m, fit := MomentOf(ctx, v, from)
		if fit != Whole {
			sqlerr.Warn(ctx.Session, sqlerr.New(sqlerr.BadTemporalValue, "Incorrect datetime value: '%.128s'", Text(ctx, v, from)))
		}
		return m.UnixMicro(), fit <= Partly
	case Time:
		span, fit := SpanOf(ctx, v, from)
		checkFit(ctx, fit, "time", Text(ctx, v, from))
		return span.Microseconds(), fit <= Partly
	case Document:
		return JSON(ctx, v, from), true
	default:
		if _, ok := v.(string); ok {
			return v, true
		}
		return Text(ctx, v, from), true
	}
}

// roundedScale drops the spare digits that an average carries for further arithmetic.
func roundedScale(d *apd.Decimal, from sql.Type) int {
	if t, ok := from.(sql.DecimalType); ok && IsFixed(t) {
		return min(int(t.Scale()), int(-d.Exponent))
	}
	return int(-d.Exponent)
}

// readOnly returns the bytes of s, without copying them.
func readOnly(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Compare orders two prepared values.
func (c Comparator) Compare(a, b any) int {
	switch c.As {
	case Approximate:
		return cmp.Compare(a.(float64), b.(float64))
	case String:
		return catalog.CollationOf(c.Collation).Compare(readOnly(a.(string)), readOnly(b.(string)))
	case Document:
		return compareJSON(a, b)
	default:
		if x, ok := a.(int64); ok {
			if y, ok := b.(int64); ok {
				return cmp.Compare(x, y)
			}
		}
		return DecimalOf(a).Cmp(DecimalOf(b))
	}
}

// AppendKey appends bytes that are the same for prepared values exactly when those are equal. No key
// is a prefix of another.
func (c Comparator) AppendKey(dst []byte, v any) []byte {
	switch c.As {
	case Approximate:
		return binary.BigEndian.AppendUint64(dst, math.Float64bits(v.(float64)+0)) // Adding turns -0 to 0.
	case String:
		return catalog.CollationOf(c.Collation).AppendKey(dst, readOnly(v.(string)))
	case Document:
		return appendJSONKey(dst, v)
	default:
		return appendNumberKey(dst, v)
	}
}

func appendNumberKey(dst []byte, v any) []byte {
	n, whole := v.(int64)
	if !whole {
		var reduced apd.Decimal
		reduced.Reduce(DecimalOf(v))
		var err error
		if n, err = reduced.Int64(); err != nil {
			return append(reduced.Append(append(dst, 'd'), 'e'), 0)
		}
	}
	return binary.AppendVarint(append(dst, 'i'), n)
}

// The kinds of JSON value, in MySQL's order.
const (
	jsonNull byte = iota
	jsonNumber
	jsonString
	jsonObject
	jsonArray
	jsonFalse
	jsonTrue
)

func jsonRank(v any) byte {
	switch v := v.(type) {
	case nil:
		return jsonNull
	case string:
		return jsonString
	case types.JsonObject:
		return jsonObject
	case types.JsonArray:
		return jsonArray
	case bool:
		if v {
			return jsonTrue
		}
		return jsonFalse
	}
	return jsonNumber
}

func compareJSON(a, b any) int {
	rank := jsonRank(a)
	if order := cmp.Compare(rank, jsonRank(b)); order != 0 {
		return order
	}
	switch rank {
	case jsonNumber:
		return DecimalOf(Numeric(nil, a, nil)).Cmp(DecimalOf(Numeric(nil, b, nil)))
	case jsonString:
		return strings.Compare(a.(string), b.(string))
	case jsonArray:
		return slices.CompareFunc(a.(types.JsonArray), b.(types.JsonArray), compareJSON)
	}
	return slices.Compare(appendJSONKey(nil, a), appendJSONKey(nil, b))
}

func appendJSONKey(dst []byte, v any) []byte {
	rank := jsonRank(v)
	dst = append(dst, rank)
	switch v := v.(type) {
	case string:
		return append(binary.AppendUvarint(dst, uint64(len(v))), v...)
	case types.JsonArray:
		dst = binary.AppendUvarint(dst, uint64(len(v)))
		for _, element := range v {
			dst = appendJSONKey(dst, element)
		}
	case types.JsonObject:
		dst = binary.AppendUvarint(dst, uint64(len(v)))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			dst = appendJSONKey(appendJSONKey(dst, key), v[key])
		}
	}
	if rank == jsonNumber {
		return appendNumberKey(dst, Numeric(nil, v, nil))
	}
	return dst
}
