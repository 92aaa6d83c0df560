package repair

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

// convert returns v, which is not NULL, as a value of type to. A bad date or time gives NULL.
func convert(v value, to sql.Type) any {
	switch scalar.ClassOf(to) {
	case scalar.Signed:
		if to.Type() != sqltypes.Int64 {
			return v.v
		}
		return v.integer()
	case scalar.Unsigned:
		if to.Type() != sqltypes.Uint64 {
			return v.v
		}
		return bitsOf(v)
	case scalar.Exact:
		if !scalar.IsFixed(to.(sql.DecimalType)) {
			return v.decimal()
		}
		return scalar.Round(v.decimal(), scalar.ScaleOf(to), apd.RoundHalfUp)
	case scalar.Approximate:
		if to.Type() == sqltypes.Float32 {
			return float32(v.double())
		}
		return v.double()
	case scalar.String:
		return v.text()
	case scalar.Bytes:
		return scalar.AppendText(v.ctx, []byte{}, v.v, v.typ)
	case scalar.Date:
		if m, ok := v.moment(); ok {
			return m.Truncate(scalar.Day)
		}
		return nil
	case scalar.Datetime:
		if m, ok := v.moment(); ok {
			return validDate(v.ctx, m.Round(scalar.Unit(scalar.ScaleOf(to))))
		}
		return nil
	case scalar.Time:
		if span, ok := v.span(); ok {
			return timeOf(v.ctx, span.Round(scalar.Unit(scalar.ScaleOf(to))))
		}
		return nil
	case scalar.Document:
		if _, ok := v.v.(sql.JSONWrapper); !ok {
			return types.JSONDocument{Val: v.json()}
		}
	default:
	}
	return v.v
}

func converting(to sql.Type) definition {
	return returning(to, func(a []value) (any, error) { return convert(a[0], to), nil })
}

func castOperator(to *ast.ConvertType) builder {
	size := func(n *ast.SQLVal, absent int) int {
		if n == nil {
			return absent
		}
		parsed, _ := strconv.ParseInt(string(n.Val), 10, 32) // One that is too large comes back as the largest.
		return int(parsed)
	}
	var define definition
	switch name := strings.ToLower(to.Type); name {
	case "signed":
		define = returning(types.Int64, func(a []value) (any, error) {
			if class := scalar.ClassOf(a[0].typ); class == scalar.Exact || class == scalar.Approximate {
				return a[0].integer(), nil
			}
			return int64(bitsOf(a[0])), nil
		})
	case "unsigned":
		define = converting(types.Uint64)
	case "double", "real":
		define = converting(types.Float64)
	case "float":
		define = returning(types.Float32, func(a []value) (any, error) {
			if f := a[0].double(); math.Abs(f) <= math.MaxFloat32 {
				return float32(f), nil
			}
			return nil, overflow("DOUBLE", a[0].text())
		})
	case "decimal":
		define = defineDecimalCast(size(to.Length, 10), size(to.Scale, 0))
	case "date":
		define = converting(types.Date)
	case "datetime":
		define = withTimeScale(size(to.Length, 0), converting(scalar.DatetimeType(size(to.Length, 0))))
	case "time":
		define = withTimeScale(size(to.Length, 0), converting(scalar.TimeType(size(to.Length, 0))))
	case "year":
		define = returning(types.Year, castToYear)
	case "json":
		define = defineJSONCast
	case "binary":
		define = defineStringCast("binary", size(to.Length, -1))
	case "nchar":
		define = defineStringCast("utf8mb3", size(to.Length, -1))
	case "char":
		define = defineStringCast(to.Charset, size(to.Length, -1))
	default:
		return nil
	}
	return calling("cast(? as "+ast.String(to)+")", define)
}

func castToYear(a []value) (any, error) {
	year := a[0].count()
	if date, ok := a[0].v.(time.Time); ok {
		year = date.Year()
	} else if year > 0 && year < 100 || year == 0 && scalar.ClassOf(a[0].typ).IsString() {
		year = scalar.FullYear(year)
	}
	if year != 0 && (year < scalar.FirstYear || year > scalar.LastYear) {
		scalar.WarnTruncated(a[0].ctx, "YEAR", a[0].text())
		return nil, nil
	}
	return int16(year), nil
}

func tooPrecise(digits, most int) error {
	return sqlerr.New(sqlerr.TooBigPrecision, "Too-big precision %d specified for 'CAST'. Maximum is %d.", digits, most)
}

func withTimeScale(scale int, define definition) definition {
	if scale <= catalog.MaxTimeScale {
		return define
	}
	return func(*sql.Context, []operand) (body, error) { return body{}, tooPrecise(scale, catalog.MaxTimeScale) }
}

func defineDecimalCast(precision, scale int) definition {
	return func(_ *sql.Context, args []operand) (body, error) {
		switch {
		case precision < scale:
			return body{}, sqlerr.New(sqlerr.ScaleAbovePrecision, "For float(M,D), double(M,D) or decimal(M,D), M must be >= D (column '').")
		case precision > scalar.MaxPrecision:
			return body{}, tooPrecise(precision, scalar.MaxPrecision)
		case scale > scalar.MaxScale:
			return body{}, sqlerr.New(sqlerr.TooBigScale, "Too big scale %d specified for column ''. Maximum is %d.", scale, scalar.MaxScale)
		}
		return strict(scalar.DecimalType(precision-scale, scale), args, func(a []value) (any, error) {
			d, clamped := scalar.Clamp(scalar.Round(a[0].decimal(), scale, apd.RoundHalfUp), precision, scale)
			if clamped {
				warn(a[0].ctx, sqlerr.OutOfRange, "Out of range value for column '%s' at row 1", args[0])
			}
			return d, nil
		}), nil
	}
}

// defineStringCast casts to a character set, or to the connection's if none is named. length may be -1.
func defineStringCast(name string, length int) definition {
	return func(ctx *sql.Context, args []operand) (body, error) {
		collation := connectionCollation(ctx)
		if name != "" {
			characters, err := characterSet(name)
			if err != nil {
				return body{}, err
			}
			collation = characters.DefaultCollation()
		}
		longest := int64(length)
		if length < 0 {
			longest = scalar.TextLength(args[0].typ) * args[0].describe(ctx).Collation.CharacterSet().MaxLength()
		}
		b := strict(scalar.StringType(longest, collation), args, func(a []value) (any, error) {
			if collation == sql.Collation_binary {
				return castToBytes(a[0], length), nil
			}
			return castToText(a[0], collation.CharacterSet(), length), nil
		})
		b.implicit = true
		return b, nil
	}
}

// encoded returns the bytes of a value in its own character set.
func (v value) encoded() string {
	characters := scalar.Literal(v.typ).Collation.CharacterSet()
	if characters == sql.CharacterSet_utf8mb4 || characters == sql.CharacterSet_binary {
		return v.text()
	}
	return string(characters.Encoder().EncodeReplaceUnknown([]byte(v.text())))
}

func castToBytes(v value, length int) any {
	text := v.encoded()
	switch {
	case length < 0:
		return []byte(text)
	case isTooLong(v.ctx, length):
		return nil
	case length < len(text):
		scalar.WarnTruncated(v.ctx, "BINARY("+strconv.Itoa(length)+")", text)
	}
	padded := make([]byte, length)
	copy(padded, text)
	return padded
}

func castToText(v value, characters sql.CharacterSetID, length int) any {
	text := v.text()
	if scalar.ClassOf(v.typ) == scalar.Bytes {
		decoded, ok := characters.Encoder().Decode([]byte(text))
		if !ok || !utf8.Valid(decoded) {
			warn(v.ctx, sqlerr.InvalidCharacters, "Invalid %s character string: '%.32X'", characters.Name(), text)
			return nil
		}
		text = string(decoded)
	}
	text = strings.Map(func(r rune) rune {
		if !scalar.InCharacterSet(characters, r) {
			return '?'
		}
		return r
	}, text)
	if length >= 0 && utf8.RuneCountInString(text) > length {
		scalar.WarnTruncated(v.ctx, "CHAR("+strconv.Itoa(length)+")", text)
		text = string([]rune(text)[:length])
	}
	return text
}
