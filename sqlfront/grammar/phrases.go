package grammar

import "strings"

// The functions that stand in a tree for phrases that vitess lacks. Package repair gives them their meaning.
const (
	// Any and All take the subquery on the right of a comparison.
	Any = "any subquery"
	All = "all subquery"
	// Rollup ends a GROUP BY.
	Rollup = "with rollup"
	// MemberOf takes its right operand, and stands on the right of an =.
	MemberOf = "member of"
)

var compoundUnits = strings.Fields(`YEAR_MONTH DAY_HOUR DAY_MINUTE DAY_SECOND DAY_MICROSECOND HOUR_MINUTE HOUR_SECOND
	HOUR_MICROSECOND MINUTE_SECOND MINUTE_MICROSECOND SECOND_MICROSECOND`)

// expressionPhrase respells a part of an expression that vitess refuses.
func (p *parser) expressionPhrase() {
	start := p.at
	switch word := p.spelling(0); {
	case p.is(0, compoundUnits...) && !p.is(-2, "EXTRACT"):
		p.at++
		p.replace(start, QuoteName(word))
	case p.is(0, "SUBSTRING", "SUBSTR") && p.is(1, "("):
		p.commasFor("FROM", "FOR")
	case p.is(0, "JSON_VALUE") && p.is(1, "("):
		p.eachArgumentToken(func() {
			if p.is(0, "RETURNING", "ON") {
				p.fail(unsupported("RETURNING, ON EMPTY and ON ERROR in JSON_VALUE"))
			}
		})
	case p.is(0, "UNKNOWN") && (p.is(-1, "IS") || p.is(-2, "IS") && p.is(-1, "NOT")):
		p.at++
		p.replace(start, "NULL")
	case p.accept("WITH", "ROLLUP"):
		p.replace(start, ", "+QuoteName(Rollup)+"()")
	case p.is(0, "GROUPING") && p.is(1, "("):
		p.at++
		p.replace(start, QuoteName(word))
	case p.is(2, "(") && p.accept("MEMBER", "OF"):
		p.replace(start, "= "+QuoteName(MemberOf))
	}
}

// eachArgumentToken stands at each token between the parentheses after a function's name, but not in
// inner ones, and then goes back.
func (p *parser) eachArgumentToken(visit func()) {
	start := p.at
	for p.at += 2; !p.done() && !p.is(0, ")"); p.skip() {
		visit()
	}
	if p.err == nil {
		p.at = start
	}
}

func (p *parser) commasFor(words ...string) {
	p.eachArgumentToken(func() {
		if p.is(0, words...) {
			p.at++
			p.replace(p.at-1, ",")
			p.at--
		}
	})
}

// quantified makes a call of ANY or ALL and its subquery.
func (p *parser) quantified(function string) {
	start := p.at
	p.at++
	p.replace(start, QuoteName(function)+"(")
	p.skip()
	p.replace(p.at-1, "))")
	p.at = start + 1
}
