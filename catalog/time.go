package catalog

import (
	"context"
	"fmt"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
)

// MaxTimeScale is the most digits that a fraction of a second has.
const MaxTimeScale = 6

const secondsPerDay = 24 * 60 * 60

// microsPerDigit is the worth of the last digit of a fraction of a second, by its scale.
var microsPerDigit = [MaxTimeScale + 1]int64{1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// Time returns the value of a DATE, DATETIME or TIMESTAMP cell, in UTC. The date 0000-00-00 is
// types.ZeroTime, which comes before every other.
func (t *Type) Time(cell []byte) time.Time {
	if t.Kind == KindDate {
		return time.Unix(Int(cell)*secondsPerDay, 0).UTC()
	}
	return time.UnixMicro(Int(cell)).UTC()
}

func (t *Type) appendTimeCell(dst []byte, v time.Time) []byte {
	if t.Kind == KindDate {
		return AppendInt(dst, v.Truncate(secondsPerDay*time.Second).Unix()/secondsPerDay)
	}
	return AppendInt(dst, v.UnixMicro())
}

// AppendDateText prints the date of v, in v's own zone.
func AppendDateText(dst []byte, v time.Time) []byte {
	if v.Equal(types.ZeroTime) {
		return append(dst, types.ZeroDateStr...)
	}
	year, month, day := v.Date()
	dst = appendPair(appendPair(dst, year/100), year%100)
	return appendPair(append(appendPair(append(dst, '-'), int(month)), '-'), day)
}

// AppendDatetimeText prints v in its own zone, with scale digits after the seconds.
func AppendDatetimeText(dst []byte, v time.Time, scale int) []byte {
	hour, minute, second := v.Clock()
	micros := int64(hour*3600+minute*60+second)*1e6 + int64(v.Nanosecond()/1e3)
	return AppendTimeText(append(AppendDateText(dst, v), ' '), micros, scale)
}

// AppendTimeText prints a TIME, with scale digits after the seconds.
func AppendTimeText(dst []byte, micros int64, scale int) []byte {
	if micros < 0 {
		dst, micros = append(dst, '-'), -micros
	}
	seconds := int(micros / 1e6)
	hours := seconds / 3600
	if hours >= 100 {
		dst = append(dst, byte('0'+hours/100))
	}
	dst = append(appendPair(dst, hours%100), ':')
	dst = appendPair(append(appendPair(dst, seconds/60%60), ':'), seconds%60)
	if scale > 0 {
		dst = append(dst, '.')
		for _, worth := range microsPerDigit[1 : scale+1] {
			dst = append(dst, byte('0'+micros/worth%10))
		}
	}
	return dst
}

func appendPair(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

// TimeType is TIME(Scale). go-mysql-server has only TIME(6).
type TimeType struct {
	types.TimespanType_
	Scale int
}

// Convert rounds to the type's scale, half away from zero.
func (t TimeType) Convert(_ context.Context, v any) (any, sql.ConvertInRange, error) {
	if v == nil {
		return nil, sql.InRange, nil
	}
	span, err := t.ConvertToTimespan(v)
	unit := time.Duration(microsPerDigit[t.Scale]) * time.Microsecond
	return types.Timespan(span.AsTimeDuration().Round(unit).Microseconds()), sql.InRange, err
}

// SQL prints a value with the type's scale.
func (t TimeType) SQL(_ *sql.Context, dest []byte, v any) (sqltypes.Value, error) {
	if v == nil {
		return sqltypes.NULL, nil
	}
	span, err := t.ConvertToTimespan(v)
	return sqltypes.MakeTrusted(sqltypes.Time, AppendTimeText(dest, int64(span), t.Scale)[len(dest):]), err
}

// Equals reports whether other is a TIME of the same scale.
func (t TimeType) Equals(other sql.Type) bool { return other == sql.Type(t) }

func (t TimeType) String() string {
	if t.Scale == 0 {
		return "time"
	}
	return fmt.Sprintf("time(%d)", t.Scale)
}
