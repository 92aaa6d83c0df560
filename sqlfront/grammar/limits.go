package grammar

import "github.com/dolthub/vitess/go/mysql"

// The limits of a statement.
const (
	// MaxLength is in bytes.
	MaxLength = 64 << 20
	// MaxDepth bounds the operators, parentheses and blocks that stand over any one operand. Every
	// walk of a tree recurses, and a stack that overflows cannot be recovered.
	MaxDepth = 10_000
	// MaxTables bounds the tables of one FROM clause, as in MySQL.
	MaxTables = 61
	// MaxParams is what the protocol can count.
	MaxParams = 1<<16 - 1
	// DefaultSlots and MaxSlots count the PARTITIONS of a table or an index.
	DefaultSlots = 16
	MaxSlots     = 1024
)

var errTooLong = mysql.NewSQLError(mysql.ERNetPacketTooLarge, mysql.SSNetError, "The statement is longer than %d bytes", MaxLength)

// level measures the text inside one pair of parentheses.
type level struct {
	// operators counts those of the current list item, and blocks what nests across items.
	operators, blocks int
	// inner is the depth of the current item's deepest group, and deepest that of any item.
	inner, deepest int
	// tables counts those of an open FROM clause.
	tables int
}

func (l *level) depth() int { return l.blocks + max(l.deepest, l.operators+l.inner) }

// checkDepth bounds the depth of the tree from above, before anything recursive sees the text.
func (p *parser) checkDepth() {
	const erStackOverrun, erTooManyTables = 1436, 1116
	levels := make([]level, 1, 8)
	for p.at = 0; !p.done(); p.at++ {
		top := &levels[len(levels)-1]
		switch kind := p.token(0).kind; {
		case kind == stringToken && p.token(-1).kind == stringToken:
			top.operators++
		case kind == wordToken:
			p.measureWord(top)
		case kind != symbolToken, p.is(0, ".", "?"):
		case p.is(0, "("):
			levels = append(levels, level{})
		case p.is(0, ")") && len(levels) > 1:
			depth := top.depth() + 1
			levels = levels[:len(levels)-1]
			top = &levels[len(levels)-1]
			top.inner = max(top.inner, depth)
		case p.is(0, ",", ";"):
			top.deepest, top.operators, top.inner = max(top.deepest, top.operators+top.inner), 0, 0
			if p.is(0, ";") {
				top.tables = 0
			} else if top.tables > 0 {
				top.tables++
			}
		default:
			top.operators++
		}
		if top.tables > MaxTables {
			p.fail(mysql.NewSQLError(erTooManyTables, mysql.SSUnknownSQLState, "Too many tables; a join can use only %d", MaxTables))
		} else if len(levels)+top.depth() > MaxDepth {
			p.fail(mysql.NewSQLError(erStackOverrun, mysql.SSUnknownSQLState, "The statement nests more than %d levels deep", MaxDepth))
		}
	}
}

func (p *parser) measureWord(l *level) {
	switch {
	case p.is(0, "AND", "OR", "XOR", "NOT", "IS", "IN", "LIKE", "REGEXP", "RLIKE", "BETWEEN", "DIV", "MOD",
		"COLLATE", "BINARY", "INTERVAL", "CASE", "FOR"), p.spelling(0)[0] == '_':
		l.operators++
	case p.is(0, "UNION", "INTERSECT", "EXCEPT", "BEGIN", "LOOP", "DO", "REPEAT", "THEN", "HANDLER", "PROCEDURE", "TRIGGER", "EVENT"):
		if !p.is(0, "THEN", "REPEAT") || p.isName(1) { // a statement may follow
			l.blocks++
		}
		l.tables = 0
	case p.is(0, "FROM") && !p.is(-1, "."), p.is(0, "UPDATE") && !p.is(-1, "KEY", "FOR", "ON") && !p.is(1, ",", "ON", "("):
		l.tables = 1
	case p.is(0, "JOIN", "STRAIGHT_JOIN"):
		l.tables++
	case p.is(0, "SELECT", "WHERE", "GROUP", "HAVING", "WINDOW", "ORDER", "LIMIT", "INTO", "SET", "UPDATE", "RETURNING"):
		l.tables = 0
	}
}
