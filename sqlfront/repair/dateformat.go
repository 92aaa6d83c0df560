package repair

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/catalog"
	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

// formatFunctions print and read dates by all of MySQL's specifiers.
var formatFunctions = []function{
	{names: "date_format", least: 2, most: 2, define: defineDateFormat},
	{names: "time_format", least: 2, most: 2, define: func(ctx *sql.Context, args []operand) (body, error) {
		return formatting(ctx, args, value.timeFields)
	}},
	{names: "str_to_date", least: 2, most: 2, define: defineStringToDate},
}

// fields are those of a date, a TIME, or the zero date.
type fields struct {
	negative                                       bool
	year, month, day, hour, minute, second, micros int
}

func clockFields(d time.Duration) fields {
	micros := int(d.Abs().Microseconds())
	return fields{negative: d < 0, hour: micros / 3600e6, minute: micros / 60e6 % 60, second: micros / 1e6 % 60, micros: micros % 1e6}
}

func (v value) timeFields() (fields, bool) {
	span, ok := v.span()
	return clockFields(span.Duration), ok
}

func (v value) dateFields() (fields, bool) {
	m, ok := v.moment()
	f := clockFields(scalar.Clock(m.Time))
	if !m.IsZeroDate() {
		f.setDate(m.Time)
	}
	return f, ok
}

func (f *fields) setDate(t time.Time) { f.year, f.month, f.day = t.Year(), int(t.Month()), t.Day() }

func (f *fields) date() time.Time {
	return time.Date(f.year, time.Month(f.month), f.day, 0, 0, 0, 0, time.UTC)
}

// calendarSpecifiers have no meaning without a day of the calendar.
const calendarSpecifiers = "abjMUuVvWwXx"

// weekModes gives the mode of WEEK that each specifier of a week, or of its year, counts by.
var weekModes = map[byte]int{'U': 0, 'u': 1, 'V': 2, 'X': 2, 'v': 3, 'x': 3}

var shorthands = strings.NewReplacer("%%", "%%", "%T", "%H:%i:%s", "%r", "%h:%i:%s %p")

// specifiers returns the letters that follow a percent sign.
func specifiers(layout string) string {
	var letters []byte
	for i := 0; i < len(layout)-1; i++ {
		if layout[i] == '%' {
			i++
			letters = append(letters, layout[i])
		}
	}
	return string(letters)
}

func (f *fields) format(layout string) string {
	var text []byte
	layout = shorthands.Replace(layout)
	for i := 0; i < len(layout); i++ {
		if layout[i] != '%' || i == len(layout)-1 {
			text = append(text, layout[i])
			continue
		}
		i++
		text = append(text, f.field(layout[i])...)
	}
	return string(text)
}

func (f *fields) field(specifier byte) string {
	pair := func(n int) string { return fmt.Sprintf("%02d", n) }
	switch halfDay := (f.hour+11)%12 + 1; specifier {
	case 'Y':
		return fmt.Sprintf("%04d", f.year)
	case 'y':
		return pair(f.year % 100)
	case 'm':
		return pair(f.month)
	case 'c':
		return strconv.Itoa(f.month)
	case 'M':
		return time.Month(f.month).String()
	case 'b':
		return f.field('M')[:3]
	case 'd':
		return pair(f.day)
	case 'e':
		return strconv.Itoa(f.day)
	case 'D':
		if last := f.day % 10; last > 0 && last < 4 && f.day/10 != 1 {
			return strconv.Itoa(f.day) + [...]string{"", "st", "nd", "rd"}[last]
		}
		return strconv.Itoa(f.day) + "th"
	case 'j':
		return fmt.Sprintf("%03d", f.date().YearDay())
	case 'W':
		return f.date().Weekday().String()
	case 'a':
		return f.field('W')[:3]
	case 'w':
		return strconv.Itoa(int(f.date().Weekday()))
	case 'U', 'u', 'V', 'v':
		_, week := weekOf(f.date(), weekModes[specifier])
		return pair(week)
	case 'X', 'x':
		year, _ := weekOf(f.date(), weekModes[specifier])
		return fmt.Sprintf("%04d", year)
	case 'H':
		return pair(f.hour)
	case 'k':
		return strconv.Itoa(f.hour)
	case 'h', 'I':
		return pair(halfDay)
	case 'l':
		return strconv.Itoa(halfDay)
	case 'p':
		return [...]string{"AM", "PM"}[f.hour%24/12]
	case 'i':
		return pair(f.minute)
	case 's', 'S':
		return pair(f.second)
	case 'f':
		return fmt.Sprintf("%06d", f.micros)
	}
	return string([]byte{specifier})
}

func defineDateFormat(ctx *sql.Context, args []operand) (body, error) {
	return formatting(ctx, args, value.dateFields)
}

func formatting(ctx *sql.Context, args []operand, read func(value) (fields, bool)) (body, error) {
	return strict(types.CreateLongText(connectionCollation(ctx)), args, func(a []value) (any, error) { return formatted(a[0], a[1].text(), read) }), nil
}

func naming(layout string) definition {
	return func(ctx *sql.Context, args []operand) (body, error) {
		typ := scalar.StringType(int64(len("September")), connectionCollation(ctx))
		return strict(typ, args, func(a []value) (any, error) { return formatted(a[0], layout, value.dateFields) }), nil
	}
}

func formatted(v value, layout string, read func(value) (fields, bool)) (any, error) {
	letters := specifiers(layout)
	if strings.ContainsAny(letters, "abMW") {
		if locale, err := v.ctx.GetSessionVariable(v.ctx, "lc_time_names"); err == nil && locale != "en_US" && locale != "" {
			return nil, sqlerr.Unsupported("lc_time_names other than en_US")
		}
	}
	f, ok := read(v)
	switch {
	case !ok || layout == "" || f.month == 0 && strings.ContainsAny(letters, calendarSpecifiers):
		return nil, nil
	case f.negative:
		return "-" + f.format(layout), nil
	}
	return f.format(layout), nil
}

func defineStringToDate(ctx *sql.Context, args []operand) (body, error) {
	typ := sql.Type(types.DatetimeMaxPrecision)
	if layout, ok := args[1].constant(ctx); ok {
		letters, scale := specifiers(layout.text()), 0
		if strings.Contains(letters, "f") {
			scale = catalog.MaxTimeScale
		}
		switch hasClock := strings.ContainsAny(letters, "fHhIiklprSsT"); {
		case !hasClock:
			typ = types.Date
		case strings.ContainsAny(letters, calendarSpecifiers+"cDdemYy"):
			typ = scalar.DatetimeType(scale)
		default:
			typ = scalar.TimeType(scale)
		}
	}
	return strict(typ, args, func(a []value) (any, error) {
		r := dateReader{text: a[0].text(), week: -1, weekday: -1}
		f, ok := r.read(a[1].text())
		clock := time.Duration(f.hour*3600+f.minute*60+f.second)*time.Second + time.Duration(f.micros)*time.Microsecond
		if ok && strings.TrimSpace(r.text) != "" {
			scalar.WarnTruncated(a[0].ctx, "datetime", a[0].text())
		}
		if date := f.date(); ok && scalar.ClassOf(typ) == scalar.Time {
			return timeOf(a[0].ctx, clock), nil
		} else if ok && date.Year() == f.year && int(date.Month()) == f.month && date.Day() == f.day {
			return date.Add(clock), nil
		}
		warn(a[0].ctx, sqlerr.WrongValueForFunction, "Incorrect datetime value: '%.128s' for function str_to_date", a[0].text())
		return nil, nil
	}), nil
}

// dateReader takes the fields of a date off the front of a text.
type dateReader struct {
	fields
	text                   string
	failed, halfDay        bool
	yearDay, week, weekday int
	weekMode, afternoon    int
}

func (r *dateReader) read(layout string) (fields, bool) {
	layout = shorthands.Replace(layout)
	for i := 0; i < len(layout) && !r.failed; i++ {
		if r.text = strings.TrimLeft(r.text, " \t\r\n"); r.text == "" {
			break
		}
		if layout[i] == '%' && i < len(layout)-1 {
			i++
			r.readField(layout[i])
		} else if layout[i] != ' ' {
			r.failed, r.text = r.text[0] != layout[i], r.text[1:]
		}
	}
	if r.halfDay {
		r.failed, r.hour = r.failed || r.hour < 1 || r.hour > 12, r.hour%12+12*r.afternoon
	}
	if r.yearDay > 0 {
		r.setDate(time.Date(r.year, time.January, r.yearDay, 0, 0, 0, 0, time.UTC))
	}
	if r.week >= 0 && r.weekday >= 0 {
		r.setDate(firstWeek(r.year, r.weekMode).AddDate(0, 0, 7*(r.week-1)+(r.weekday+7-r.weekMode&weekFromMonday)%7))
	}
	return r.fields, !r.failed && r.hour < 24 && r.minute < 60 && r.second < 60
}

func (r *dateReader) take(characters string, most int) string {
	n := min(len(r.text)-len(strings.TrimLeft(r.text, characters)), most)
	taken := r.text[:n]
	r.text = r.text[n:]
	return taken
}

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func (r *dateReader) number(width int) int {
	n, err := strconv.Atoi(r.take(digits, width))
	r.failed = r.failed || err != nil
	return n
}

// name returns the position of the name that the next word starts.
func (r *dateReader) name(names string) int {
	word := strings.ToLower(r.take(letters, len(r.text)))
	i := slices.IndexFunc(strings.Fields(names), func(name string) bool { return strings.HasPrefix(name, word) })
	r.failed = r.failed || i < 0 || word == ""
	return i
}

func (r *dateReader) readField(specifier byte) {
	switch before := len(r.text); specifier {
	case 'Y', 'X', 'x':
		if r.year = r.number(4); before-len(r.text) <= 2 {
			r.year = scalar.FullYear(r.year)
		}
	case 'y':
		r.year = scalar.FullYear(r.number(2))
	case 'm', 'c':
		r.month = r.number(2)
	case 'M', 'b':
		r.month = 1 + r.name("january february march april may june july august september october november december")
	case 'd', 'e':
		r.day = r.number(2)
	case 'D':
		r.day = r.number(2)
		r.take(letters, 2)
	case 'j':
		r.yearDay = r.number(3)
	case 'W', 'a':
		r.weekday = r.name("sunday monday tuesday wednesday thursday friday saturday")
	case 'w':
		r.weekday = r.number(1)
	case 'U', 'u', 'V', 'v':
		r.week, r.weekMode = r.number(2), weekModes[specifier]
	case 'H', 'k', 'h', 'I', 'l':
		r.hour, r.halfDay = r.number(2), specifier != 'H' && specifier != 'k'
	case 'p':
		r.afternoon = r.name("am pm")
		r.failed = r.failed || !r.halfDay
	case 'i':
		r.minute = r.number(2)
	case 's', 'S':
		r.second = r.number(2)
	case 'f':
		r.micros, _ = strconv.Atoi((r.take(digits, catalog.MaxTimeScale) + "000000")[:catalog.MaxTimeScale])
	case '#':
		r.take(digits, before)
	case '@':
		r.take(letters, before)
	case '.':
		r.take("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", before)
	default:
		r.failed = true
	}
}
