package repair

import (
	"regexp"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

// regexpFunctions count characters, follow the collation's case, and expand $1 in a replacement.
var regexpFunctions = []function{
	{names: "regexp_like", least: 2, most: 3, define: defineSearch(types.Boolean, 0, 2, func(s search, _ []value) any { return s.pattern.MatchString(s.text) })},
	{names: "regexp_instr", least: 2, most: 6, define: defineSearch(types.Int64, 2, 5, func(s search, a []value) any {
		match, side := s.match(), 0
		if match == nil {
			return int64(0)
		}
		if len(a) > 4 && a[4].isTrue() {
			side = 1
		}
		return int64(utf8.RuneCountInString(s.skipped+s.text[:match[side]]) + 1)
	})},
	{names: "regexp_substr", least: 2, most: 5, define: defineSearch(nil, 2, 4, func(s search, _ []value) any {
		if match := s.match(); match != nil {
			return s.text[match[0]:match[1]]
		}
		return nil
	})},
	{names: "regexp_replace", least: 3, most: 6, define: defineSearch(nil, 3, 5, replaceMatches)},
}

// search is a pattern, and the text from where it is looked for.
type search struct {
	pattern       *regexp.Regexp
	skipped, text string
	// occurrence counts from one, and is zero if not given.
	occurrence int
}

func (s search) match() []int {
	n := max(s.occurrence, 1)
	if matches := s.pattern.FindAllStringSubmatchIndex(s.text, n); len(matches) == n {
		return matches[n-1]
	}
	return nil
}

// defineSearch takes the positions of the optional arguments: the start, which the occurrence follows, and the flags.
func defineSearch(typ sql.Type, startAt, flagsAt int, f func(s search, a []value) any) definition {
	return func(ctx *sql.Context, args []operand) (body, error) {
		merged, err := mergeCollations(ctx, "regexp", args[:2])
		typ := typ
		if typ == nil {
			typ = scalar.StringType(maxStringBytes, merged.Collation)
		}
		var last atomic.Pointer[regexp.Regexp]
		return strict(typ, args, func(a []value) (_ any, err error) {
			flags := "c"
			if strings.HasSuffix(merged.Collation.Name(), "_ci") {
				flags = "i"
			}
			if len(a) > flagsAt {
				flags += a[flagsAt].text()
			}
			s := search{text: a[0].text()}
			if s.pattern, err = compileRegexp(&last, a[1].text(), flags); err != nil {
				return nil, err
			}
			if startAt > 0 && len(a) > startAt {
				start := a[startAt].count()
				if start < 1 || start > max(utf8.RuneCountInString(s.text), 1) {
					return nil, sqlerr.New(sqlerr.RegexpIndex, "Index out of bounds in regular expression search.")
				}
				at := alphabet{}.offset(s.text, start-1)
				if s.skipped, s.text = s.text[:at], s.text[at:]; len(a) > startAt+1 {
					s.occurrence = a[startAt+1].count()
				}
			}
			return f(s, a), nil
		}).claiming(merged), err
	}
}

// unicodeClasses widens the classes that Go keeps to ASCII.
var unicodeClasses = strings.NewReplacer(`\\`, `\\`, "[:alpha:]", `\pL`, "[:alnum:]", `\pL\p{Nd}`, "[:upper:]", `\p{Lu}`, "[:lower:]", `\p{Ll}`)

func compileRegexp(last *atomic.Pointer[regexp.Regexp], pattern, flags string) (*regexp.Regexp, error) {
	if pattern == "" || strings.Trim(flags, "cimnu") != "" {
		return nil, sqlerr.New(sqlerr.InvalidRegexp, "Illegal argument to a regular expression.")
	}
	pattern = unicodeClasses.Replace(pattern)
	if strings.Contains(flags, "m") {
		pattern = "(?m)" + pattern
	}
	if strings.Contains(flags, "n") {
		pattern = "(?s)" + pattern
	}
	if strings.LastIndexByte(flags, 'i') > strings.LastIndexByte(flags, 'c') {
		pattern = "(?i)" + pattern
	}
	if compiled := last.Load(); compiled != nil && compiled.String() == pattern {
		return compiled, nil
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidRegexp, "Illegal argument to a regular expression: %v", err)
	}
	last.Store(compiled)
	return compiled, nil
}

// replacementParts matches an escaped character or a group's number.
var replacementParts = regexp.MustCompile(`(?s)\\.|\$\d`)

func replaceMatches(s search, a []value) any {
	template := replacementParts.ReplaceAllStringFunc(a[2].text(), func(part string) string {
		if part[0] == '$' {
			return "${" + part[1:] + "}"
		}
		return strings.ReplaceAll(part[1:], "$", "$$")
	})
	result, at := []byte(s.skipped), 0
	for i, match := range s.pattern.FindAllStringSubmatchIndex(s.text, -1) {
		if s.occurrence < 1 || s.occurrence == i+1 {
			result, at = s.pattern.ExpandString(append(result, s.text[at:match[0]]...), template, s.text, match), match[1]
		}
		if isTooLong(a[0].ctx, len(result)) {
			return nil
		}
	}
	return string(result) + s.text[at:]
}
