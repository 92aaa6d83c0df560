package repair

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

// calendarFunctions read dates in all of MySQL's spellings, and give NULL for one that is not valid.
var calendarFunctions = []function{
	{names: "date", least: 1, most: 1, define: converting(types.Date)},
	{names: "year", least: 1, most: 1, define: onFields(time.Time.Year)},
	{names: "quarter", least: 1, most: 1, define: onFields(quarter)},
	{names: "month", least: 1, most: 1, define: onFields(func(t time.Time) int { return int(t.Month()) })},
	{names: "day dayofmonth", least: 1, most: 1, define: onFields(time.Time.Day)},
	{names: "dayofyear", least: 1, most: 1, define: counting(time.Time.YearDay)},
	{names: "dayofweek", least: 1, most: 1, define: counting(func(t time.Time) int { return int(t.Weekday()) + 1 })},
	{names: "weekday", least: 1, most: 1, define: counting(func(t time.Time) int { return (int(t.Weekday()) + 6) % 7 })},
	{names: "weekofyear", least: 1, most: 1, define: counting(func(t time.Time) int { _, week := t.ISOWeek(); return week })},
	{names: "to_days", least: 1, most: 1, define: counting(dayNumber)},
	{names: "to_seconds", least: 1, most: 1, define: counting(func(t time.Time) int { return dayNumber(t)*secondsPerDay + int(scalar.Clock(t).Seconds()) })},
	{names: "week", least: 1, most: 2, define: onDate(types.Int64, func(t time.Time, a []value) any {
		_, week := weekOf(t, weekMode(a))
		return int64(week)
	})},
	{names: "yearweek", least: 1, most: 2, define: onDate(types.Int64, func(t time.Time, a []value) any {
		year, week := weekOf(t, weekMode(a)|weekOfOwnYear)
		return int64(100*year + week)
	})},
	{names: "last_day", least: 1, most: 1, define: onDate(types.Date, func(t time.Time, _ []value) any { return lastDay(t.Year(), t.Month()) })},
	{names: "monthname", least: 1, most: 1, define: naming("%M")},
	{names: "dayname", least: 1, most: 1, define: naming("%W")},
	{names: "datediff", least: 2, most: 2, define: returning(types.Int64, func(a []value) (any, error) {
		if from, to, ok := twoDates(a); ok {
			return int64(dayNumber(from) - dayNumber(to)), nil
		}
		return nil, nil
	})},
	{names: "from_days", least: 1, most: 1, define: returning(types.Date, func(a []value) (any, error) {
		const daysInYearZero = 365
		if n := a[0].count(); n > daysInYearZero {
			return validDate(a[0].ctx, dayZero.AddDate(0, 0, n)), nil
		}
		return types.ZeroTime, nil
	})},
	{names: "makedate", least: 2, most: 2, define: returning(types.Date, makeDate)},
	{names: "date_add adddate", least: 2, most: 2, build: func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		return newDateSum(ctx, 1, args[0], args[1])
	}},
	{names: "date_sub subdate", least: 2, most: 2, build: func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		return newDateSum(ctx, -1, args[0], args[1])
	}},
}

const secondsPerDay = 24 * 60 * 60

// dayZero is where TO_DAYS counts from.
var dayZero = time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC)

func dayNumber(t time.Time) int { return int((t.Unix() - dayZero.Unix()) / secondsPerDay) }

func quarter(t time.Time) int { return (int(t.Month()) + 2) / 3 }

func lastDay(year int, month time.Month) time.Time {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC)
}

// moment reads a value as a date, and warns if it is none. The zero date is one only if it was stored.
func (v value) moment() (scalar.Moment, bool) {
	m, fit := scalar.MomentOf(v.ctx, v.v, v.typ)
	if _, stored := v.v.(time.Time); fit > scalar.Partly || m.IsZeroDate() && !stored && sql.LoadSqlMode(v.ctx).ModeEnabled("NO_ZERO_DATE") {
		warn(v.ctx, sqlerr.BadTemporalValue, "Incorrect datetime value: '%.128s'", v.text())
		return m, false
	}
	if fit == scalar.Partly {
		scalar.WarnTruncated(v.ctx, "datetime", v.text())
	}
	return m, true
}

// date reads a value as a day of the calendar.
func (v value) date() (scalar.Moment, bool) {
	m, ok := v.moment()
	return m, ok && !m.IsZeroDate()
}

func twoDates(a []value) (first, second time.Time, ok bool) {
	x, isDate := a[0].date()
	y, ok := a[1].date()
	return x.Time, y.Time, ok && isDate
}

func onDate(typ sql.Type, f func(t time.Time, a []value) any) definition {
	return returning(typ, func(a []value) (any, error) {
		if m, ok := a[0].date(); ok {
			return f(m.Time, a), nil
		}
		return nil, nil
	})
}

func counting(f func(time.Time) int) definition {
	return onDate(types.Int64, func(t time.Time, _ []value) any { return int64(f(t)) })
}

// onFields reads a field of a date, which is zero in the zero date.
func onFields(f func(time.Time) int) definition {
	return returning(types.Int64, func(a []value) (any, error) {
		switch m, ok := a[0].moment(); {
		case !ok:
			return nil, nil
		case m.IsZeroDate():
			return int64(0), nil
		default:
			return int64(f(m.Time)), nil
		}
	})
}

func makeDate(a []value) (any, error) {
	year, day := a[0].count(), a[1].count()
	if year < 0 || day < 1 {
		return nil, nil
	}
	if year < 100 {
		year = scalar.FullYear(year)
	}
	return validDate(a[0].ctx, time.Date(year, time.January, day, 0, 0, 0, 0, time.UTC)), nil
}

// The bits of WEEK's mode.
const (
	weekFromMonday = 1
	// weekOfOwnYear gives a day at the turn of the year the week that it shares with the other year.
	weekOfOwnYear = 2
	// weekOtherStart swaps the rules for week one: the first with four days, or the first whole one.
	weekOtherStart = 4
)

func weekMode(a []value) int {
	if len(a) > 1 {
		return a[1].count()
	}
	return 0
}

// firstWeek returns the day on which week one of a year starts.
func firstWeek(year, mode int) time.Time {
	// The first week with four days in the year holds January 4, and the first whole one January 7.
	held := time.Date(year, time.January, 7, 0, 0, 0, 0, time.UTC)
	if (mode&weekFromMonday != 0) != (mode&weekOtherStart != 0) {
		held = held.AddDate(0, 0, -3)
	}
	return held.AddDate(0, 0, -(int(held.Weekday())+7-mode&weekFromMonday)%7)
}

func weekOf(t time.Time, mode int) (year, week int) {
	year = t.Year()
	switch early := t.Before(firstWeek(year, mode)); {
	case mode&weekOfOwnYear == 0 && early:
		return year, 0
	case mode&weekOfOwnYear == 0:
	case early:
		year--
	case !t.Before(firstWeek(year+1, mode)):
		year++
	}
	return year, (dayNumber(t)-dayNumber(firstWeek(year, mode)))/7 + 1
}
