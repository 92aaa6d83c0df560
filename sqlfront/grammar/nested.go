package grammar

import ast "github.com/dolthub/vitess/go/vt/sqlparser"

// nestedName marks the PREPARE that stands for a schema statement in a procedure's body, where vitess
// would refuse or drop some of its clauses.
const nestedName = "nested_schema_statement"

func (p *parser) startsNestedSchemaStatement() bool {
	_, inProcedure := p.out.Schema.(*Procedure)
	return inProcedure && !p.is(1, "(") && p.is(0, "CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE", "OPTIMIZE", "ANALYZE") &&
		p.is(-1, ";", ")", "BEGIN", "THEN", "ELSE", "DO", "LOOP", "REPEAT")
}

func (p *parser) nestSchemaStatement() {
	start := p.at
	for !p.done() && !p.is(0, ";") {
		p.at++
	}
	p.replace(start, "PREPARE "+nestedName+" FROM "+QuoteString(p.text[p.tokens[start].start:p.token(-1).end]))
}

// Nested returns one statement of a stored program's body.
func Nested(tree ast.Statement, mode Mode) (*Statement, error) {
	if prepare, ok := tree.(*ast.Prepare); ok && prepare.Name == nestedName {
		mode.NoBackslashEscapes = false // The text has been respelled already.
		return Parse(prepare.Expr, mode)
	}
	return &Statement{AST: tree}, nil
}
