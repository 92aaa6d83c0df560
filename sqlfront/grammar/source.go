package grammar

import (
	"sort"
	"strings"
)

// source is the text that vitess parses, with the way back to the user's.
type source struct {
	text string
	// marks holds, in order, where each edit ends in both texts.
	marks []mark
}

type mark struct{ edited, original int }

// original maps a position that is not inside an edit.
func (s *source) original(position int) int {
	i := sort.Search(len(s.marks), func(i int) bool { return s.marks[i].edited > position })
	if i == 0 {
		return position
	}
	return s.marks[i-1].original + position - s.marks[i-1].edited
}

// source applies the parser's edits, and respells each token that vitess would read otherwise than
// MySQL does. Only spaces are left between tokens, so the two cannot disagree about a comment.
func (p *parser) source() source {
	var (
		s      source
		edited strings.Builder
		copied int
	)
	edit := func(start, end int32, text string) {
		edited.WriteString(p.text[copied:start])
		edited.WriteString(text)
		copied = int(end)
		s.marks = append(s.marks, mark{edited.Len(), copied})
	}
	gapStart := int32(0)
	for p.at = 0; ; p.at++ {
		t := p.token(0)
		if gap := p.text[gapStart:t.start]; strings.Trim(gap, " \t\r\n") != "" && !p.isOptimizerHint(gap) {
			edit(gapStart, t.start, " ")
		}
		if p.done() {
			break
		}
		if r, ok := p.replacements[p.at]; ok {
			p.at = min(r.end, len(p.tokens)) - 1
			edit(t.start, p.token(0).end, " "+r.text+" ")
		} else if text, ok := p.respell(); ok {
			edit(t.start, t.end, text)
		}
		gapStart = p.token(0).end
	}
	if s.text = p.text; len(s.marks) > 0 {
		s.text = edited.String() + p.text[copied:]
	}
	return s
}

func (p *parser) isOptimizerHint(gap string) bool {
	gap = strings.Trim(gap, " \t\r\n")
	return p.is(-1, "SELECT") && strings.HasPrefix(gap, "/*+") && strings.Index(gap, "*/") == len(gap)-2
}

var quoter = strings.NewReplacer(`\`, `\\`, `'`, `''`)

func quote(value []byte) string { return "'" + quoter.Replace(string(value)) + "'" }

func (p *parser) respell() (text string, ok bool) {
	t, spelling := p.token(0), p.spelling(0)
	touches := p.token(1).start == t.end && p.token(1).kind != endToken
	switch t.kind {
	case wordToken:
		if touches && p.is(0, "N") && p.spelling(1)[0] == '\'' {
			return " ", true
		}
		if isDigit(spelling[0]) || p.isMistakenName() || strings.ContainsFunc(spelling, func(r rune) bool { return r == '$' || r >= 0x80 }) {
			return "`" + spelling + "`", true
		}
	case stringToken:
		if strings.Contains(spelling, `\%`) || strings.Contains(spelling, `\_`) {
			return quote(appendUnquoted(nil, spelling, true)), true
		}
	case radixToken:
		if spelling[1] == 'b' {
			return "b'" + spelling[2:] + "'", true
		}
	case symbolToken:
		// vitess has comments that start with -- and //, and parameters that start with a colon.
		if touches && (p.is(0, "-", "/") && p.is(1, spelling) || p.is(0, ":") && !p.is(1, "=")) {
			return spelling + " ", true
		}
	}
	return "", false
}

// resolve returns text without the marks of version comments, or what those of later versions hold,
// and with backslashes escaped if the mode takes them as they are.
func resolve(text string, mode Mode) (string, error) {
	if !strings.Contains(text, "/*!") && (!mode.NoBackslashEscapes || !strings.Contains(text, `\`)) {
		return text, nil
	}
	var resolved strings.Builder
	l, copied := newLexer(text, mode), int32(0)
	for t := l.next(); t.kind != endToken; t = l.next() {
		switch {
		case t.kind == badToken:
			return "", syntaxError(text, int(t.start))
		case t.kind == versionToken:
			resolved.WriteString(text[copied:t.start] + " ")
			copied = t.end
		case t.kind == stringToken && mode.NoBackslashEscapes:
			resolved.WriteString(text[copied:t.start] + strings.ReplaceAll(l.spelling(t), `\`, `\\`))
			copied = t.end
		}
	}
	return resolved.String() + text[copied:], nil
}
