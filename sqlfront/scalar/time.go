package scalar

import (
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/catalog"
)

// Day is the length of a day on the wall clock.
const Day = 24 * time.Hour

// MaxTime is the greatest TIME.
const MaxTime = 838*time.Hour + 59*time.Minute + 59*time.Second

// MaxYear is the last year of a date.
const MaxYear = 9999

// The range of the type YEAR, which also holds zero.
const FirstYear, LastYear = 1901, 2155

// Moment is a date, and how it was written.
type Moment struct {
	time.Time
	HasClock bool
	// Scale counts the digits of the fraction of a second.
	Scale int
}

// IsZeroDate reports whether m is 0000-00-00.
func (m Moment) IsZeroDate() bool { return m.Equal(types.ZeroTime) }

var zeroDate = Moment{Time: types.ZeroTime}

// Unit returns the worth of the last digit of a time of that scale.
func Unit(scale int) time.Duration {
	unit := time.Second
	for range scale {
		unit /= 10
	}
	return unit
}

// Clock returns the time of day of t.
func Clock(t time.Time) time.Duration { return t.Sub(t.Truncate(Day)) }

// MomentOf reads v as a date. What is Beyond or Malformed gives the zero date.
func MomentOf(ctx *sql.Context, v any, from sql.Type) (Moment, Fit) {
	switch v := v.(type) {
	case time.Time:
		if ClassOf(from) == Date {
			return Moment{Time: v.UTC().Truncate(Day)}, Whole
		}
		return Moment{WallClock(v, v.Location()), true, ScaleOf(from)}, Whole
	case types.Timespan:
		return Moment{Now(ctx).Truncate(Day).Add(v.AsTimeDuration()), true, ScaleOf(from)}, Whole
	}
	n := timeInput(ctx, v, from)
	if text, ok := n.(string); ok {
		return parseMoment(ctx, text)
	}
	whole, fraction := splitNumber(n)
	if whole == "0" {
		return zeroDate, Whole
	}
	// A number has lost its leading zeros.
	for _, width := range []int{6, 8, 12, 14} {
		if len(whole) <= width && whole[0] != '-' {
			if width < 12 {
				fraction = ""
			}
			if m, fit := parseMoment(ctx, strings.Repeat("0", width-len(whole))+whole+fraction); fit == Whole {
				return m, fit
			}
			break
		}
	}
	return zeroDate, Malformed
}

// timeInput returns v as text or as a number.
func timeInput(ctx *sql.Context, v any, from sql.Type) any {
	if ClassOf(from).IsString() {
		return Text(ctx, v, from)
	}
	return Numeric(ctx, v, from)
}

func splitNumber(n any) (whole, fraction string) {
	text := DecimalOf(n).Text('f')
	if point := strings.IndexByte(text, '.'); point >= 0 {
		return text[:point], text[point:]
	}
	return text, ""
}

func isPunctuation(b byte) bool {
	return b > ' ' && b < 0x7f && (b < '0' || b > '9') && (b|0x20 < 'a' || b|0x20 > 'z')
}

// parseMoment reads digits in a row, or fields between any punctuation, as MySQL does.
func parseMoment(ctx *sql.Context, s string) (Moment, Fit) {
	const day, second, longestField = 2, 5, 9
	s = strings.Trim(s, spaces)
	run := len(s) - len(strings.TrimLeft(s, "0123456789T"))
	yearWidth, width := longestField, longestField
	if run == len(s) || s[run] == '.' {
		if yearWidth, width = 2, 2; run == 4 || run == 8 || run >= 14 {
			yearWidth = 4
		}
	}
	var fields [second + 1]int
	count, at := 0, 0
	for limit := yearWidth; count <= second; count, limit = count+1, width {
		end := min(digitsAt(s, at), at+limit)
		if end == at {
			break
		}
		fields[count], _ = strconv.Atoi(s[at:end])
		if at = end; count == 0 {
			yearWidth = end
		}
		for count < second && at < len(s) && (isPunctuation(s[at]) || count == day && (s[at] == ' ' || s[at] == 'T' && at == end)) {
			at++
		}
	}
	if count <= day {
		return zeroDate, Malformed
	}
	m, fit := Moment{HasClock: count > day+1}, Whole
	var fraction time.Duration
	fraction, m.Scale, s = parseFraction(s[at:])
	offset, zoned := time.Duration(0), false
	if s != "" {
		if offset, zoned = parseOffset(s); !zoned {
			fit = Partly
		}
	}
	if fields == [second + 1]int{} {
		m.Time = types.ZeroTime
		return m, fit
	}
	if yearWidth == 2 {
		fields[0] = FullYear(fields[0])
	}
	m.Time = time.Date(fields[0], time.Month(fields[1]), fields[2], fields[3], fields[4], fields[5], 0, time.UTC)
	year, month, date := m.Date()
	hour, minute, seconds := m.Clock()
	if m.Time = m.Add(fraction); fields != [...]int{year, int(month), date, hour, minute, seconds} || m.Year() > MaxYear {
		return zeroDate, Beyond
	}
	if zoned {
		m.Time = WallClock(m.Add(-offset), Zone(ctx))
	}
	return m, fit
}

// FullYear places a year of two digits between 1970 and 2069.
func FullYear(year int) int { return 1970 + (year+30)%100 }

// parseFraction reads the fraction of a second that s may start with, rounded to microseconds.
func parseFraction(s string) (fraction time.Duration, scale int, rest string) {
	if !strings.HasPrefix(s, ".") {
		return 0, 0, s
	}
	end := digitsAt(s, 1)
	nanoseconds, _ := strconv.Atoi((s[1:min(end, 10)] + "000000000")[:9])
	return time.Duration(nanoseconds).Round(time.Microsecond), min(end-1, catalog.MaxTimeScale), s[end:]
}

// Span is a TIME, and how it was written.
type Span struct {
	time.Duration
	Scale int
	// HadDate is set if a date was dropped.
	HadDate bool
}

// SpanOf reads v as a TIME. One that is too long is Beyond, and gives the nearest.
func SpanOf(ctx *sql.Context, v any, from sql.Type) (Span, Fit) {
	const shortestDatetime = len("YYMMDDhhmmss")
	switch v := v.(type) {
	case types.Timespan:
		return Span{Duration: v.AsTimeDuration(), Scale: ScaleOf(from)}, Whole
	case time.Time:
		return Span{Duration: Clock(v), Scale: ScaleOf(from)}, Whole
	}
	n := timeInput(ctx, v, from)
	s, isText := n.(string)
	if !isText {
		s = Round(DecimalOf(n), min(max(int(-DecimalOf(n).Exponent), 0), 9), apd.RoundDown).Text('f')
	}
	if s = strings.Trim(s, spaces); len(s) >= shortestDatetime {
		if m, fit := parseMoment(ctx, s); fit <= Partly && m.HasClock && (strings.ContainsAny(s, " T") || digitsAt(s, 0) >= shortestDatetime) {
			return Span{Clock(m.Time), m.Scale, true}, fit
		}
	}
	s, negative := strings.CutPrefix(s, "-")
	span, fit := parseSpan(s)
	if negative {
		span.Duration = -span.Duration
	}
	return span, fit
}

// parseSpan reads 'D hh:mm:ss.f' with parts left out, or 'hhmmss.f'.
func parseSpan(s string) (span Span, fit Fit) {
	if s == "" {
		return span, Whole
	}
	if digitsAt(s, 0) == 0 && s[0] != '.' {
		return span, Malformed
	}
	next := func() int {
		end := digitsAt(s, 0)
		n, _ := strconv.ParseInt(s[:end], 10, 32) // One that is too large comes back as the largest.
		s = s[end:]
		return int(n)
	}
	after := func(separator string) bool {
		found := strings.HasPrefix(s, separator) && digitsAt(s, 1) > 1
		if found {
			s = s[1:]
		}
		return found
	}
	hours, minutes, seconds := next(), 0, 0
	if after(" ") {
		hours = 24*hours + next()
	} else if !strings.HasPrefix(s, ":") {
		hours, minutes, seconds = hours/10000, hours/100%100, hours%100
	}
	if after(":") {
		if minutes = next(); after(":") {
			seconds = next()
		}
	}
	if span.Duration, span.Scale, s = parseFraction(s); s != "" {
		fit = Partly
	}
	span.Duration += time.Duration(min(hours, 1000)*3600+minutes*60+seconds) * time.Second
	switch {
	case hours <= int(MaxTime/time.Hour) && (minutes > 59 || seconds > 59):
		return Span{}, Beyond
	case span.Duration > MaxTime || span.Duration < 0:
		return Span{Duration: MaxTime}, Beyond
	}
	return span, fit
}
