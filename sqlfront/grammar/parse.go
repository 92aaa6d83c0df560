package grammar

import (
	"context"
	"errors"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/dolthub/vitess/go/vt/vterrors"
)

// Parse reads one statement, which may end with semicolons.
func Parse(text string, mode Mode) (*Statement, error) {
	p, err := newParser(text, mode)
	if err != nil {
		return nil, err
	}
	if p.whole() {
		if p.out.AST == nil {
			p.out.AST = ast.InjectedStatement{Statement: unplanned{}, Auth: ast.AuthInformation{AuthType: ast.AuthType_IGNORE}}
		}
		return p.out, nil
	}
	if keyword, found := p.findReturning(); found {
		return p.withReturning(keyword)
	}
	source := p.source()
	if p.out.AST, err = ast.ParseWithOptions(context.Background(), source.text+p.closing, mode.options()); err != nil {
		return nil, p.located(err, &source)
	}
	p.restore(&source)
	return p.out, nil
}

func (m Mode) options() ast.ParserOptions {
	return ast.ParserOptions{AnsiQuotes: m.ANSIQuotes, PipesAsConcat: m.PipesAsConcat}
}

// newParser reads everything that vitess does not.
func newParser(text string, mode Mode) (*parser, error) {
	if len(text) > MaxLength {
		return nil, errTooLong
	}
	text, err := resolve(text, mode)
	if err != nil {
		return nil, err
	}
	mode.NoBackslashEscapes = false
	p := &parser{text: strings.TrimLeft(text, " \t\r\n"), mode: mode, tokens: make([]token, 0, min(len(text)/4, 256))}
	l := newLexer(p.text, mode)
	for t := l.nextCode(); t.kind != endToken; t = l.nextCode() {
		if t.kind == badToken || p.text[t.start] == 0 {
			return nil, syntaxError(p.text, int(t.start))
		}
		p.tokens = append(p.tokens, t)
	}
	for p.at = len(p.tokens); p.is(-1, ";"); {
		p.at--
	}
	if p.tokens = p.tokens[:p.at]; p.at == 0 {
		return nil, ast.ErrEmpty
	}
	p.text = p.text[:p.token(-1).end]
	p.out = &Statement{Text: p.text}
	p.checkDepth()
	if p.withinLimits = p.err == nil; p.withinLimits {
		p.at = 0
		if p.out.AST = p.userStatement(); p.out.AST == nil {
			p.out.Schema = p.schemaStatement()
		}
	}
	if !p.whole() && p.err == nil {
		p.dialect()
	} else if !p.done() {
		p.unexpected()
	}
	return p, p.err
}

// whole reports whether the statement leaves nothing for vitess.
func (p *parser) whole() bool { return p.out.AST != nil || p.out.Schema != nil && p.bodyStart == 0 }

// located turns vitess's complaint into one that quotes the user's text.
func (p *parser) located(err error, s *source) error {
	if errors.Is(err, ast.ErrEmpty) {
		return syntaxError(p.text, 0)
	}
	at := len(p.text)
	if syntax, ok := vterrors.AsSyntaxError(err); ok {
		// vitess stands two bytes past the last byte of the token that it could not use.
		if i := p.tokenAfter(s.original(max(syntax.Position-2, 0))); i < len(p.tokens) {
			at = int(p.tokens[i].start)
			if p.at = i; p.is(-1, ":") && p.is(0, "=") {
				return unsupported("assigning to a variable within an expression")
			} else if p.is(0, "RETURNING") && p.token(-1).kind == stringToken {
				return unsupported("RETURNING here")
			}
		}
	}
	return syntaxError(p.text, at)
}

// tokenAfter returns the index of the first token that ends after a position.
func (p *parser) tokenAfter(position int) int {
	i, _ := slices.BinarySearchFunc(p.tokens, position+1, func(t token, end int) int { return int(t.end) - end })
	return i
}

// Split cuts the first statement from text that may hold several. The rest is empty when it holds
// no more. Faults are left for Parse to find.
func Split(text string, mode Mode) (first, rest string) {
	if len(text) > MaxLength || !strings.Contains(text, ";") {
		return text, ""
	}
	l := newLexer(text, mode)
	end, found := l.nextSemicolon()
	if found && startsRoutine(text, mode) {
		end, found = routineEnd(text, mode)
	}
	if !found {
		return text, ""
	}
	first, rest = text[:end], text[end+1:]
	l = newLexer(rest, mode)
	for t := l.nextCode(); t.kind != endToken; t = l.nextCode() {
		if l.spelling(t) != ";" {
			return first, rest
		}
	}
	return first, ""
}

func (l *lexer) nextSemicolon() (position int, found bool) {
	for t := l.nextCode(); t.kind != endToken; t = l.nextCode() {
		if t.kind == symbolToken && l.text[t.start] == ';' {
			return int(t.start), true
		}
	}
	return 0, false
}

// startsRoutine reports whether the first statement may have a body with semicolons of its own.
func startsRoutine(text string, mode Mode) bool {
	const longestOpening = 10 // CREATE OR REPLACE DEFINER = user @ host PROCEDURE
	p, l := parser{text: text}, newLexer(text, mode)
	for range longestOpening {
		p.tokens = append(p.tokens, l.nextCode())
	}
	if p.acceptAny("CREATE", "ALTER") == "" {
		return false
	}
	if p.accept("OR", "REPLACE"); p.accept("DEFINER", "=") {
		p.at++
		for p.is(0, "(", ")") || p.token(0).kind == variableToken || p.is(-1, "@") {
			p.at++
		}
	}
	return p.is(0, "PROCEDURE", "FUNCTION", "TRIGGER", "EVENT")
}

// routineEnd finds the semicolon after a routine's body. Only the grammar can tell where a body
// ends, so it is shown twice as many statements each time, until it finds the end among them.
func routineEnd(text string, mode Mode) (position int, found bool) {
	var semicolons []int
	l := newLexer(text, mode)
	for wanted, more := 1, true; more; wanted *= 2 {
		for more && len(semicolons) < wanted {
			if position, more = l.nextSemicolon(); more {
				semicolons = append(semicolons, position)
			}
		}
		window := text[:l.at]
		if l.inVersion {
			window += "*/"
		}
		if n, ok := semicolonsInFirst(window, mode); ok && n < len(semicolons) {
			return semicolons[n], true
		} else if ok {
			break
		}
	}
	return 0, false
}

// semicolonsInFirst counts those inside the first statement, if it parses.
func semicolonsInFirst(text string, mode Mode) (n int, ok bool) {
	p, _ := newParser(text, mode)
	if p == nil || !p.withinLimits {
		return 0, false
	}
	if _, ok := p.out.Schema.(*Trigger); ok && p.bodyStart > 0 { // vitess lets only a procedure have any body
		p.replacements[0] = replacement{p.replacements[0].end, "CREATE PROCEDURE p()"}
	}
	source := p.source()
	_, end, err := ast.ParseOneWithOptions(context.Background(), source.text, mode.options())
	if err != nil {
		return 0, false
	}
	l := newLexer(strings.TrimSuffix(source.text[:min(end, len(source.text))], ";"), p.mode)
	for _, more := l.nextSemicolon(); more; _, more = l.nextSemicolon() {
		n++
	}
	return n, true
}
