package repair

import (
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/scalar"
)

var numberFunctions = []function{
	{names: "mod", least: 2, most: 2, define: defineArithmetic(ast.ModStr)},
	{names: "abs", least: 1, most: 1, define: defineAbs},
	{names: "ceil ceiling", least: 1, most: 1, define: defineWhole(apd.RoundCeiling, math.Ceil)},
	{names: "floor", least: 1, most: 1, define: defineWhole(apd.RoundFloor, math.Floor)},
	{names: "round", least: 1, most: 2, define: defineRound(apd.RoundHalfUp, math.RoundToEven)},
	{names: "truncate", least: 2, most: 2, define: defineRound(apd.RoundDown, math.Trunc)},
	{names: "exp", least: 1, most: 1, define: returning(types.Float64, func(a []value) (any, error) {
		if f := math.Exp(a[0].double()); !math.IsInf(f, 0) {
			return f, nil
		}
		return nil, overflow("DOUBLE", "exp("+a[0].text()+")")
	})},
	{names: "rand", most: 1, build: newRandom},
	{names: "sign", least: 1, most: 1, define: returning(types.Int64, func(a []value) (any, error) { return int64(a[0].decimal().Sign()), nil })},
	{names: "bit_count", least: 1, most: 1, define: returning(types.Int64, func(a []value) (any, error) {
		if text, ok := a[0].v.([]byte); ok {
			var n int64
			for _, b := range text {
				n += int64(bits.OnesCount8(b))
			}
			return n, nil
		}
		return int64(bits.OnesCount64(bitsOf(a[0]))), nil
	})},
}

// sameKind returns a function whose result is of type typ: a DOUBLE, a DECIMAL or a BIGINT.
func sameKind(typ sql.Type, args []operand, exact func(d *apd.Decimal, a []value) *apd.Decimal, double func(f float64, a []value) float64) body {
	class := scalar.ClassOf(typ)
	return strict(typ, args, func(a []value) (any, error) {
		switch class {
		case scalar.Approximate:
			return double(a[0].double(), a), nil
		case scalar.Exact:
			return exact(a[0].decimal(), a), nil
		default:
			return integerOf(exact(a[0].decimal(), a), class == scalar.Unsigned, args[0].String)
		}
	})
}

// numberType returns the type of arithmetic on o alone.
func (o operand) numberType() sql.Type {
	switch class := o.numberClass(); class {
	case scalar.Approximate:
		return types.Float64
	case scalar.Exact:
		return decimalType(scalar.WholeDigits(o.typ), scalar.ScaleOf(o.typ), o)
	default:
		return integerType(class == scalar.Unsigned)
	}
}

func defineNegative(ctx *sql.Context, args []operand) (body, error) {
	typ := args[0].numberType()
	if scalar.ClassOf(typ).IsInteger() {
		typ = types.Int64
		if v, ok := args[0].constant(ctx); ok && !v.decimal().Coeff.IsInt64() {
			typ = scalar.DecimalType(scalar.WholeDigits(types.Uint64), 0)
		}
	}
	return sameKind(typ, args,
		func(d *apd.Decimal, _ []value) *apd.Decimal { return new(apd.Decimal).Neg(d) },
		func(f float64, _ []value) float64 { return -f }), nil
}

func defineAbs(_ *sql.Context, args []operand) (body, error) {
	return sameKind(args[0].numberType(), args,
		func(d *apd.Decimal, _ []value) *apd.Decimal { return new(apd.Decimal).Abs(d) },
		func(f float64, _ []value) float64 { return math.Abs(f) }), nil
}

func defineWhole(mode apd.Rounder, double func(float64) float64) definition {
	return func(_ *sql.Context, args []operand) (body, error) {
		const bigintDigits = 18
		typ := args[0].numberType()
		if whole := scalar.WholeDigits(typ); scalar.ClassOf(typ) == scalar.Exact {
			if typ = types.Int64; whole >= bigintDigits {
				typ = scalar.DecimalType(whole+1, 0)
			}
		}
		return sameKind(typ, args,
			func(d *apd.Decimal, _ []value) *apd.Decimal { return scalar.Round(d, 0, mode) },
			func(f float64, _ []value) float64 { return double(f) }), nil
	}
}

func defineRound(mode apd.Rounder, double func(float64) float64) definition {
	places := func(a []value) int {
		if len(a) == 1 {
			return 0
		}
		return a[1].count()
	}
	return func(ctx *sql.Context, args []operand) (body, error) {
		typ := args[0].numberType()
		if scalar.ClassOf(typ) == scalar.Exact {
			scale, fixed := 0, scalar.IsFixed(typ.(sql.DecimalType))
			if len(args) > 1 {
				scale = scalar.ScaleOf(typ)
				if v, ok := args[1].constant(ctx); ok {
					scale = min(max(v.count(), 0), scale)
				}
			}
			if fixed {
				typ = scalar.DecimalType(scalar.WholeDigits(typ)+1, scale)
			}
		}
		return sameKind(typ, args, func(d *apd.Decimal, a []value) *apd.Decimal {
			n := min(max(places(a), -2*scalar.MaxPrecision), scaleOfValue(d))
			return scalar.Round(scalar.Round(d, n, mode), max(n, 0), mode)
		}, func(f float64, a []value) float64 {
			n := places(a)
			switch unit := math.Pow10(max(n, -n)); {
			case n < 0 && math.IsInf(unit, 0):
				return 0
			case n < 0:
				return double(f/unit) * unit
			case math.IsInf(unit, 0) || math.IsInf(f*unit, 0):
				return f
			default:
				return double(f*unit) / unit
			}
		}), nil
	}
}
