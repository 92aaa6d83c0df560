package grammar

import (
	"fmt"
	"strconv"
	"strings"
)

// parser walks the tokens of one statement, filling in a Statement and noting edits for vitess.
// After the first error it stands at the end, so that its callers need not check each step.
type parser struct {
	text   string
	mode   Mode
	tokens []token
	at     int
	err    error
	out    *Statement
	// replacements holds the edits, by their first token.
	replacements map[int]replacement
	// bodyStart is where the body of a view, a trigger or a procedure starts in text, and closing is
	// what vitess is to find after it.
	bodyStart int
	closing   string
	// withinLimits is set once vitess can safely be given the text, whatever else is wrong with it.
	withinLimits bool
}

// replacement stands for the tokens before end.
type replacement struct {
	end  int
	text string
}

// replace edits the tokens from first up to the position.
func (p *parser) replace(first int, text string) {
	if p.replacements == nil {
		p.replacements = map[int]replacement{}
	}
	if p.at > first {
		p.replacements[first] = replacement{p.at, text}
	}
}

func (p *parser) token(offset int) token {
	if i := p.at + offset; i >= 0 && i < len(p.tokens) {
		return p.tokens[i]
	}
	return token{endToken, int32(len(p.text)), int32(len(p.text))}
}

func (p *parser) spelling(offset int) string {
	t := p.token(offset)
	return p.text[t.start:t.end]
}

func (p *parser) done() bool { return p.at >= len(p.tokens) }

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.at = len(p.tokens)
}

func (p *parser) failHere() { p.fail(syntaxError(p.text, int(p.token(0).start))) }

// is reports whether the token at an offset is one of these keywords or symbols.
func (p *parser) is(offset int, choices ...string) bool {
	spelling := p.spelling(offset)
	for _, choice := range choices {
		if len(spelling) == len(choice) && strings.EqualFold(spelling, choice) {
			return true
		}
	}
	return false
}

// accept steps over a sequence of keywords and symbols, if all are there.
func (p *parser) accept(sequence ...string) bool {
	for i, word := range sequence {
		if !p.is(i, word) {
			return false
		}
	}
	p.at += len(sequence)
	return true
}

// acceptAny steps over one of the choices and returns it, or returns nothing.
func (p *parser) acceptAny(choices ...string) string {
	for _, choice := range choices {
		if p.accept(choice) {
			return choice
		}
	}
	return ""
}

func (p *parser) expect(sequence ...string) {
	if !p.accept(sequence...) {
		p.failHere()
	}
}

func (p *parser) expectAny(choices ...string) string {
	choice := p.acceptAny(choices...)
	if choice == "" {
		p.failHere()
	}
	return choice
}

// skip steps over a token, or over a whole group in parentheses.
func (p *parser) skip() {
	for depth := 0; !p.done(); {
		if p.is(0, "(") {
			depth++
		} else if p.is(0, ")") {
			depth--
		}
		if p.at++; depth <= 0 {
			return
		}
	}
}

func (p *parser) isName(offset int) bool {
	kind := p.token(offset).kind
	return kind == wordToken || kind == quotedNameToken
}

func (p *parser) nameAt(offset int) string {
	if p.token(offset).kind == quotedNameToken {
		return string(appendUnquoted(nil, p.spelling(offset), false))
	}
	return p.spelling(offset)
}

func (p *parser) name() string {
	if !p.isName(0) {
		p.failHere()
		return ""
	}
	p.at++
	return p.nameAt(-1)
}

// names reads a list in parentheses, which may be empty.
func (p *parser) names() []string {
	var names []string
	p.expect("(")
	for more := !p.is(0, ")"); more; more = p.accept(",") {
		names = append(names, p.name())
	}
	p.expect(")")
	return names
}

func (p *parser) someNames() []string {
	if p.is(1, ")") {
		p.failHere()
	}
	return p.names()
}

func (p *parser) objectName() Name {
	name := Name{Name: p.name()}
	if p.accept(".") {
		name = Name{name.Name, p.name()}
	}
	return name
}

func (p *parser) objectNames() []Name {
	names := []Name{p.objectName()}
	for p.accept(",") {
		names = append(names, p.objectName())
	}
	return names
}

// anyValue reads a name, a string or a number, after an optional equals sign.
func (p *parser) anyValue() string {
	p.accept("=")
	if kind := p.token(0).kind; kind == stringToken || kind == integerToken {
		return p.value(kind)
	}
	return p.name()
}

// value reads an option's token, after an optional equals sign.
func (p *parser) value(kind tokenKind) string {
	p.accept("=")
	if p.token(0).kind != kind {
		p.failHere()
		return ""
	}
	p.at++
	if kind == stringToken {
		return string(appendUnquoted(nil, p.spelling(-1), true))
	}
	return p.spelling(-1)
}

func (p *parser) number(option string, least, greatest int) int {
	digits := p.value(integerToken)
	n, err := strconv.Atoi(digits)
	if err != nil || n < least || n > greatest {
		p.fail(wrongValue(option, digits, fmt.Sprintf("a number from %d to %d", least, greatest)))
	}
	return n
}
