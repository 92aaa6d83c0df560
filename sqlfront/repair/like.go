package repair

import (
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/catalog"
	"cellar/sqlfront/sqlerr"
)

// like is LIKE, which compares character by character under the collation and never pads.
type like struct{ *call }

func newLike(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	layout := "(? LIKE ?)"
	if len(args) > 2 {
		layout = "(? LIKE ? ESCAPE ?)"
	}
	e, err := newCall(ctx, layout, defineLike, args...)
	if err != nil {
		return nil, err
	}
	return like{e.(*call)}, nil
}

func (like) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return newLike(ctx, children...)
}

// LikeOperands lets an index serve a pattern's prefix. escape is nil if none was given.
func (l like) LikeOperands() (text, pattern, escape sql.Expression) {
	if len(l.args) > 2 {
		escape = l.args[2]
	}
	return l.args[0], l.args[1], escape
}

func defineLike(ctx *sql.Context, args []operand) (body, error) {
	merged, err := mergeCollations(ctx, "like", args[:2])
	if err != nil {
		return body{}, err
	}
	a := alphabetOf(merged.Collation)
	return strict(types.Boolean, args, func(v []value) (any, error) {
		escape := `\`
		if len(v) > 2 {
			if escape = v[2].text(); a.length(escape) > 1 {
				return nil, sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to ESCAPE")
			}
		}
		return a.matches(v[0].text(), v[1].text(), escape), nil
	}), nil
}

// alphabet splits strings into characters, or into bytes, and compares those.
type alphabet struct {
	bytes     bool
	collation *catalog.Collation
}

func alphabetOf(id sql.CollationID) alphabet {
	return alphabet{id == sql.Collation_binary, catalog.CollationOf(id)}
}

// first returns the first character of s, which is empty if s is.
func (a alphabet) first(s string) string {
	if _, size := utf8.DecodeRuneInString(s); !a.bytes {
		return s[:size]
	}
	return s[:min(len(s), 1)]
}

func (a alphabet) length(s string) int {
	if a.bytes {
		return len(s)
	}
	return utf8.RuneCountInString(s)
}

// offset returns where s continues after n characters.
func (a alphabet) offset(s string, n int) int {
	at := 0
	for ; n > 0 && at < len(s); n-- {
		at += len(a.first(s[at:]))
	}
	return at
}

func (a alphabet) same(x, y string) bool {
	return x == y || a.collation.Compare([]byte(x), []byte(y)) == 0
}

// matches goes back only to the last %, so it takes at most the product of the two lengths.
func (a alphabet) matches(text, pattern, escape string) bool {
	var retryText, retryPattern string
	canRetry := false
	for text != "" {
		have, want := a.first(text), a.first(pattern)
		rest := pattern[len(want):]
		escaped := want == escape && rest != ""
		if escaped {
			want = a.first(rest)
			rest = rest[len(want):]
		}
		switch {
		case want == "%" && !escaped:
			pattern, retryText, retryPattern, canRetry = rest, text, rest, true
			if rest == "" {
				return true
			}
		case want == "_" && !escaped, want != "" && a.same(have, want):
			text, pattern = text[len(have):], rest
		case canRetry:
			retryText = retryText[len(a.first(retryText)):]
			text, pattern = retryText, retryPattern
		default:
			return false
		}
	}
	return strings.Trim(pattern, "%") == ""
}
