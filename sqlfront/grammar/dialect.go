package grammar

import (
	"strconv"
	"strings"

	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// dialect reads the phrases of MySQL's that vitess refuses or forgets, wherever they stand.
func (p *parser) dialect() {
	const erTooManyParams = 1390
	for p.at = 0; !p.done(); {
		start := p.at
		if edit, ok := p.replacements[start]; ok {
			p.at = edit.end
			continue
		}
		if p.is(0, "?") {
			if p.out.Params++; p.out.Params > MaxParams {
				p.fail(mysql.NewSQLError(erTooManyParams, mysql.SSUnknownSQLState, "Prepared statement contains too many placeholders"))
			}
		} else if p.token(0).kind == wordToken && !p.is(-1, ".") {
			p.phrase()
		} else if p.is(0, "{", "}") {
			p.escape()
		} else if start == 0 && p.is(0, "(") {
			p.unwrap()
		}
		p.at = max(p.at, start+1)
	}
}

func (p *parser) phrase() {
	start := p.at
	switch {
	case p.is(0, "FOR") && p.is(1, "UPDATE", "SHARE"), p.is(0, "LOCK") && p.is(1, "IN"):
		p.lock()
	case p.is(0, "USE", "IGNORE", "FORCE") && p.is(1, "INDEX", "KEY") && p.is(2, "(", "FOR"):
		p.indexHints()
	case p.startsNestedSchemaStatement():
		p.nestSchemaStatement()
	case p.is(0, "DELETE") && p.is(1, "FROM"):
		p.deleteAlias()
	case p.is(0, "DELETE") && p.is(1, "IGNORE"):
		p.fail(unsupported("DELETE IGNORE"))
	case p.is(0, "PARTITION") && !p.is(1, "BY"):
		p.fail(unsupported("naming a partition"))
	case p.is(-1, "INSERT", "REPLACE", "UPDATE", "DELETE") && p.acceptAny("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED") != "",
		p.is(-1, "DELETE", "LOW_PRIORITY") && p.is(1, "FROM", "IGNORE") && p.accept("QUICK"):
		p.replace(start, "")
	case p.accept("WITH", "CONSISTENT", "SNAPSHOT"):
		if p.out.Snapshot = true; !p.accept(",") && p.is(-4, ",") {
			start--
		}
		p.replace(start, "")
	case start == 0 && p.acceptAny("COMMIT", "ROLLBACK") != "":
		p.accept("WORK")
		p.out.Chain = !p.accept("AND", "NO", "CHAIN") && p.accept("AND", "CHAIN")
		p.out.Release = p.accept("RELEASE")
	case p.is(-3, "SET", ",") && p.is(-2, "NAMES") && p.is(0, "COLLATE") && strings.EqualFold(p.spelling(-start), "SET"):
		p.at++
		p.replace(start, ", collation_connection =")
	case p.is(0, "DATE", "TIME", "TIMESTAMP") && p.token(1).kind == stringToken:
		p.at += 2
		p.replace(start, temporalLiteral(p.spelling(-2), p.spelling(-1)))
	case p.is(0, "BINARY") && p.is(-1, "=") && (p.is(1, ",") || p.token(1).kind == endToken): // the character set, in SET
		p.at++
		p.replace(start, "'binary'")
	case p.accept("SOUNDS", "LIKE"):
		p.fail(unsupported(strings.ToUpper(p.spelling(-2) + " " + p.spelling(-1))))
	case start == 0 && p.is(0, "USE") && p.isName(1): // vitess takes many names for keywords here
		p.at += 2
		p.replace(start, "USE "+QuoteName(p.nameAt(-1)))
	case start == 0 && p.accept("DO"):
		p.out.NoResult = true
		p.replace(start, "SELECT")
	case p.is(0, "ANY", "SOME", "ALL") && p.is(1, "(") && p.is(2, "SELECT", "WITH"):
		p.quantifier()
	default:
		p.expressionPhrase()
	}
}

// temporalLiteral spells DATE, TIME or TIMESTAMP before a string, whose type vitess would drop.
func temporalLiteral(kind, quoted string) string {
	if strings.EqualFold(kind, "DATE") {
		return "CAST(" + quoted + " AS DATE)"
	}
	return kind + "(" + quoted + ")"
}

// escape respells one of ODBC's escapes, such as {fn f(x)} or {d '2024-01-02'}.
func (p *parser) escape() {
	start := p.at
	kind := map[string]string{"d": "DATE", "t": "TIME", "ts": "TIMESTAMP"}[strings.ToLower(p.spelling(1))]
	switch {
	case p.accept("}"):
		p.replace(start, ")")
	case kind != "" && p.token(2).kind == stringToken && p.is(3, "}"):
		p.at += 4
		p.replace(start, temporalLiteral(kind, p.spelling(-2)))
	case p.isName(1):
		p.at += 2
		p.replace(start, "(")
	}
}

// unwrap drops the parentheses around a whole query, which vitess does not allow.
func (p *parser) unwrap() {
	if p.skip(); p.done() && p.is(-1, ")") {
		p.replace(p.at-1, "")
		p.at = 1
		p.replace(0, "")
	}
	p.at = 1
}

// lock gives a locking clause its number, as the name of a table, for restore to find.
func (p *parser) lock() {
	start := p.at
	var lock Lock
	if p.is(0, "LOCK") {
		p.expect("LOCK", "IN", "SHARE", "MODE")
	} else {
		lock.Exclusive = p.is(1, "UPDATE")
		if p.at += 2; p.accept("OF") {
			for _, table := range p.objectNames() {
				lock.Tables = append(lock.Tables, ast.TableName{DbQualifier: ast.NewTableIdent(table.Database), Name: ast.NewTableIdent(table.Name)})
			}
		}
		lock.NoWait = p.accept("NOWAIT")
		lock.SkipLocked = !lock.NoWait && p.accept("SKIP", "LOCKED")
	}
	p.replace(start, "FOR UPDATE OF `"+strconv.Itoa(len(p.out.Locks))+"`")
	p.out.Locks = append(p.out.Locks, lock)
}

func (p *parser) indexHints() {
	start, table := p.at, p.nameAt(-1)
	for p.is(0, "USE", "IGNORE", "FORCE") && p.is(1, "INDEX", "KEY") {
		hint := IndexHint{Table: table, Action: strings.ToUpper(p.spelling(0))}
		p.at += 2
		if p.accept("FOR") {
			if hint.Purpose = p.acceptAny("JOIN", "ORDER", "GROUP"); hint.Purpose != "JOIN" {
				p.expect("BY")
				hint.Purpose += " BY"
			}
		}
		hint.Indexes = p.names()
		p.out.Hints = append(p.out.Hints, hint)
	}
	p.replace(start, "")
}

// quantifier respells = ANY and <> ALL as IN and NOT IN, which they mean.
func (p *parser) quantifier() {
	all, start := p.is(0, "ALL"), p.at
	switch {
	case all && (p.is(-2, "<") && p.is(-1, ">") || p.is(-2, "!") && p.is(-1, "=")):
		p.at++
		p.replace(start-2, "NOT IN")
	case !all && p.is(-1, "=") && !p.is(-2, "<", ">", "!"):
		p.at++
		p.replace(start-1, "IN")
	case p.is(-1, "<", ">", "=") && all:
		p.quantified(All)
	case p.is(-1, "<", ">", "="):
		p.quantified(Any)
	}
}
