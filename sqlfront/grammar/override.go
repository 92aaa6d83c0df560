package grammar

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// Parser stands in for go-mysql-server's, which reads views, triggers, procedures, defaults and
// PREPARE. That interface carries only a tree, so DO and changes to tables are refused.
type Parser struct{}

var _ sql.Parser = Parser{}

// ModeOf picks out of a sql_mode what matters here.
func ModeOf(mode *sql.SqlMode) Mode {
	return Mode{
		ANSIQuotes:         mode.AnsiQuotes(),
		PipesAsConcat:      mode.PipesAsConcat(),
		NoBackslashEscapes: mode.ModeEnabled("NO_BACKSLASH_ESCAPES"),
	}
}

// ParseSimple implements sql.Parser.
func (Parser) ParseSimple(query string) (ast.Statement, error) {
	tree, _, _, err := parseTree(query, false, Mode{})
	return tree, err
}

// Parse implements sql.Parser.
func (Parser) Parse(ctx *sql.Context, query string, multi bool) (tree ast.Statement, parsed, rest string, err error) {
	return parseTree(query, multi, ModeOf(sql.LoadSqlMode(ctx)))
}

// ParseWithOptions implements sql.Parser.
func (Parser) ParseWithOptions(_ context.Context, query string, _ rune, multi bool, options ast.ParserOptions) (
	tree ast.Statement, parsed, rest string, err error,
) {
	return parseTree(query, multi, Mode{ANSIQuotes: options.AnsiQuotes, PipesAsConcat: options.PipesAsConcat})
}

// ParseOneWithOptions implements sql.Parser.
func (p Parser) ParseOneWithOptions(ctx context.Context, query string, options ast.ParserOptions) (ast.Statement, int, error) {
	tree, _, rest, err := p.ParseWithOptions(ctx, query, ';', true, options)
	return tree, len(query) - len(rest), err
}

func parseTree(query string, multi bool, mode Mode) (tree ast.Statement, parsed, rest string, err error) {
	if multi {
		query, rest = Split(query, mode)
	}
	s, err := Parse(query, mode)
	if err != nil {
		return nil, query, rest, err
	}
	if s.NoResult {
		return nil, query, rest, unsupported("this statement in PREPARE or a stored program")
	}
	return s.AST, s.Text, rest, nil
}
