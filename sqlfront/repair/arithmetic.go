package repair

import (
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

// divisionDigits is how many more digits a quotient shows than its dividend: div_precision_increment.
const divisionDigits = 4

// numberClass returns whether an operand counts as Signed, Unsigned, Exact or Approximate.
func (o operand) numberClass() scalar.Class {
	switch {
	case o.class.IsNumber():
		return o.class
	case scalar.IsHex(o.typ):
		return scalar.Unsigned
	case o.class.IsTemporal() && scalar.ScaleOf(o.typ) == 0:
		return scalar.Signed
	case o.class.IsTemporal():
		return scalar.Exact
	}
	return scalar.Approximate
}

// decimalType returns a DECIMAL, whose scale is left open if that of an argument is.
func decimalType(whole, scale int, args ...operand) sql.Type {
	for _, arg := range args {
		if d, ok := arg.typ.(sql.DecimalType); ok && !scalar.IsFixed(d) {
			return d
		}
	}
	return scalar.DecimalType(whole, scale)
}

func overflow(kind, expression string) error {
	return sqlerr.New(sqlerr.ValueOverflow, "%s value is out of range in '%.192s'", kind, expression)
}

// integerOf returns a whole decimal as a BIGINT, signed or not.
func integerOf(d *apd.Decimal, unsigned bool, source func() string) (any, error) {
	if unsigned {
		if d = scalar.Round(d, 0, apd.RoundDown); d.Negative || !d.Coeff.IsUint64() {
			return nil, overflow("BIGINT UNSIGNED", source())
		}
		return d.Coeff.Uint64(), nil
	}
	n, err := d.Int64()
	if err != nil {
		return nil, overflow("BIGINT", source())
	}
	return n, nil
}

func integerType(unsigned bool) sql.Type {
	if unsigned {
		return types.Uint64
	}
	return types.Int64
}

// arithmetic is one operator in each kind of number.
type arithmetic struct {
	// small reports false if the result is no int64.
	small  func(a, b int64) (int64, bool)
	exact  func(a, b *apd.Decimal) *apd.Decimal
	double func(a, b float64) float64
	// digits returns the digits of a DECIMAL result before and after the point.
	digits  func(a, b sql.Type) (whole, scale int)
	divides bool
}

func exactly(op func(d, a, b *apd.Decimal) (apd.Condition, error)) func(a, b *apd.Decimal) *apd.Decimal {
	return func(a, b *apd.Decimal) *apd.Decimal {
		d := new(apd.Decimal)
		_, _ = op(d, a, b) // The context traps nothing.
		d.Negative = d.Negative && !d.IsZero()
		return d
	}
}

var addDecimals = exactly(scalar.Decimals.Add)

func sumDigits(a, b sql.Type) (whole, scale int) {
	return max(scalar.WholeDigits(a), scalar.WholeDigits(b)) + 1, max(scalar.ScaleOf(a), scalar.ScaleOf(b))
}

func quotientDigits(a, b sql.Type) (whole, scale int) {
	return scalar.WholeDigits(a) + scalar.ScaleOf(b), scalar.ScaleOf(a) + divisionDigits
}

func scaleOfValue(d *apd.Decimal) int { return max(int(-d.Exponent), 0) }

// quotient returns a/b with a given number of digits after the point, and the rest cut off.
func quotient(a, b *apd.Decimal, scale int) *apd.Decimal {
	y := scaleOfValue(b)
	q := &apd.Decimal{Exponent: int32(-scale)}
	q.Coeff.Quo(&scalar.Round(a, scale+y, apd.RoundDown).Coeff, &scalar.Round(b, y, apd.RoundDown).Coeff)
	q.Negative = a.Negative != b.Negative && q.Coeff.Sign() != 0
	return q
}

func divide(a, b *apd.Decimal) *apd.Decimal {
	scale := min(scaleOfValue(a)+divisionDigits, scalar.MaxScale)
	return scalar.Round(quotient(a, b, scale+1), scale, apd.RoundHalfUp)
}

var arithmetics = map[string]arithmetic{
	ast.PlusStr: {
		small:  func(a, b int64) (int64, bool) { return a + b, (a+b > a) == (b > 0) },
		exact:  addDecimals,
		double: func(a, b float64) float64 { return a + b },
		digits: sumDigits,
	},
	ast.MinusStr: {
		small:  func(a, b int64) (int64, bool) { return a - b, (a-b < a) == (b > 0) },
		exact:  exactly(scalar.Decimals.Sub),
		double: func(a, b float64) float64 { return a - b },
		digits: sumDigits,
	},
	ast.MultStr: {
		small: func(a, b int64) (int64, bool) {
			high, low := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
			return a * b, high == 0 && low <= math.MaxInt64
		},
		exact:  exactly(scalar.Decimals.Mul),
		double: func(a, b float64) float64 { return a * b },
		digits: func(a, b sql.Type) (int, int) {
			return scalar.WholeDigits(a) + scalar.WholeDigits(b), scalar.ScaleOf(a) + scalar.ScaleOf(b)
		},
	},
	ast.DivStr: {exact: divide, double: func(a, b float64) float64 { return a / b }, digits: quotientDigits, divides: true},
	ast.IntDivStr: {
		small:   func(a, b int64) (int64, bool) { return a / b, a != math.MinInt64 },
		exact:   func(a, b *apd.Decimal) *apd.Decimal { return quotient(a, b, 0) },
		divides: true,
	},
	ast.ModStr: {
		small: func(a, b int64) (int64, bool) { return a % b, true }, exact: exactly(scalar.Decimals.Rem), double: math.Mod,
		digits: sumDigits, divides: true,
	},
}

var bitOperators = map[string]func(a, b uint64) uint64{
	ast.BitAndStr:     func(a, b uint64) uint64 { return a & b },
	ast.BitOrStr:      func(a, b uint64) uint64 { return a | b },
	ast.BitXorStr:     func(a, b uint64) uint64 { return a ^ b },
	ast.ShiftLeftStr:  func(a, b uint64) uint64 { return a << b },
	ast.ShiftRightStr: func(a, b uint64) uint64 { return a >> b },
}

func arithmeticOperator(symbol string) builder {
	layout := "(? " + symbol + " ?)"
	if op, ok := bitOperators[symbol]; ok {
		return calling(layout, func(_ *sql.Context, args []operand) (body, error) {
			if args[0].isBinaryString() && (args[1].class == scalar.Bytes || symbol[0] == '<' || symbol[0] == '>') {
				return body{}, sqlerr.Unsupported("bit operations on binary strings")
			}
			return strict(types.Uint64, args, func(a []value) (any, error) { return op(bitsOf(a[0]), bitsOf(a[1])), nil }), nil
		})
	}
	if _, ok := arithmetics[symbol]; !ok {
		return nil
	}
	return calling(layout, defineArithmetic(symbol))
}

func (o operand) isBinaryString() bool { return o.class == scalar.Bytes && !scalar.IsHex(o.typ) }

func defineArithmetic(symbol string) definition {
	op := arithmetics[symbol]
	return func(ctx *sql.Context, args []operand) (body, error) {
		left, right := args[0], args[1]
		source := func() string { return spell("(? "+symbol+" ?)", []sql.Expression{left, right}) }
		x, y := left.numberClass(), right.numberClass()
		unsigned := x == scalar.Unsigned || y == scalar.Unsigned && symbol != ast.ModStr
		if unsigned && symbol == ast.MinusStr && sql.LoadSqlMode(ctx).ModeEnabled("NO_UNSIGNED_SUBTRACTION") {
			unsigned = false
		}
		var typ sql.Type
		var apply func(a, b value) (any, error)
		switch {
		case op.double == nil || op.small != nil && x.IsInteger() && y.IsInteger():
			typ, apply = integerType(unsigned), func(a, b value) (any, error) { return op.onIntegers(a, b, unsigned, source) }
		case x == scalar.Approximate || y == scalar.Approximate:
			typ, apply = types.Float64, func(a, b value) (any, error) { return op.onDoubles(a, b, source) }
		default:
			whole, scale := op.digits(left.typ, right.typ)
			typ, apply = decimalType(whole, scale, args...), func(a, b value) (any, error) { return op.onDecimals(a, b, source) }
		}
		notNull := !op.divides && !left.IsNullable(ctx) && !right.IsNullable(ctx)
		return body{typ: typ, notNull: notNull, eval: func(ctx *sql.Context, row sql.Row) (any, error) {
			a, err := left.value(ctx, row)
			if err != nil {
				return nil, err
			}
			b, err := right.value(ctx, row)
			if err != nil || a.v == nil || b.v == nil {
				return nil, err
			}
			return apply(a, b)
		}}, nil
	}
}

func divisionByZero(ctx *sql.Context) (any, error) {
	if mode := sql.LoadSqlMode(ctx); mode.ModeEnabled("ERROR_FOR_DIVISION_BY_ZERO") || mode.ModeEnabled("TRADITIONAL") {
		warn(ctx, sqlerr.DivisionByZero, "Division by 0")
	}
	return nil, nil
}

func (op arithmetic) onIntegers(a, b value, unsigned bool, source func() string) (any, error) {
	x, isSmall := scalar.Numeric(a.ctx, a.v, a.typ).(int64)
	if y, ok := scalar.Numeric(b.ctx, b.v, b.typ).(int64); ok && isSmall && (y != 0 || !op.divides) {
		if n, ok := op.small(x, y); ok && !unsigned {
			return n, nil
		} else if ok && n >= 0 {
			return uint64(n), nil
		}
	}
	divisor := b.decimal()
	if op.divides && divisor.IsZero() {
		return divisionByZero(a.ctx)
	}
	return integerOf(op.exact(a.decimal(), divisor), unsigned, source)
}

func (op arithmetic) onDoubles(a, b value, source func() string) (any, error) {
	x, y := a.double(), b.double()
	if op.divides && y == 0 {
		return divisionByZero(a.ctx)
	}
	f := op.double(x, y)
	if math.IsInf(f, 0) {
		return nil, overflow("DOUBLE", source())
	}
	return f, nil
}

// padded returns a decimal with no fewer digits after the point than its type has.
func (v value) padded() *apd.Decimal {
	d := v.decimal()
	return scalar.Round(d, max(scaleOfValue(d), scalar.ScaleOf(v.typ)), apd.RoundDown)
}

func (op arithmetic) onDecimals(a, b value, source func() string) (any, error) {
	x, y := a.padded(), b.decimal()
	if op.divides && y.IsZero() {
		return divisionByZero(a.ctx)
	}
	d := op.exact(x, y)
	if d.NumDigits()+int64(d.Exponent) > scalar.MaxPrecision {
		return nil, overflow("DECIMAL", source())
	}
	if scaleOfValue(d) > scalar.MaxPrecision {
		d = scalar.Round(d, scalar.MaxPrecision, apd.RoundHalfUp)
	}
	return d, nil
}

// bitsOf returns a value as 64 bits, a negative one in two's complement.
func bitsOf(v value) uint64 {
	var d *apd.Decimal
	switch n := scalar.Numeric(v.ctx, v.v, v.typ).(type) {
	case int64:
		return uint64(n)
	case uint64:
		return n
	case string:
		d = scalar.ParseInteger(v.ctx, n)
	case float64:
		return uint64(v.integer())
	default:
		d = scalar.Round(scalar.DecimalOf(n), 0, apd.RoundHalfUp)
	}
	switch d = scalar.Round(d, 0, apd.RoundDown); {
	case d.Negative:
		return uint64(scalar.Integer(v.ctx, d, nil))
	case d.Coeff.IsUint64():
		return d.Coeff.Uint64()
	}
	return math.MaxUint64
}
