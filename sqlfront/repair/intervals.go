package repair

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/catalog"
	"cellar/sqlfront/scalar"
)

// unit is a unit of INTERVAL, which counts either months or microseconds.
type unit struct {
	name           string
	months, micros int64
}

// units has those that compound units such as DAY_SECOND run through, in order, and then the rest.
var units = []unit{
	{"year", 12, 0}, {"month", 1, 0}, {"day", 0, secondsPerDay * 1e6}, {"hour", 0, 3600e6}, {"minute", 0, 60e6}, {"second", 0, 1e6},
	{"microsecond", 0, 1}, {"quarter", 3, 0}, {"week", 0, 7 * secondsPerDay * 1e6},
}

// unitsOf returns the parts of a unit, largest first.
func unitsOf(name string) ([]unit, error) {
	first, last, compound := strings.Cut(strings.TrimPrefix(strings.ToLower(name), "sql_tsi_"), "_")
	if !compound {
		last = first
	}
	from := slices.IndexFunc(units, func(u unit) bool { return u.name == first })
	to := slices.IndexFunc(units, func(u unit) bool { return u.name == last })
	if from < 0 || to < from {
		return nil, sql.ErrSyntaxError.New("unknown unit " + name)
	}
	return units[from : to+1], nil
}

// interval reads a value in the parts of a unit. One that outlasts the calendar is not valid.
func (v value) interval(parts []unit) (months, micros int64, valid bool) {
	const calendarMonths, calendarMicros = 12 * (scalar.MaxYear + 1), 366 * (scalar.MaxYear + 1) * secondsPerDay * 1e6
	var counts []int64
	switch text := strings.TrimSpace(v.text()); {
	case len(parts) > 1:
		fields := strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
		if len(fields) > len(parts) {
			return 0, 0, false
		}
		parts = parts[len(parts)-len(fields):]
		for i, field := range fields {
			if parts[i].micros == 1 {
				field += "000000"[min(len(field), catalog.MaxTimeScale):]
			}
			n, _ := strconv.ParseInt(field, 10, 64) // One that is too large comes back as the largest.
			if strings.HasPrefix(text, "-") {
				n = -n
			}
			counts = append(counts, n)
		}
	case parts[0].name == "second":
		parts, counts = []unit{{micros: 1}}, []int64{v.micros()}
	default:
		counts = []int64{v.integer()}
	}
	for i, n := range counts {
		if size := max(float64(n), -float64(n)); size*float64(parts[i].months) > calendarMonths || size*float64(parts[i].micros) > calendarMicros {
			return 0, 0, false
		}
		months, micros = months+n*parts[i].months, micros+n*parts[i].micros
	}
	return months, micros, true
}

// addMonths keeps the day, or takes the last of a shorter month.
func addMonths(t time.Time, months int) time.Time {
	last := lastDay(t.Year(), t.Month()+time.Month(months))
	return last.AddDate(0, 0, min(t.Day()-last.Day(), 0)).Add(scalar.Clock(t))
}

// newDateSum adds an INTERVAL or a number of days to a date, or subtracts it if sign is -1.
func newDateSum(ctx *sql.Context, sign int, date, amount sql.Expression) (sql.Expression, error) {
	name := "day"
	if interval, ok := amount.(*expression.Interval); ok {
		amount, name = interval.Child, strings.ToLower(interval.Unit)
	}
	parts, err := unitsOf(name)
	if err != nil {
		return nil, err
	}
	layout := "(? + interval ? " + name + ")"
	if sign < 0 {
		layout = strings.Replace(layout, "+", "-", 1)
	}
	return newCall(ctx, layout, defineDateSum(int64(sign), parts), date, amount)
}

func defineDateSum(sign int64, parts []unit) definition {
	smallest := parts[len(parts)-1]
	wholeDays := smallest.micros%(secondsPerDay*1e6) == 0
	return func(ctx *sql.Context, args []operand) (body, error) {
		scale := scalar.ScaleOf(args[0].typ)
		if smallest.micros == 1 {
			scale = catalog.MaxTimeScale
		} else if parts[0].name == "second" {
			scale = max(scale, args[1].fractionDigits())
		}
		typ := scalar.DatetimeType(scale)
		switch class := args[0].class; {
		case class == scalar.Date && wholeDays:
			typ = types.Date
		case class == scalar.Time && !wholeDays && parts[0].name != "day":
			typ = scalar.TimeType(scale)
		case !class.IsTemporal():
			typ = scalar.StringType(scalar.TextLength(types.DatetimeMaxPrecision), connectionCollation(ctx))
		}
		return strict(typ, args, func(a []value) (any, error) {
			months, micros, valid := a[1].interval(parts)
			if span, ok := a[0].v.(types.Timespan); ok && scalar.ClassOf(typ) == scalar.Time {
				if sum := int64(span) + sign*micros; valid && max(sum, -sum) <= scalar.MaxTime.Microseconds() {
					return types.Timespan(sum), nil
				}
				return nil, nil
			}
			m, ok := a[0].date()
			if !ok || !valid {
				return nil, nil
			}
			sum := value{ctx: a[0].ctx}
			sum.v = validDate(sum.ctx, time.UnixMicro(addMonths(m.Time, int(sign*months)).UnixMicro()+sign*micros).UTC())
			if wholeDays && !m.HasClock {
				sum.typ = types.Date
			}
			return sum.as(typ), nil
		}), nil
	}
}

// differenceOperator is TIMESTAMPDIFF, which counts whole units.
func differenceOperator(name string) builder {
	return calling("timestampdiff("+strings.ToLower(name)+",?,?)", func(_ *sql.Context, args []operand) (body, error) {
		parts, err := unitsOf(name)
		return strict(types.Int64, args, func(a []value) (any, error) {
			from, to, ok := twoDates(a)
			switch {
			case !ok:
				return nil, nil
			case parts[0].months == 0:
				return (to.UnixMicro() - from.UnixMicro()) / parts[0].micros, nil
			}
			// Here every month has 32 days, so that a month is whole once the day and the clock come round again.
			const month = 32 * secondsPerDay * 1e6
			position := func(t time.Time) int64 {
				return int64(12*t.Year()+int(t.Month()))*month + (time.Duration(t.Day())*scalar.Day + scalar.Clock(t)).Microseconds()
			}
			return (position(to) - position(from)) / month / parts[0].months, nil
		}), err
	})
}

// extractOperator is EXTRACT, which runs the digits of a unit's parts together.
func extractOperator(name string) builder {
	return calling("extract("+strings.ToLower(name)+" from ?)", func(_ *sql.Context, args []operand) (body, error) {
		parts, err := unitsOf(name)
		return strict(types.Int64, args, func(a []value) (any, error) {
			var f fields
			var ok bool
			if first := parts[0]; first.micros > 0 && first.micros < secondsPerDay*1e6 || len(parts) > 1 && first.name == "day" && !a[0].hasDate() {
				f, ok = a[0].timeFields()
			} else {
				f, ok = a[0].dateFields()
			}
			if !ok {
				return nil, nil
			}
			digits := "0"
			for _, part := range parts {
				digits += f.format(map[string]string{"year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "minute": "%i", "second": "%s",
					"microsecond": "%f", "week": "%U", "quarter": strconv.Itoa((f.month + 2) / 3)}[part.name])
			}
			n, err := strconv.ParseInt(digits, 10, 64)
			if f.negative {
				n = -n
			}
			return n, err
		}), err
	})
}
