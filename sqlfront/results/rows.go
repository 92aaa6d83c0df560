package results

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"cellar/catalog"
	"cellar/sqlfront/scalar"
	"cellar/sqlfront/wire"
)

// WriteRow adds a plan's row to the result that Define described.
func WriteRow(ctx *sql.Context, w *wire.Writer, schema sql.Schema, values sql.Row) error {
	row := w.BeginRow()
	for i, column := range schema {
		switch v, t := values[i], scalar.Plain(column.Type); {
		case v == nil:
			row = w.AppendNull(row, i)
		case w.Binary():
			row = appendBinaryValue(ctx, row, v, t)
		default:
			row = appendTextValue(ctx, row, v, t)
		}
	}
	return w.EndRow(row)
}

func appendTextValue(ctx *sql.Context, row []byte, v any, t sql.Type) []byte {
	if s, ok := v.(string); ok {
		return wire.AppendString(row, s)
	}
	row, start := wire.BeginString(row)
	return wire.EndString(scalar.AppendText(ctx, row, v, t), start)
}

// appendBinaryValue goes by the type, which the client has been told, whatever the value turns out to be.
func appendBinaryValue(ctx *sql.Context, row []byte, v any, t sql.Type) []byte {
	size := 8
	switch t.Type() {
	case sqltypes.Int8, sqltypes.Uint8:
		size = 1
	case sqltypes.Int16, sqltypes.Uint16, sqltypes.Year:
		size = 2
	case sqltypes.Int24, sqltypes.Uint24, sqltypes.Int32, sqltypes.Uint32:
		size = 4
	case sqltypes.Int64, sqltypes.Uint64:
	case sqltypes.Float32:
		return binary.LittleEndian.AppendUint32(row, math.Float32bits(float32(scalar.Double(ctx, v, t))))
	case sqltypes.Float64:
		return binary.LittleEndian.AppendUint64(row, math.Float64bits(scalar.Double(ctx, v, t)))
	case sqltypes.Date, sqltypes.Datetime, sqltypes.Timestamp:
		m, _ := scalar.MomentOf(ctx, v, t)
		return appendDatetime(row, m.Truncate(scalar.Unit(scalar.ScaleOf(t))))
	case sqltypes.Time:
		span, _ := scalar.SpanOf(ctx, v, t)
		return appendTime(row, span.Duration)
	default:
		return appendTextValue(ctx, row, v, t)
	}
	if bits, ok := v.(uint64); ok {
		return appendInteger(row, bits, size)
	}
	return appendInteger(row, uint64(scalar.Integer(ctx, v, t)), size)
}

var integerSizes = [...]int{catalog.KindTinyInt: 1, catalog.KindSmallInt: 2, catalog.KindMediumInt: 4, catalog.KindInt: 4, catalog.KindBigInt: 8, catalog.KindYear: 2}

// AppendCell appends the cell at a position of a row that w.BeginRow began. A TIMESTAMP shows in zone.
func AppendCell(w *wire.Writer, row []byte, position int, t *catalog.Type, cell []byte, zone *time.Location) []byte {
	switch {
	case cell == nil:
		return w.AppendNull(row, position)
	case t.Kind.IsText() || t.Kind.IsBinary() || t.Kind == catalog.KindJSON:
		return wire.AppendString(row, cell)
	case w.Binary():
		return appendBinaryCell(row, t, cell, zone)
	}
	return appendTextCell(row, t, cell, zone)
}

func appendTextCell(row []byte, t *catalog.Type, cell []byte, zone *time.Location) []byte {
	row, start := wire.BeginString(row)
	if t.Kind == catalog.KindTimestamp {
		return wire.EndString(catalog.AppendDatetimeText(row, scalar.WallClock(t.Time(cell), zone), t.Scale), start)
	}
	return wire.EndString(t.AppendText(row, cell), start)
}

func appendBinaryCell(row []byte, t *catalog.Type, cell []byte, zone *time.Location) []byte {
	switch t.Kind {
	case catalog.KindTinyInt, catalog.KindSmallInt, catalog.KindMediumInt, catalog.KindInt, catalog.KindBigInt, catalog.KindYear:
		if t.Unsigned {
			return appendInteger(row, catalog.Uint(cell), integerSizes[t.Kind])
		}
		return appendInteger(row, uint64(catalog.Int(cell)), integerSizes[t.Kind])
	case catalog.KindFloat, catalog.KindDouble:
		return appendInteger(row, catalog.Uint(cell), len(cell))
	case catalog.KindDate, catalog.KindDatetime:
		return appendDatetime(row, t.Time(cell))
	case catalog.KindTimestamp:
		return appendDatetime(row, scalar.WallClock(t.Time(cell), zone))
	case catalog.KindTime:
		return appendTime(row, time.Duration(catalog.Int(cell))*time.Microsecond)
	default:
		return appendTextCell(row, t, cell, zone)
	}
}

func appendInteger(row []byte, bits uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(row, bits)[:len(row)+size]
}

// appendDatetime leaves out a fraction, a clock and a date that are zero, as the protocol allows.
func appendDatetime(row []byte, v time.Time) []byte {
	if v.Equal(types.ZeroTime) {
		return append(row, 0)
	}
	row, start := wire.BeginString(row)
	year, month, day := v.Date()
	row = append(appendInteger(row, uint64(year), 2), byte(month), byte(day))
	if clock := scalar.Clock(v); clock != 0 {
		row = appendClock(row, clock)
	}
	return wire.EndString(row, start)
}

func appendTime(row []byte, span time.Duration) []byte {
	if span == 0 {
		return append(row, 0)
	}
	row, start := wire.BeginString(row)
	var negative byte
	if span < 0 {
		negative, span = 1, -span
	}
	row = appendInteger(append(row, negative), uint64(span/scalar.Day), 4)
	return wire.EndString(appendClock(row, span%scalar.Day), start)
}

func appendClock(row []byte, clock time.Duration) []byte {
	row = append(row, byte(clock/time.Hour), byte(clock/time.Minute%60), byte(clock/time.Second%60))
	if micros := (clock % time.Second).Microseconds(); micros != 0 {
		return appendInteger(row, uint64(micros), 4)
	}
	return row
}
