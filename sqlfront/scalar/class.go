// Package scalar gives go-mysql-server's values MySQL's meaning: how one becomes a number, a time,
// text or JSON, and how two compare. Storing, sending, filtering and index ranges all go through it.
//
// A value travels with its sql.Type, which may be nil if unknown, since an ENUM is a number and a
// DATE a time.Time. Values are never nil here. A time.Time is a wall clock, labelled UTC.
package scalar

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"cellar/catalog"
)

// Class groups the types that behave alike.
type Class uint8

// The classes. Other holds rows, geometry and what is not yet known.
const (
	Other Class = iota
	Null
	Signed
	Unsigned
	Exact
	Approximate
	String
	Bytes
	Member
	Date
	Datetime
	Time
	Document
)

// The limits of DECIMAL.
const (
	MaxPrecision = 65
	MaxScale     = 30
)

// HexLiteral is the type of 0x41 and b'1', which are bytes or a number as their use demands.
// MySQL allows no column this long.
var HexLiteral sql.Type = types.MustCreateBinary(sqltypes.VarBinary, math.MaxUint16)

// ClassOf returns the class of a type.
func ClassOf(t sql.Type) Class {
	if t == nil {
		return Other
	}
	switch t.Type() {
	case sqltypes.Null:
		return Null
	case sqltypes.Int8, sqltypes.Int16, sqltypes.Int24, sqltypes.Int32, sqltypes.Int64:
		return Signed
	case sqltypes.Uint8, sqltypes.Uint16, sqltypes.Uint24, sqltypes.Uint32, sqltypes.Uint64, sqltypes.Bit, sqltypes.Year:
		return Unsigned
	case sqltypes.Decimal:
		return Exact
	case sqltypes.Float32, sqltypes.Float64:
		return Approximate
	case sqltypes.Char, sqltypes.VarChar, sqltypes.Text:
		return String
	case sqltypes.Binary, sqltypes.VarBinary, sqltypes.Blob:
		return Bytes
	case sqltypes.Enum, sqltypes.Set:
		return Member
	case sqltypes.Date:
		return Date
	case sqltypes.Datetime, sqltypes.Timestamp:
		return Datetime
	case sqltypes.Time:
		return Time
	case sqltypes.TypeJSON:
		return Document
	default:
		return Other
	}
}

// IsInteger reports whether c is Signed or Unsigned.
func (c Class) IsInteger() bool { return c == Signed || c == Unsigned }

// IsNumber reports whether c holds integers, decimals or floating-point numbers.
func (c Class) IsNumber() bool { return c >= Signed && c <= Approximate }

// IsString reports whether c holds text, bytes, or the members of an ENUM or SET.
func (c Class) IsString() bool { return c >= String && c <= Member }

// HasDate reports whether c is Date or Datetime.
func (c Class) HasDate() bool { return c == Date || c == Datetime }

// IsTemporal reports whether c holds dates or times.
func (c Class) IsTemporal() bool { return c.HasDate() || c == Time }

// Plain returns t, or an ordinary type for the values of a system variable of type t.
func Plain(t sql.Type) sql.Type {
	system, ok := t.(sql.SystemVariableType)
	switch {
	case !ok:
		return t
	case ClassOf(t).IsString():
		return types.CreateLongText(sql.Collation_utf8mb3_general_ci)
	}
	return system.UnderlyingType()
}

// IsHex reports whether t is HexLiteral.
func IsHex(t sql.Type) bool {
	s, ok := t.(types.StringType)
	return ok && sql.Type(s) == HexLiteral
}

// ScaleOf returns how many digits follow the point in a DECIMAL or a time.
func ScaleOf(t sql.Type) int {
	switch t := t.(type) {
	case sql.DecimalType:
		if !IsFixed(t) {
			return 0
		}
		return int(t.Scale())
	case sql.DatetimeType:
		return t.Precision()
	case catalog.TimeType:
		return t.Scale
	case types.TimeType:
		return catalog.MaxTimeScale
	}
	return 0
}

// IsFixed is false for the type that the library gives to decimals whose scale it does not know.
func IsFixed(t sql.DecimalType) bool { return t != types.InternalDecimalType }

// WholeDigits returns how many digits may precede the point when a value of t is read as a number.
func WholeDigits(t sql.Type) int {
	switch t.Type() {
	case sqltypes.Null:
		return 0
	case sqltypes.Int8, sqltypes.Uint8:
		return 3
	case sqltypes.Int16, sqltypes.Uint16, sqltypes.Year:
		return 5
	case sqltypes.Int24, sqltypes.Uint24, sqltypes.Date, sqltypes.Time:
		return 8
	case sqltypes.Int32, sqltypes.Uint32:
		return 10
	case sqltypes.Int64, sqltypes.Datetime, sqltypes.Timestamp:
		return 19
	default:
		if d, ok := t.(sql.DecimalType); ok {
			return int(d.Precision()) - ScaleOf(t)
		}
		return 20
	}
}

// DecimalType returns the DECIMAL with that many digits on each side of the point, as far as they fit.
func DecimalType(whole, scale int) sql.Type {
	scale = min(scale, MaxScale)
	return types.MustCreateColumnDecimalType(uint8(min(max(whole+scale, scale, 1), MaxPrecision)), uint8(scale))
}

// DatetimeType returns DATETIME(scale).
func DatetimeType(scale int) sql.Type {
	return types.MustCreateDatetimeType(sqltypes.Datetime, min(scale, catalog.MaxTimeScale))
}

// TimeType returns TIME(scale).
func TimeType(scale int) sql.Type { return catalog.TimeType{Scale: min(scale, catalog.MaxTimeScale)} }

// longestVarChar is the most characters that a VARCHAR of utf8mb4 holds.
const longestVarChar = math.MaxUint16 / 4

// StringType returns a type for text of up to length characters, or for bytes if the collation is binary.
func StringType(length int64, collation sql.CollationID) sql.Type {
	switch binary := collation == sql.Collation_binary; {
	case length > longestVarChar && binary:
		return types.LongBlob
	case length > longestVarChar:
		return types.CreateLongText(collation)
	case binary:
		return types.MustCreateBinary(sqltypes.VarBinary, length)
	}
	return types.MustCreateString(sqltypes.VarChar, length, collation)
}

// TextLength returns the most characters in the text of a value of t.
func TextLength(t sql.Type) int64 {
	fraction := int64(ScaleOf(t))
	if fraction > 0 {
		fraction++
	}
	switch ClassOf(t) {
	case Null:
		return 0
	case Signed, Unsigned, Exact:
		return int64(WholeDigits(t)) + 1 + fraction
	case Approximate:
		return 23
	case Date, Time:
		return 10 + fraction
	case Datetime:
		return 19 + fraction
	default:
	}
	var longest, all int64
	switch t := t.(type) {
	case sql.StringType:
		return t.MaxCharacterLength()
	case interface{ Values() []string }:
		for _, member := range t.Values() {
			length := int64(len([]rune(member)))
			longest, all = max(longest, length), all+length+1
		}
		if _, ok := t.(sql.SetType); ok {
			return all - 1
		}
		return longest
	}
	return math.MaxUint32
}
