package scalar

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/catalog"
	"cellar/sqlfront/sqlerr"
)

// Fit says how well a value served as a number or a time.
type Fit uint8

// The fits, from best to worst.
const (
	Whole Fit = iota
	// Partly means that something followed the value.
	Partly
	// Beyond means well formed but out of range, such as February 30.
	Beyond
	Malformed
)

const spaces = " \t\n\v\f\r"

// Decimals computes with more digits than any product of two DECIMALs has, and rounds half away from zero.
var Decimals = &apd.Context{Precision: 4 * MaxPrecision, MaxExponent: apd.MaxExponent, MinExponent: apd.MinExponent, Rounding: apd.RoundHalfUp}

func digitsAt(s string, i int) int {
	for i < len(s) && s[i] >= '0' && s[i] <= '9' {
		i++
	}
	return i
}

func signAt(s string, i int) int {
	if i < len(s) && (s[i] == '-' || s[i] == '+') {
		return i + 1
	}
	return i
}

// numberPrefix returns the number that s starts with, or "0".
func numberPrefix(s string) (string, Fit) {
	s = strings.Trim(s, spaces)
	start := signAt(s, 0)
	end := digitsAt(s, start)
	if end < len(s) && s[end] == '.' {
		start, end = start+1, digitsAt(s, end+1)
	}
	if end == start {
		return "0", Malformed
	}
	if end < len(s) && s[end]|0x20 == 'e' {
		if first := signAt(s, end+1); digitsAt(s, first) > first {
			end = digitsAt(s, first)
		}
	}
	if end < len(s) {
		return s[:end], Partly
	}
	return s, Whole
}

// ParseDouble reads the number that s starts with.
func ParseDouble(s string) (float64, Fit) {
	prefix, fit := numberPrefix(s)
	f, err := strconv.ParseFloat(prefix, 64)
	if err != nil {
		return math.Copysign(math.MaxFloat64, f), Beyond
	}
	return f, fit
}

// ParseDecimal reads the number that s starts with, exactly unless it lies far outside any DECIMAL.
func ParseDecimal(s string) (*apd.Decimal, Fit) {
	const longest = 2 * MaxPrecision
	prefix, fit := numberPrefix(s)
	if len(prefix) <= longest {
		if d, _, err := apd.NewFromString(prefix); err == nil && d.Exponent >= -longest && d.Exponent <= longest {
			return d, fit
		}
	}
	f, fit := ParseDouble(s)
	return DecimalOf(f), fit
}

// Numeric returns v as an int64, uint64, *apd.Decimal or float64, or as a string if it is text that
// has yet to be read. A date or time is its digits, and an ENUM its member's number.
func Numeric(ctx *sql.Context, v any, from sql.Type) any {
	switch n := v.(type) {
	case int64, uint64, float64, *apd.Decimal:
		return v
	case int8:
		return int64(n)
	case int16:
		return int64(n)
	case int32:
		return int64(n)
	case int:
		return int64(n)
	case uint8:
		return int64(n)
	case uint16:
		return int64(n)
	case uint32:
		return int64(n)
	case uint:
		return uint64(n)
	case float32:
		return float64(n)
	case bool:
		if n {
			return int64(1)
		}
		return int64(0)
	case time.Time, types.Timespan:
		return temporalNumber(Text(ctx, v, from))
	case []byte:
		if IsHex(from) {
			return catalog.Uint(n)
		}
	case sql.JSONWrapper:
		return Numeric(ctx, jsonScalar(ctx, n), nil)
	}
	return Text(ctx, v, from)
}

var temporalPunctuation = strings.NewReplacer("-", "", ":", "", " ", "")

func temporalNumber(text string) any {
	digits := text[:1] + temporalPunctuation.Replace(text[1:])
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return n
	}
	d, _ := ParseDecimal(digits)
	return d
}

// WarnTruncated reports text that was not wholly a value of the named kind.
func WarnTruncated(ctx *sql.Context, kind, text string) {
	sqlerr.Warn(ctx.Session, sqlerr.New(sqlerr.BadTemporalValue, "Truncated incorrect %s value: '%.128s'", kind, strings.ToValidUTF8(text, "?")))
}

func checkFit(ctx *sql.Context, fit Fit, kind, text string) {
	if fit != Whole && strings.Trim(text, spaces) != "" {
		WarnTruncated(ctx, kind, text)
	}
}

// Double returns v as a DOUBLE, and warns of text that is not a number.
func Double(ctx *sql.Context, v any, from sql.Type) float64 {
	n := Numeric(ctx, v, from)
	if text, ok := n.(string); ok {
		f, fit := ParseDouble(text)
		checkFit(ctx, fit, "DOUBLE", text)
		return f
	}
	return DoubleOf(n)
}

// DoubleOf converts a number that Numeric returned.
func DoubleOf(n any) float64 {
	switch n := n.(type) {
	case int64:
		return float64(n)
	case uint64:
		return float64(n)
	case *apd.Decimal:
		f, _ := n.Float64() // Nothing read here lies outside a double's range.
		return f
	}
	return n.(float64)
}

// Decimal returns v as a decimal that the caller must not change, and warns of text that is not a number.
func Decimal(ctx *sql.Context, v any, from sql.Type) *apd.Decimal {
	n := Numeric(ctx, v, from)
	if text, ok := n.(string); ok {
		d, fit := ParseDecimal(text)
		checkFit(ctx, fit, "DECIMAL", text)
		return d
	}
	return DecimalOf(n)
}

// DecimalOf converts a number that Numeric returned. A double gives the digits that it prints as.
func DecimalOf(n any) *apd.Decimal {
	d := new(apd.Decimal)
	switch n := n.(type) {
	case int64:
		d.SetInt64(n)
	case uint64:
		d.Coeff.SetUint64(n)
	case float64:
		_, _ = d.SetFloat64(n) // Every double has a decimal.
	case *apd.Decimal:
		return n
	}
	return d
}

// Integer returns v rounded to the nearest int64. Text loses its fraction, as in MySQL's CAST.
func Integer(ctx *sql.Context, v any, from sql.Type) int64 {
	var d *apd.Decimal
	switch n := Numeric(ctx, v, from).(type) {
	case int64:
		return n
	case string:
		d = ParseInteger(ctx, n)
	case float64:
		d = DecimalOf(math.RoundToEven(n))
	default:
		d = Round(DecimalOf(n), 0, apd.RoundHalfUp)
	}
	if n, err := d.Int64(); err == nil {
		return n
	}
	if d.Negative {
		return math.MinInt64
	}
	return math.MaxInt64
}

// ParseInteger reads the digits that s starts with, and warns if there is more.
func ParseInteger(ctx *sql.Context, s string) *apd.Decimal {
	trimmed := strings.Trim(s, spaces)
	end := digitsAt(trimmed, signAt(trimmed, 0))
	d, fit := ParseDecimal(trimmed[:end])
	if fit != Whole || end < len(trimmed) {
		WarnTruncated(ctx, "INTEGER", s)
	}
	return d
}

var ten = apd.NewBigInt(10)

// Round returns d with exactly scale digits after the point. It never returns a negative zero.
func Round(d *apd.Decimal, scale int, mode apd.Rounder) *apd.Decimal {
	shift := int64(d.Exponent) + int64(scale)
	if shift == 0 && (!d.Negative || !d.IsZero()) {
		return d
	}
	r := &apd.Decimal{Exponent: int32(-scale)}
	var unit, rest apd.BigInt
	unit.Exp(ten, apd.NewBigInt(max(shift, -shift)), nil)
	if shift >= 0 {
		r.Coeff.Mul(&d.Coeff, &unit)
	} else if r.Coeff.QuoRem(&d.Coeff, &unit, &rest); rest.Sign() != 0 {
		if mode.ShouldAddOne(&r.Coeff, d.Negative, rest.Lsh(&rest, 1).Cmp(&unit)) {
			r.Coeff.Add(&r.Coeff, apd.NewBigInt(1))
		}
	}
	r.Negative = d.Negative && r.Coeff.Sign() != 0
	return r
}

// Clamp returns d, which has the given scale, or the nearest value of that precision.
func Clamp(d *apd.Decimal, precision, scale int) (_ *apd.Decimal, clamped bool) {
	if d.NumDigits() <= int64(precision) {
		return d, false
	}
	nines := &apd.Decimal{Negative: d.Negative, Exponent: int32(-scale)}
	nines.Coeff.SetString(strings.Repeat("9", precision), 10)
	return nines, true
}

// IsTrue reports whether v holds as a condition.
func IsTrue(ctx *sql.Context, v any, from sql.Type) bool {
	if b, ok := v.(bool); ok {
		return b
	}
	return Double(ctx, v, from) != 0
}
