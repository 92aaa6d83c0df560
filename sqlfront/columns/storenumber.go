package columns

import (
	"bytes"
	"math"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"cellar/catalog"
	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

// whole returns the value rounded to an integer: half to even if it is a double, else away from zero.
func (s *storer) whole() (*apd.Decimal, scalar.Fit) {
	switch n := scalar.Numeric(s.ctx, s.value, s.from).(type) {
	case string:
		d, fit := scalar.ParseDecimal(n)
		return scalar.Round(d, 0, apd.RoundHalfUp), fit
	case float64:
		// The digits that a large double prints as are not all of its own.
		if n = math.RoundToEven(n); math.Abs(n) < 1<<63 {
			return apd.New(int64(n), 0), scalar.Whole
		} else if n > 0 && n < 1<<64 {
			return scalar.DecimalOf(uint64(n)), scalar.Whole
		}
		return scalar.Round(scalar.DecimalOf(n), 0, apd.RoundHalfUp), scalar.Whole
	default:
		return scalar.Round(scalar.DecimalOf(n), 0, apd.RoundHalfUp), scalar.Whole
	}
}

func (s *storer) checkInteger(fit scalar.Fit) {
	switch fit {
	case scalar.Malformed:
		s.complain(s.incorrect(sqlerr.BadValue, "integer"))
	case scalar.Partly:
		s.complain(s.truncated())
	default:
	}
}

func (s *storer) integer() []byte {
	least, greatest := s.t.IntegerRange()
	n := scalar.Numeric(s.ctx, s.value, s.from)
	if small, ok := n.(int64); ok && small >= least && (small < 0 || uint64(small) <= greatest) {
		return s.integerCell(uint64(small))
	}
	d, fit := s.whole()
	exact, _ := n.(*apd.Decimal)
	switch {
	case d.Cmp(scalar.DecimalOf(least)) < 0, s.t.Unsigned && exact != nil && exact.Sign() < 0:
		s.complain(s.outOfRange())
		return s.integerCell(uint64(least))
	case d.Cmp(scalar.DecimalOf(greatest)) > 0:
		s.complain(s.outOfRange())
		return s.integerCell(greatest)
	}
	if s.checkInteger(fit); d.Negative {
		return s.integerCell(-d.Coeff.Uint64())
	}
	return s.integerCell(d.Coeff.Uint64())
}

func (s *storer) integerCell(bits uint64) []byte {
	if s.t.Unsigned {
		return catalog.AppendUint(nil, bits)
	}
	return catalog.AppendInt(nil, int64(bits))
}

func (s *storer) decimal() []byte {
	var d *apd.Decimal
	fit := scalar.Whole
	switch n := scalar.Numeric(s.ctx, s.value, s.from).(type) {
	case string:
		d, fit = scalar.ParseDecimal(n)
	default:
		d = scalar.DecimalOf(n)
	}
	if fit == scalar.Malformed || fit == scalar.Partly && !s.lenient {
		s.complain(s.incorrect(sqlerr.BadValue, "decimal"))
	}
	rounded, clamped := scalar.Clamp(scalar.Round(d, s.t.Scale, apd.RoundHalfUp), s.t.Precision, s.t.Scale)
	if clamped {
		s.complain(s.outOfRange())
	} else if s.err == nil && (fit == scalar.Partly || rounded.Cmp(d) != 0) {
		sqlerr.Note(s.ctx.Session, s.truncated())
	}
	return s.encode(rounded)
}

func (s *storer) float() []byte {
	var f float64
	fit := scalar.Whole
	switch n := scalar.Numeric(s.ctx, s.value, s.from).(type) {
	case string:
		f, fit = scalar.ParseDouble(n)
	default:
		f = scalar.DoubleOf(n)
	}
	if s.t.Kind == catalog.KindFloat && math.Abs(f) > math.MaxFloat32 {
		f, fit = math.Copysign(math.MaxFloat32, f), scalar.Beyond
	}
	if fit == scalar.Beyond {
		s.complain(s.outOfRange())
	} else if fit != scalar.Whole {
		s.complain(s.incorrect(sqlerr.BadValue, strings.ToUpper(s.t.Kind.String())))
	}
	if s.t.Kind == catalog.KindFloat {
		return s.encode(float32(f))
	}
	return s.encode(f)
}

func (s *storer) bits() []byte {
	var bits uint64
	var fits bool
	if text, ok := scalar.Numeric(s.ctx, s.value, s.from).(string); ok {
		significant := bytes.TrimLeft([]byte(text), "\x00")
		bits, fits = catalog.Uint(significant), len(significant) <= 8
	} else {
		d, _ := s.whole()
		if bits, fits = d.Coeff.Uint64(), d.Coeff.IsUint64(); d.Negative {
			bits = -bits
		}
	}
	if greatest := uint64(math.MaxUint64) >> (64 - s.t.Length); !fits || bits > greatest {
		s.refuse(s.tooLong(), s.outOfRange())
		bits = greatest
	}
	return catalog.AppendUint(nil, bits)
}

func (s *storer) year() []byte {
	if date, ok := s.value.(time.Time); ok {
		s.value, s.from = int64(max(date.Year(), 0)), nil
	}
	d, fit := s.whole()
	year, err := d.Int64()
	text, isText := s.value.(string)
	if year > 0 && year < 100 || year == 0 && isText && fit != scalar.Malformed && len(text) != len("0000") {
		year = int64(scalar.FullYear(int(year)))
	}
	if err != nil || year != 0 && (year < scalar.FirstYear || year > scalar.LastYear) {
		s.complain(s.outOfRange())
		return catalog.AppendInt(nil, 0)
	}
	s.checkInteger(fit)
	return catalog.AppendInt(nil, year)
}
