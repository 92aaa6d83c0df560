package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// MaxJSONDepth is how deeply a JSON document may nest, as in MySQL.
const MaxJSONDepth = 100

// ErrJSONTooDeep refuses a document past MaxJSONDepth.
var ErrJSONTooDeep = errors.New("the JSON document exceeds the maximum depth")

// exactIntegers bounds the integers that a float64 tells apart.
const exactIntegers = 1 << 53

// ParseJSON reads a document without losing digits. go-mysql-server takes a whole float64 for an
// integer, so larger integers become int64 or uint64, and a whole double such as 1.0 a decimal.
func ParseJSON(text []byte) (types.JSONDocument, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var v any
	if err := decoder.Decode(&v); err != nil {
		return types.JSONDocument{}, sql.ErrInvalidJson.New(err.Error())
	}
	if len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return types.JSONDocument{}, sql.ErrInvalidJson.New("the document is followed by other values")
	}
	v, err := withExactNumbers(v)
	return types.JSONDocument{Val: v}, err
}

func withExactNumbers(v any) (_ any, err error) {
	switch v := v.(type) {
	case json.Number:
		return jsonNumber(string(v))
	case types.JsonArray:
		for i := range v {
			if v[i], err = withExactNumbers(v[i]); err != nil {
				return nil, err
			}
		}
	case types.JsonObject:
		for key := range v {
			if v[key], err = withExactNumbers(v[key]); err != nil {
				return nil, err
			}
		}
	}
	return v, nil
}

func jsonNumber(text string) (any, error) {
	if !strings.ContainsAny(text, ".eE") {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			if n > -exactIntegers && n < exactIntegers {
				return float64(n), nil
			}
			return n, nil
		}
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return n, nil
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, sql.ErrInvalidJson.New("number too big to be stored in a double")
	}
	if isJSONInteger(f) {
		return apd.New(int64(f)*10, -1), nil
	}
	return f, nil
}

func isJSONInteger(f float64) bool { return f == math.Trunc(f) && math.Abs(f) < exactIntegers }

// AppendJSONText prints a document as MySQL does, which is also its cell.
func AppendJSONText(ctx context.Context, dst []byte, document sql.JSONWrapper) ([]byte, error) {
	return appendJSON(ctx, dst, document, 0)
}

func appendJSON(ctx context.Context, dst []byte, v any, depth int) (_ []byte, err error) {
	if depth > MaxJSONDepth {
		return nil, ErrJSONTooDeep
	}
	switch v := v.(type) {
	case sql.JSONWrapper:
		inner, err := v.ToInterface(ctx)
		if err != nil {
			return nil, err
		}
		return appendJSON(ctx, dst, inner, depth)
	case types.JsonArray:
		dst = append(dst, '[')
		for i, element := range v {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			if dst, err = appendJSON(ctx, dst, element, depth+1); err != nil {
				return nil, err
			}
		}
		return append(dst, ']'), nil
	case types.JsonObject:
		dst = append(dst, '{')
		shortestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
		for i, key := range slices.SortedFunc(maps.Keys(v), shortestFirst) {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			if dst, err = appendJSON(ctx, append(AppendJSONString(dst, key), ": "...), v[key], depth+1); err != nil {
				return nil, err
			}
		}
		return append(dst, '}'), nil
	case string:
		return AppendJSONString(dst, v), nil
	case float64:
		if isJSONInteger(v) {
			return strconv.AppendInt(dst, int64(v), 10), nil
		}
		return AppendDoubleText(dst, v), nil
	default:
		text, err := types.JSONDocument{Val: v}.JSONString()
		return append(dst, text...), err
	}
}

// AppendJSONString quotes text as MySQL does in JSON.
func AppendJSONString(dst []byte, s string) []byte {
	const escaped, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	dst = append(dst, '"')
	for _, b := range []byte(s) {
		if b >= ' ' && b != '"' && b != '\\' {
			dst = append(dst, b)
		} else if i := strings.IndexByte(escaped, b); i >= 0 {
			dst = append(dst, '\\', letters[i])
		} else {
			dst = fmt.Appendf(dst, `\u%04x`, b)
		}
	}
	return append(dst, '"')
}
