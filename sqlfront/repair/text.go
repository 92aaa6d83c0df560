package repair

import (
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

// maxStringBytes is the longest string that a function makes: MySQL's max_allowed_packet.
const maxStringBytes = 64 << 20

func isTooLong(ctx *sql.Context, bytes int) bool {
	if bytes > maxStringBytes {
		warn(ctx, sqlerr.PacketOverflow, "Result of a string function was larger than max_allowed_packet (%d) - truncated", maxStringBytes)
	}
	return bytes > maxStringBytes
}

// textFunctions count characters, keep their arguments' collation, and print numbers and times as MySQL does.
var textFunctions = []function{
	{names: "concat", least: 1, most: many, define: defineConcat},
	{names: "concat_ws", least: 2, most: many, define: defineConcatWithSeparator},
	{names: "lower lcase", least: 1, most: 1, define: onFirst(changeCase(strings.ToLower))},
	{names: "upper ucase", least: 1, most: 1, define: onFirst(changeCase(strings.ToUpper))},
	{names: "ltrim", least: 1, most: 1, define: onFirst(func(_ alphabet, a []value) any { return strings.TrimLeft(a[0].text(), " ") })},
	{names: "rtrim", least: 1, most: 1, define: onFirst(func(_ alphabet, a []value) any { return strings.TrimRight(a[0].text(), " ") })},
	{names: "left", least: 2, most: 2, define: onFirst(func(l alphabet, a []value) any { return l.slice(a[0].text(), 0, a[1].count()) })},
	{names: "right", least: 2, most: 2, define: onFirst(func(l alphabet, a []value) any {
		return l.slice(a[0].text(), l.length(a[0].text())-a[1].count(), math.MaxInt32)
	})},
	{names: "substring substr mid", least: 2, most: 3, define: onFirst(substring)},
	{names: "substring_index", least: 3, most: 3, define: onFirst(substringIndex)},
	{names: "reverse", least: 1, most: 1, define: onFirst(reverse)},
	{names: "replace", least: 3, most: 3, define: onText(nil, nil, replace)},
	{names: "insert", least: 4, most: 4, define: onText(nil, []int{0, 3}, insert)},
	{names: "repeat", least: 2, most: 2, define: onText(nil, []int{0}, func(_ alphabet, a []value) any { return repeat(a[0].text(), a[1]) })},
	{names: "space", least: 1, most: 1, define: onText(nil, []int{}, func(_ alphabet, a []value) any { return repeat(" ", a[0]) })},
	{names: "lpad", least: 3, most: 3, define: onText(nil, []int{0, 2}, pad(true))},
	{names: "rpad", least: 3, most: 3, define: onText(nil, []int{0, 2}, pad(false))},
	{names: "hex", least: 1, most: 1, define: onText(nil, []int{}, toHex)},
	{names: "format", least: 2, most: 2, define: onText(nil, []int{}, groupDigits)},
	{names: "elt", least: 2, most: many, define: defineElt},
	{names: "length octet_length", least: 1, most: 1, define: onText(types.Int64, nil, func(_ alphabet, a []value) any { return int64(len(a[0].encoded())) })},
	{names: "char_length character_length", least: 1, most: 1, define: onText(types.Int64, nil, func(l alphabet, a []value) any {
		return int64(l.length(a[0].text()))
	})},
	{names: "locate", least: 2, most: 3, define: onText(types.Int64, []int{0, 1}, locate)},
	{names: "instr", least: 2, most: 2, define: onText(types.Int64, nil, func(l alphabet, a []value) any { return locate(l, []value{a[1], a[0]}) })},
	{names: "strcmp", least: 2, most: 2, define: onText(types.Int64, nil, func(l alphabet, a []value) any {
		return int64(l.collation.Compare([]byte(a[0].text()), []byte(a[1].text())))
	})},
	{names: "find_in_set", least: 2, most: 2, define: onText(types.Int64, nil, findInSet)},
	{names: "field", least: 2, most: many, define: defineField},
	{names: "database schema", define: func(*sql.Context, []operand) (body, error) {
		return body{typ: scalar.StringType(64, sql.Collation_utf8mb3_general_ci), eval: func(ctx *sql.Context, _ sql.Row) (any, error) {
			if name := ctx.GetCurrentDatabase(); name != "" {
				return name, nil
			}
			return nil, nil
		}}, nil
	}},
	{names: "collation", least: 1, most: 1, define: describing(func(c sql.CollationID) string { return c.Name() })},
	{names: "charset", least: 1, most: 1, define: describing(func(c sql.CollationID) string { return c.CharacterSet().Name() })},
}

type textFunction func(l alphabet, a []value) any

// onText defines a strict function in the collation of the arguments at some positions, or of all if
// that is nil. It returns typ, or, if that is nil, a string in that collation.
func onText(typ sql.Type, positions []int, f textFunction) definition {
	return func(ctx *sql.Context, args []operand) (body, error) {
		texts := args
		if positions != nil {
			texts = nil
			for _, i := range positions {
				texts = append(texts, args[i])
			}
		}
		merged, err := mergeCollations(ctx, "a string function", texts)
		if typ != nil {
			l := alphabetOf(merged.Collation)
			return strict(typ, args, func(a []value) (any, error) { return f(l, a), nil }), err
		}
		return stringBody(strict, math.MaxInt32, merged, args, f), err
	}
}

// onFirst defines a strict function whose result is no longer than its first argument, and in its collation.
func onFirst(f textFunction) definition {
	return func(ctx *sql.Context, args []operand) (body, error) {
		merged, err := mergeCollations(ctx, "", args[:1])
		return stringBody(strict, scalar.TextLength(args[0].typ), merged, args, f), err
	}
}

func stringBody(wrap func(sql.Type, []operand, func([]value) (any, error)) body, length int64, o scalar.Operand, args []operand, f textFunction) body {
	l := alphabetOf(o.Collation)
	return wrap(scalar.StringType(length, o.Collation), args, func(a []value) (any, error) {
		result := f(l, a)
		if text, ok := result.(string); ok && l.bytes {
			return []byte(text), nil
		}
		return result, nil
	}).claiming(o)
}

// slice returns n characters from a position that counts from zero.
func (a alphabet) slice(s string, from, n int) string {
	s = s[a.offset(s, from):]
	return s[:a.offset(s, n)]
}

func join(a []value, separator string) any {
	var parts []string
	bytes := 0
	for _, v := range a {
		if v.v != nil {
			parts = append(parts, v.text())
			bytes += len(parts[len(parts)-1]) + len(separator)
		}
	}
	if isTooLong(a[0].ctx, bytes-len(separator)) {
		return nil
	}
	return strings.Join(parts, separator)
}

func defineConcat(ctx *sql.Context, args []operand) (body, error) {
	var length int64
	for _, arg := range args {
		length += scalar.TextLength(arg.typ)
	}
	merged, err := mergeCollations(ctx, "concat", args)
	if merged.Collation == sql.Collation_binary {
		length *= utf8.UTFMax
	}
	return stringBody(strict, length, merged, args, func(_ alphabet, a []value) any { return join(a, "") }), err
}

func defineConcatWithSeparator(ctx *sql.Context, args []operand) (body, error) {
	merged, err := mergeCollations(ctx, "concat_ws", args)
	return stringBody(lenient, math.MaxInt32, merged, args, func(_ alphabet, a []value) any {
		if a[0].v == nil {
			return nil
		}
		return join(a[1:], a[0].text())
	}), err
}

func defineElt(ctx *sql.Context, args []operand) (body, error) {
	merged, err := mergeCollations(ctx, "elt", args[1:])
	return stringBody(lenient, math.MaxInt32, merged, args, func(_ alphabet, a []value) any {
		if a[0].v != nil {
			if n := a[0].count(); n > 0 && n < len(a) && a[n].v != nil {
				return a[n].text()
			}
		}
		return nil
	}), err
}

func defineField(ctx *sql.Context, args []operand) (body, error) {
	comparators := make([]scalar.Comparator, len(args))
	for i, arg := range args {
		var err error
		if comparators[i], err = scalar.ComparatorOf(args[0].describe(ctx), arg.describe(ctx), "field"); err != nil {
			return body{}, err
		}
	}
	return lenient(types.Int64, args, func(a []value) (any, error) {
		for i := 1; i < len(a); i++ {
			if areEqual(comparators[i], a[0], a[i]) {
				return int64(i), nil
			}
		}
		return int64(0), nil
	}), nil
}

func describing(name func(sql.CollationID) string) definition {
	return func(ctx *sql.Context, args []operand) (body, error) {
		o := args[0].describe(ctx)
		if o.Claim == scalar.Numerical {
			o.Collation = sql.Collation_binary
		}
		return lenient(types.CreateLongText(sql.Collation_utf8mb3_general_ci), nil, func([]value) (any, error) { return name(o.Collation), nil }), nil
	}
}

func changeCase(change func(string) string) textFunction {
	return func(l alphabet, a []value) any {
		if l.bytes {
			return a[0].text()
		}
		return change(a[0].text())
	}
}

func substring(l alphabet, a []value) any {
	text, from, n := a[0].text(), a[1].count(), math.MaxInt32
	if len(a) > 2 {
		n = a[2].count()
	}
	if from < 0 {
		from += l.length(text) + 1
	}
	if from < 1 {
		return ""
	}
	return l.slice(text, from-1, n)
}

func substringIndex(_ alphabet, a []value) any {
	text, delimiter, n := a[0].text(), a[1].text(), a[2].count()
	if delimiter == "" {
		return ""
	}
	parts := strings.Split(text, delimiter)
	if n < 0 {
		return strings.Join(parts[max(len(parts)+n, 0):], delimiter)
	}
	return strings.Join(parts[:min(n, len(parts))], delimiter)
}

func reverse(l alphabet, a []value) any {
	text := a[0].text()
	reversed := make([]byte, len(text))
	for text != "" {
		first := l.first(text)
		text = text[len(first):]
		copy(reversed[len(text):], first)
	}
	return string(reversed)
}

func replace(_ alphabet, a []value) any {
	text, from, to := a[0].text(), a[1].text(), a[2].text()
	switch {
	case from == "":
		return text
	case isTooLong(a[0].ctx, len(text)+strings.Count(text, from)*(len(to)-len(from))):
		return nil
	}
	return strings.ReplaceAll(text, from, to)
}

func insert(l alphabet, a []value) any {
	text, at, n := a[0].text(), a[1].count()-1, a[2].count()
	if at < 0 || at >= l.length(text) {
		return text
	}
	if n < 0 {
		n = len(text)
	}
	return text[:l.offset(text, at)] + a[3].text() + text[l.offset(text, at+n):]
}

func repeat(text string, times value) any {
	n := max(times.count(), 0)
	if isTooLong(times.ctx, n*len(text)) {
		return nil
	}
	return strings.Repeat(text, n)
}

func pad(left bool) textFunction {
	return func(l alphabet, a []value) any {
		text, length, padding := a[0].text(), a[1].count(), a[2].text()
		missing := length - l.length(text)
		switch {
		case length < 0:
			return nil
		case missing <= 0:
			return l.slice(text, 0, length)
		case padding == "":
			return ""
		case isTooLong(a[0].ctx, len(text)+missing/l.length(padding)*len(padding)):
			return nil
		}
		padding = strings.Repeat(padding, missing/l.length(padding)) + l.slice(padding, 0, missing%l.length(padding))
		if left {
			return padding + text
		}
		return text + padding
	}
}

func trimOperator(side string) builder {
	return func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		return newCall(ctx, "trim_"+side, onFirst(func(_ alphabet, a []value) any {
			text, cut := a[0].text(), a[1].text()
			for found := cut != "" && side != ast.Trailing; found; {
				text, found = strings.CutPrefix(text, cut)
			}
			for found := cut != "" && side != ast.Leading; found; {
				text, found = strings.CutSuffix(text, cut)
			}
			return text
		}), args[1], args[0])
	}
}

func toHex(_ alphabet, a []value) any {
	if scalar.ClassOf(a[0].typ).IsNumber() {
		return strings.ToUpper(strconv.FormatUint(bitsOf(a[0]), 16))
	}
	text := a[0].encoded()
	if isTooLong(a[0].ctx, 2*len(text)) {
		return nil
	}
	return strings.ToUpper(hex.EncodeToString([]byte(text)))
}

func groupDigits(_ alphabet, a []value) any {
	text := scalar.Round(a[0].decimal(), min(max(a[1].count(), 0), scalar.MaxScale), apd.RoundHalfUp).Text('f')
	first := len(text) - len(strings.TrimPrefix(text, "-"))
	for at := strings.IndexByte(text+".", '.') - 3; at > first; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

func locate(l alphabet, a []value) any {
	wanted, text, position := a[0].text(), a[1].text(), 1
	if len(a) > 2 {
		position = a[2].count()
	}
	if position < 1 || position > l.length(text)+1 {
		return int64(0)
	}
	length := l.length(wanted)
	for text = text[l.offset(text, position-1):]; ; position++ {
		if l.startsWith(text, wanted, length) {
			return int64(position)
		}
		if text == "" {
			return int64(0)
		}
		text = text[len(l.first(text)):]
	}
}

func (a alphabet) startsWith(text, prefix string, length int) bool {
	for range length {
		have, want := a.first(text), a.first(prefix)
		if have == "" || !a.same(have, want) {
			return false
		}
		text, prefix = text[len(have):], prefix[len(want):]
	}
	return true
}

func findInSet(l alphabet, a []value) any {
	wanted, list := a[0].text(), a[1].text()
	if list == "" {
		return int64(0)
	}
	return int64(1 + slices.IndexFunc(strings.Split(list, ","), func(item string) bool { return l.same(item, wanted) }))
}
