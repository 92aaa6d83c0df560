package repair

import (
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/catalog"
	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

// clockFunctions read the time of day and the session's zone, and return times of the right scale.
var clockFunctions = []function{
	{names: "now current_timestamp localtime localtimestamp", most: 1, define: defineNow(scalar.DatetimeType, scalar.Now)},
	{names: "curdate current_date", define: defineNow(dateType, scalar.Now)},
	{names: "curtime current_time", most: 1, define: defineNow(scalar.TimeType, scalar.Now)},
	{names: "utc_timestamp", most: 1, define: defineNow(scalar.DatetimeType, utcNow)},
	{names: "utc_date", define: defineNow(dateType, utcNow)},
	{names: "utc_time", most: 1, define: defineNow(scalar.TimeType, utcNow)},
	{names: "sysdate", most: 1, define: defineNow(scalar.DatetimeType, func(ctx *sql.Context) time.Time {
		return scalar.WallClock(time.Now(), scalar.Zone(ctx))
	})},
	{names: "unix_timestamp", most: 1, define: defineUnixTimestamp},
	{names: "from_unixtime", least: 1, most: 2, build: newFromUnixTime},
	{names: "convert_tz", least: 3, most: 3, define: defineConvertZone},
	{names: "time", least: 1, most: 1, define: func(ctx *sql.Context, args []operand) (body, error) {
		return converting(scalar.TimeType(secondsScale(ctx, args...)))(ctx, args)
	}},
	{names: "timestamp", least: 1, most: 2, define: defineTimestamp},
	{names: "addtime", least: 2, most: 2, define: defineAddTime(1)},
	{names: "subtime", least: 2, most: 2, define: defineAddTime(-1)},
	{names: "timediff", least: 2, most: 2, define: defineTimeDifference},
	{names: "sec_to_time", least: 1, most: 1, define: func(ctx *sql.Context, args []operand) (body, error) {
		return strict(scalar.TimeType(args[0].fractionDigits()), args, func(a []value) (any, error) { return timeOf(a[0].ctx, a[0].seconds()), nil }), nil
	}},
	{names: "maketime", least: 3, most: 3, define: defineMakeTime},
	{names: "time_to_sec", least: 1, most: 1, define: onSpan(func(d time.Duration) int64 { return int64(d / time.Second) })},
	{names: "hour", least: 1, most: 1, define: onSpan(func(d time.Duration) int64 { return int64(d.Abs() / time.Hour) })},
	{names: "minute", least: 1, most: 1, define: onSpan(func(d time.Duration) int64 { return int64(d.Abs() / time.Minute % 60) })},
	{names: "second", least: 1, most: 1, define: onSpan(func(d time.Duration) int64 { return int64(d.Abs() / time.Second % 60) })},
	{names: "microsecond", least: 1, most: 1, define: onSpan(func(d time.Duration) int64 { return d.Abs().Microseconds() % 1e6 })},
}

func dateType(int) sql.Type { return types.Date }

func utcNow(ctx *sql.Context) time.Time { return ctx.QueryTime().UTC() }

func defineNow(typeOf func(scale int) sql.Type, now func(*sql.Context) time.Time) definition {
	return func(ctx *sql.Context, args []operand) (_ body, err error) {
		scale := 0
		if len(args) > 0 {
			if scale, err = countOf(ctx, args[0], 0, "now"); scale > catalog.MaxTimeScale {
				err = tooPrecise(scale, catalog.MaxTimeScale)
			}
		}
		typ := typeOf(scale)
		return body{typ: typ, notNull: true, eval: func(ctx *sql.Context, _ sql.Row) (any, error) {
			return convert(value{ctx, now(ctx).Truncate(scalar.Unit(scale)), nil}, typ), nil
		}}, err
	}
}

// span reads a value as a TIME, and warns if it is none or is cut.
func (v value) span() (scalar.Span, bool) {
	span, fit := scalar.SpanOf(v.ctx, v.v, v.typ)
	if fit != scalar.Whole {
		scalar.WarnTruncated(v.ctx, "time", v.text())
	}
	return span, fit <= scalar.Partly || span.Duration != 0
}

// timeOf returns the TIME nearest to a duration, and warns if that is not the same.
func timeOf(ctx *sql.Context, d time.Duration) any {
	if d.Abs() > scalar.MaxTime {
		scalar.WarnTruncated(ctx, "time", d.String())
	}
	return types.Timespan(min(max(d, -scalar.MaxTime), scalar.MaxTime).Microseconds())
}

// micros returns a number of seconds in microseconds, or the nearest that fits.
func (v value) micros() int64 {
	d := new(apd.Decimal).Set(v.decimal())
	d.Exponent += catalog.MaxTimeScale
	return scalar.Integer(v.ctx, d, nil)
}

// seconds returns a number of seconds as a duration, cut short well past any TIME.
func (v value) seconds() time.Duration {
	limit := 2 * scalar.MaxTime.Microseconds()
	return time.Duration(min(max(v.micros(), -limit), limit)) * time.Microsecond
}

// fractionDigits returns how many digits of a second a number may have.
func (o operand) fractionDigits() int {
	if o.numberClass() == scalar.Approximate {
		return catalog.MaxTimeScale
	}
	return min(scalar.ScaleOf(o.typ), catalog.MaxTimeScale)
}

// secondsScale returns how many digits of a second the arguments may have, as dates or times.
func secondsScale(ctx *sql.Context, args ...operand) (scale int) {
	for _, arg := range args {
		digits := arg.fractionDigits()
		if v, ok := arg.constant(ctx); ok && arg.class.IsString() {
			span, _ := scalar.SpanOf(ctx, v.v, v.typ)
			digits = span.Scale
		}
		scale = max(scale, digits)
	}
	return scale
}

func onSpan(f func(time.Duration) int64) definition {
	return returning(types.Int64, func(a []value) (any, error) {
		if span, ok := a[0].span(); ok {
			return f(span.Duration), nil
		}
		return nil, nil
	})
}

// lastUnixSecond is the greatest that UNIX_TIMESTAMP returns, in the year 3001.
const lastUnixSecond = 32536771199

func defineUnixTimestamp(ctx *sql.Context, args []operand) (body, error) {
	if len(args) == 0 {
		return body{typ: types.Int64, eval: func(ctx *sql.Context, _ sql.Row) (any, error) { return ctx.QueryTime().Unix(), nil }}, nil
	}
	typ := sql.Type(types.Int64)
	if scale := secondsScale(ctx, args...); scale > 0 {
		typ = scalar.DecimalType(scalar.WholeDigits(types.Int64), scale)
	}
	return strict(typ, args, func(a []value) (any, error) {
		var micros int64
		if m, ok := a[0].moment(); ok {
			if instant := scalar.Instant(m.Time, scalar.Zone(a[0].ctx)); instant.Unix() > 0 && instant.Unix() <= lastUnixSecond {
				micros = instant.UnixMicro()
			}
		}
		return convert(value{a[0].ctx, apd.New(micros, -catalog.MaxTimeScale), nil}, typ), nil
	}), nil
}

func newFromUnixTime(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	e, err := newCall(ctx, "from_unixtime", func(_ *sql.Context, args []operand) (body, error) {
		return strict(scalar.DatetimeType(args[0].fractionDigits()), args, func(a []value) (any, error) {
			if micros := a[0].micros(); micros >= 0 && micros/1e6 <= lastUnixSecond {
				return scalar.WallClock(time.UnixMicro(micros), scalar.Zone(a[0].ctx)), nil
			}
			return nil, nil
		}), nil
	}, args[0])
	if err != nil || len(args) == 1 {
		return e, err
	}
	return newCall(ctx, "date_format", defineDateFormat, e, args[1])
}

func defineConvertZone(ctx *sql.Context, args []operand) (body, error) {
	return strict(scalar.DatetimeType(secondsScale(ctx, args[0])), args, func(a []value) (any, error) {
		from, to := scalar.FindZone(a[1].text()), scalar.FindZone(a[2].text())
		m, ok := a[0].date()
		if !ok || from == nil || to == nil {
			return nil, nil
		}
		if instant := scalar.Instant(m.Time, from); instant.Unix() > 0 && instant.Unix() <= lastUnixSecond {
			return scalar.WallClock(instant, to), nil
		}
		return m.Time, nil
	}), nil
}

func defineTimestamp(ctx *sql.Context, args []operand) (body, error) {
	typ := scalar.DatetimeType(secondsScale(ctx, args...))
	if len(args) == 1 {
		return converting(typ)(ctx, args)
	}
	return strict(typ, args, func(a []value) (any, error) {
		m, isDate := a[0].date()
		if span, ok := a[1].span(); ok && isDate && !span.HadDate {
			return validDate(a[0].ctx, m.Add(span.Duration)), nil
		}
		return nil, nil
	}), nil
}

// hasDate reports whether a value that may be a date or a TIME is a date.
func (v value) hasDate() bool {
	span, _ := scalar.SpanOf(v.ctx, v.v, v.typ)
	return span.HadDate || scalar.ClassOf(v.typ).HasDate()
}

func defineAddTime(sign int64) definition {
	return func(ctx *sql.Context, args []operand) (body, error) {
		typ := scalar.StringType(scalar.TextLength(types.DatetimeMaxPrecision), connectionCollation(ctx))
		if args[0].class.HasDate() {
			typ = scalar.DatetimeType(secondsScale(ctx, args...))
		} else if args[0].class == scalar.Time {
			typ = scalar.TimeType(secondsScale(ctx, args...))
		}
		return strict(typ, args, func(a []value) (any, error) {
			sum := value{ctx: a[0].ctx}
			added, ok := a[1].span()
			if !ok || a[1].hasDate() {
				return nil, nil
			}
			if sign < 0 {
				added.Duration = -added.Duration
			}
			if !a[0].hasDate() {
				if span, ok := a[0].span(); ok {
					sum.v = timeOf(sum.ctx, span.Duration+added.Duration)
				}
			} else if m, ok := a[0].date(); ok {
				sum.v = validDate(sum.ctx, m.Add(added.Duration))
			}
			return sum.as(typ), nil
		}), nil
	}
}

func defineTimeDifference(ctx *sql.Context, args []operand) (body, error) {
	return strict(scalar.TimeType(secondsScale(ctx, args...)), args, func(a []value) (any, error) {
		if a[0].hasDate() && a[1].hasDate() {
			from, to, ok := twoDates(a)
			if ok {
				return timeOf(a[0].ctx, from.Sub(to)), nil
			}
		} else if !a[0].hasDate() && !a[1].hasDate() {
			from, isTime := a[0].span()
			if to, ok := a[1].span(); ok && isTime {
				return timeOf(a[0].ctx, from.Duration-to.Duration), nil
			}
		}
		return nil, nil
	}), nil
}

func defineMakeTime(_ *sql.Context, args []operand) (body, error) {
	return strict(scalar.TimeType(args[2].fractionDigits()), args, func(a []value) (any, error) {
		const pastAnyTime = 1000
		hours, minutes, seconds := min(max(a[0].count(), -pastAnyTime), pastAnyTime), a[1].count(), a[2].seconds()
		if minutes < 0 || minutes > 59 || seconds < 0 || seconds >= time.Minute {
			return nil, nil
		}
		rest := time.Duration(minutes)*time.Minute + seconds
		if hours < 0 {
			rest = -rest
		}
		return timeOf(a[0].ctx, time.Duration(hours)*time.Hour+rest), nil
	}), nil
}

// validDate returns t, or NULL and a warning if it is outside the calendar.
func validDate(ctx *sql.Context, t time.Time) any {
	if !t.Equal(types.ZeroTime) && (t.Year() < 0 || t.Year() > scalar.MaxYear) {
		warn(ctx, sqlerr.DatetimeOverflow, "Datetime function: datetime field overflow")
		return nil
	}
	return t
}
