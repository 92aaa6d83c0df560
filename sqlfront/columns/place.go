package columns

import (
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/catalog"
	"cellar/sqlfront/scalar"
)

// Placement is where a value stands among the cells of a type, as a comparison sees it. Its cells are
// bounds for keys, and may lie outside the type's range.
type Placement struct {
	// Floor is the greatest cell that is not above the value, and Ceiling the least that is not
	// below it. Either is nil if there is none.
	Floor, Ceiling []byte
	// Exact is set if the cells that equal the value are those with Floor's key. Otherwise none does.
	Exact bool
	// Unordered is set if cells do not compare with the value in key order: only Exact and Floor count.
	Unordered bool
}

func at(cell []byte) Placement { return Placement{Floor: cell, Ceiling: cell, Exact: true} }

// Place places a literal or a parameter, which is not NULL. It reports false if keys of the type say
// nothing about the comparison, as when text meets a number.
func Place(ctx *sql.Context, t *catalog.Type, v any, from sql.Type) (Placement, bool) {
	return place(ctx, t, v, scalar.Literal(from))
}

// PlaceResult places v, which e returned.
func PlaceResult(ctx *sql.Context, t *catalog.Type, v any, e sql.Expression) (Placement, bool) {
	return place(ctx, t, v, scalar.OperandOf(ctx, e))
}

func place(ctx *sql.Context, t *catalog.Type, v any, operand scalar.Operand) (Placement, bool) {
	column := scalar.Literal(representative(t))
	if column.Claim == scalar.Coercible {
		column.Claim = scalar.Implicit
	}
	if t.Collation != sql.Collation_Unspecified {
		column.Collation = t.Collation
	}
	c, err := scalar.ComparatorOf(column, operand, "")
	own := scalar.Sorter(column.Type).As
	if err != nil || t.Kind == catalog.KindJSON || c.As == scalar.String && c.Collation != column.Collation {
		return Placement{}, false
	}
	isMember := t.Kind == catalog.KindEnum || t.Kind == catalog.KindSet
	if c.As != own && (c.As != scalar.Approximate || own != scalar.Exact) || isMember && c.As != scalar.String {
		return Placement{}, false
	}
	v, valid := c.Prepare(ctx, v, operand.Type)
	switch {
	case !valid:
		return Placement{}, false
	case isMember:
		return placeMember(t, v.(string))
	case c.As == scalar.String:
		return at([]byte(v.(string))), true
	case c.As == scalar.Time:
		return at(catalog.AppendInt(nil, v.(int64))), true
	case c.As == scalar.Datetime:
		return placeDate(ctx, t, time.UnixMicro(v.(int64)).UTC())
	case own == scalar.Approximate:
		return placeFloat(ctx, v.(float64)), true
	}
	// Several long numbers round to one double.
	const doubleDigits = 15
	if f, ok := v.(float64); ok && math.Abs(f) >= math.Pow10(doubleDigits-t.Scale) {
		return Placement{}, false
	}
	return placeNumber(ctx, t, v), true
}

// representative returns a type that compares as t does, collation aside, without building one.
func representative(t *catalog.Type) sql.Type {
	switch {
	case t.Kind.IsText() || t.Kind == catalog.KindEnum || t.Kind == catalog.KindSet:
		return types.LongText
	case t.Kind.IsBinary():
		return types.LongBlob
	case t.Kind == catalog.KindFloat || t.Kind == catalog.KindDouble:
		return types.Float64
	case t.Kind == catalog.KindDate || t.Kind == catalog.KindDatetime || t.Kind == catalog.KindTimestamp:
		return types.Datetime
	case t.Kind == catalog.KindTime:
		return types.Time
	}
	return types.Int64
}

func placeMember(t *catalog.Type, text string) (Placement, bool) {
	number := uint64(member(t, text) + 1)
	if t.Kind == catalog.KindSet {
		number, _ = memberBits(t, text)
	}
	cell := catalog.AppendUint(nil, number)
	exact := catalog.CollationOf(t.Collation).Compare(t.AppendText(nil, cell), []byte(text)) == 0
	// An empty member prints as no member does.
	return Placement{Floor: cell, Ceiling: cell, Exact: exact, Unordered: true}, member(t, "") < 0
}

func placeNumber(ctx *sql.Context, t *catalog.Type, v any) Placement {
	unsigned := t.Unsigned || t.Kind == catalog.KindBit
	if n, ok := v.(int64); ok && t.Scale == 0 && !unsigned {
		return at(catalog.AppendInt(nil, n))
	}
	d := scalar.DecimalOf(v)
	floor, ceiling := scalar.Round(d, t.Scale, apd.RoundFloor), scalar.Round(d, t.Scale, apd.RoundCeiling)
	least, greatest := scalar.DecimalOf(int64(math.MinInt64)), scalar.DecimalOf(int64(math.MaxInt64))
	wide := catalog.Type{Kind: catalog.KindDecimal, Scale: t.Scale}
	if t.Kind == catalog.KindDecimal {
		least, greatest = apd.New(-1, scalar.MaxPrecision), apd.New(1, scalar.MaxPrecision)
	} else if unsigned {
		least, greatest = new(apd.Decimal), scalar.DecimalOf(uint64(math.MaxUint64))
	}
	cell := func(d *apd.Decimal) []byte {
		if unsigned {
			return catalog.AppendUint(nil, d.Coeff.Uint64())
		}
		// An integer's cell is that of a DECIMAL without a fraction, and a finite number always has one.
		cell, _ := wide.AppendCell(ctx, nil, scalar.Round(d, t.Scale, apd.RoundDown))
		return cell
	}
	switch {
	case d.Cmp(least) < 0:
		return Placement{Ceiling: cell(least)}
	case d.Cmp(greatest) > 0:
		return Placement{Floor: cell(greatest)}
	}
	return Placement{Floor: cell(floor), Ceiling: cell(ceiling), Exact: floor.Cmp(ceiling) == 0}
}

// placeFloat needs no rounding, since a FLOAT has the key of the DOUBLE that equals it.
func placeFloat(ctx *sql.Context, f float64) Placement {
	cell, _ := (&catalog.Type{Kind: catalog.KindDouble}).AppendCell(ctx, nil, f) // Values are finite.
	return at(cell)
}

func placeDate(ctx *sql.Context, t *catalog.Type, wall time.Time) (Placement, bool) {
	switch t.Kind {
	case catalog.KindDate:
		days := wall.Truncate(scalar.Day).Unix() / int64(scalar.Day/time.Second)
		if scalar.Clock(wall) != 0 {
			return Placement{Floor: catalog.AppendInt(nil, days), Ceiling: catalog.AppendInt(nil, days+1)}, true
		}
		return at(catalog.AppendInt(nil, days)), true
	case catalog.KindTimestamp:
		zone := scalar.Zone(ctx)
		instant := scalar.Instant(wall, zone)
		// Around a change of the clocks, instants and wall clocks are not in one order.
		const longestChange = 2 * time.Hour
		_, before := instant.Add(-longestChange).In(zone).Zone()
		_, after := instant.Add(longestChange).In(zone).Zone()
		return at(catalog.AppendInt(nil, instant.UnixMicro())), before == after
	default:
		return at(catalog.AppendInt(nil, wall.UnixMicro())), true
	}
}
