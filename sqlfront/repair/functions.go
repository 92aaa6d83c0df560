package repair

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	stock "github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

// many is the greatest number of arguments of a function that takes any.
const many = math.MaxInt

// function is a built-in function. Its names are separated by spaces.
type function struct {
	names       string
	least, most int
	// Either define or build is set.
	define definition
	build  builder
}

// Function returns the built-in function of that name, if it is one that is repaired here.
func Function(name string) (sql.Function, bool) {
	f, ok := functions()[strings.ToLower(name)]
	return f, ok
}

var functions = sync.OnceValue(func() map[string]sql.Function {
	byName := map[string]sql.Function{}
	for _, f := range slices.Concat(adaptedFunctions, aggregateFunctions(), windowFunctions(), choiceFunctions, numberFunctions, textFunctions,
		regexpFunctions, clockFunctions, calendarFunctions, formatFunctions, jsonFunctions, combiningFunctions, fileFunctions, missingFunctions()) {
		for name := range strings.FieldsSeq(f.names) {
			build := f.build
			if build == nil {
				build = calling(name, f.define)
			}
			byName[name] = sql.FunctionN{Name: name, Fn: func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
				if len(args) < f.least || len(args) > f.most {
					return nil, sql.ErrInvalidArgumentNumber.New(name, f.least, len(args))
				}
				return build(ctx, args...)
			}}
		}
	}
	return byName
})

var stockFunctions = sync.OnceValue(stock.NewRegistry)

// conversion turns an argument into a literal that a function of the library reads rightly.
type conversion func(v value) (sql.Expression, error)

func asIs(v value) (sql.Expression, error) { return expression.NewLiteral(v.v, v.typ), nil }

func asText(v value) (sql.Expression, error) {
	if scalar.ClassOf(v.typ) == scalar.Bytes {
		return expression.NewLiteral([]byte(v.text()), types.LongBlob), nil
	}
	return expression.NewLiteral(v.text(), types.LongText), nil
}

// asDigits gives text, but for a literal in hexadecimal or a BIT, which count as numbers.
func asDigits(v value) (sql.Expression, error) {
	if types.IsBit(v.typ) || scalar.IsHex(v.typ) {
		v.v, v.typ = bitsOf(v), nil
	}
	return expression.NewLiteral(v.text(), types.LongText), nil
}

func asDouble(v value) (sql.Expression, error) {
	return expression.NewLiteral(v.double(), types.Float64), nil
}

// adapted returns a function of the library with its arguments converted, the last conversion serving
// for the rest. Its result has type typ, or, if that is nil, is text in the connection's collation.
func adapted(name string, typ sql.Type, conversions ...conversion) function {
	return function{names: name, least: 1, most: many, define: func(ctx *sql.Context, args []operand) (body, error) {
		f := stockFunctions()[name]
		expressions := make([]sql.Expression, len(args))
		for i, arg := range args {
			expressions[i] = arg.Expression
		}
		if _, err := f.NewInstance(ctx, expressions); err != nil {
			return body{}, err
		}
		typ := typ
		if typ == nil {
			typ = types.CreateLongText(connectionCollation(ctx))
		}
		return lenient(typ, args, func(a []value) (_ any, err error) {
			literals := make([]sql.Expression, len(a))
			for i, v := range a {
				if v.v == nil {
					literals[i] = expression.NewLiteral(nil, types.Null)
				} else if literals[i], err = conversions[min(i, len(conversions)-1)](v); err != nil {
					return nil, err
				}
			}
			ctx := a[0].ctx
			e, err := f.NewInstance(ctx, literals)
			if err != nil {
				return nil, err
			}
			v, err := e.Eval(ctx, nil)
			if f, ok := v.(float64); v == nil || err != nil || ok && math.IsNaN(f) {
				return nil, err
			} else if ok && math.IsInf(f, 0) {
				return nil, overflow("DOUBLE", e.String())
			}
			return convert(value{ctx, v, e.Type(ctx)}, typ), nil
		}), nil
	}}
}

func adaptAll(names string, typ sql.Type, conversions ...conversion) []function {
	var all []function
	for name := range strings.FieldsSeq(names) {
		all = append(all, adapted(name, typ, conversions...))
	}
	return all
}

// adaptedFunctions compute rightly, but misread some arguments or return the binary collation.
var adaptedFunctions = slices.Concat(
	adaptAll("md5 sha sha1 soundex quote to_base64", nil, asText),
	adaptAll("sha2", nil, asText, asIs),
	adaptAll("bin oct conv", nil, asDigits),
	adaptAll("unhex from_base64", types.LongBlob, asText),
	adaptAll("export_set make_set inet_ntoa inet6_ntoa bin_to_uuid get_format", nil, asIs),
	adaptAll("crc32 ascii ord bit_length", types.Int64, asText),
	adaptAll("acos asin atan atan2 cos cot degrees ln log log10 log2 pow power radians sin sqrt tan", types.Float64, asDouble),
)

// missingFunctions are MySQL's own, so a call is refused as unsupported rather than as a misspelling.
func missingFunctions() (all []function) {
	for name := range strings.FieldsSeq(`aes_decrypt aes_encrypt benchmark period_add period_diff weight_string
		json_schema_valid json_schema_validation_report json_storage_free json_storage_size`) {
		all = append(all, function{names: name, most: many, build: func(*sql.Context, ...sql.Expression) (sql.Expression, error) {
			return nil, sqlerr.Unsupported(strings.ToUpper(name))
		}})
	}
	return all
}

func connectionCollation(ctx *sql.Context) sql.CollationID { return ctx.GetCollation() }
