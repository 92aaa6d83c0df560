package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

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

// ParseJSON reads a document as a user wrote it: a number is an integer or a double.
func ParseJSON(text []byte) (types.JSONDocument, error) { return parseJSON(text, false) }

// parseJSON keeps the digits of a cell's numbers, since those that no double prints as were decimals.
func parseJSON(text []byte, cell bool) (types.JSONDocument, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var v any
	switch err := decoder.Decode(&v); {
	case errors.Is(err, io.EOF):
		return types.JSONDocument{}, errors.New("the document is empty")
	case err != nil:
		return types.JSONDocument{}, err
	case len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0:
		return types.JSONDocument{}, errors.New("the document is followed by other values")
	case !utf8.Valid(text):
		return types.JSONDocument{}, errors.New("the document is not UTF-8")
	}
	v, err := withExactNumbers(v, cell, 0)
	return types.JSONDocument{Val: v}, err
}

func withExactNumbers(v any, cell bool, depth int) (_ any, err error) {
	// The object of a dynamic family is one deeper than its cells.
	if depth > MaxJSONDepth && !cell {
		return nil, ErrJSONTooDeep
	}
	switch v := v.(type) {
	case json.Number:
		return jsonNumber(string(v), cell)
	case types.JsonArray:
		for i := range v {
			if v[i], err = withExactNumbers(v[i], cell, depth+1); err != nil {
				return nil, err
			}
		}
	case types.JsonObject:
		for key := range v {
			if v[key], err = withExactNumbers(v[key], cell, depth+1); err != nil {
				return nil, err
			}
		}
	}
	return v, nil
}

func jsonNumber(text string, cell bool) (any, error) {
	if !strings.ContainsAny(text, ".eE") {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return JSONInteger(n), nil
		}
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return n, nil
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, errors.New("a number is too big to be stored in a double")
	}
	if cell && !strings.ContainsAny(text, "eE") && text != string(AppendDoubleText(nil, f)) {
		d, _, err := apd.NewFromString(text)
		return d, err
	}
	return JSONDouble(f), nil
}

// IsJSONInteger reports whether a float64 in a document is an integer. go-mysql-server holds them so.
func IsJSONInteger(f float64) bool { return f == math.Trunc(f) && math.Abs(f) < exactIntegers }

// JSONInteger returns an integer as a document holds it.
func JSONInteger(n int64) any {
	if IsJSONInteger(float64(n)) {
		return float64(n)
	}
	return n
}

// JSONDouble returns a double as a document holds it. A whole one is a decimal, to print as 1.0.
func JSONDouble(f float64) any {
	if IsJSONInteger(f) {
		return apd.New(int64(f)*10, -1)
	}
	return f
}

// storedJSON is a cell's document. Most are only sent on, so it is parsed when first looked into.
type storedJSON struct {
	text  []byte
	parse sync.Once
	tree  types.JSONDocument
	err   error
}

func (s *storedJSON) ToInterface(context.Context) (any, error) {
	s.parse.Do(func() { s.tree, s.err = parseJSON(s.text, true) })
	return s.tree.Val, s.err
}

func (s *storedJSON) Clone(context.Context) sql.JSONWrapper { return &storedJSON{text: s.text} }

func (s *storedJSON) String() string { return string(s.text) }

// JSONKeys returns the keys of an object in MySQL's order: shortest first, and then by their bytes.
func JSONKeys(object types.JsonObject) []string {
	return slices.SortedFunc(maps.Keys(object), func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
}

// AppendJSONText prints a document as MySQL does, which is also its cell.
func AppendJSONText(ctx context.Context, dst []byte, document sql.JSONWrapper) ([]byte, error) {
	if stored, ok := document.(*storedJSON); ok {
		return append(dst, stored.text...), nil
	}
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
		for i, key := range JSONKeys(v) {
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
		if IsJSONInteger(v) {
			return strconv.AppendInt(dst, int64(v), 10), nil
		}
		return AppendDoubleText(dst, v), nil
	case *apd.Decimal:
		return v.Append(dst, 'f'), nil
	default:
		text, err := types.JSONDocument{Val: v}.JSONString()
		return append(dst, text...), err
	}
}

// AppendJSONString quotes text as MySQL does in a document.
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
