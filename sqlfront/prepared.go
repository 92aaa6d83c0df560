package sqlfront

import (
	"bytes"
	"context"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/adapter"
	"cellar/sqlfront/cached"
	"cellar/sqlfront/ddl"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/results"
	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/wire"
)

// parameters holds the values of a statement's placeholders, by the names that its tree gives them.
type parameters map[string]sql.Expression

func (p parameters) add(value sql.Expression) { p["v"+strconv.Itoa(len(p)+1)] = value }

// prepared is a statement of the binary protocol or of SQL's PREPARE. It keeps text, not a tree:
// planning rewrites a tree, and depends on the parameters.
type prepared struct {
	connection *connection
	text       string
	mode       grammar.Mode
	// database is the one that was current, in which the statement's names are looked up.
	database string
	count    int
	columns  *wire.Columns
	// cached is nil if only the general route can run the statement.
	cached *cached.Statement
}

func (c *connection) Prepare(text string) (wire.Statement, error) {
	c.session.StartStatement()
	p, err := c.prepare(c.newContext(c.session.Context(), text), text)
	if err != nil {
		return nil, c.report(err)
	}
	p.cached = c.cache.Prepare(text, p.mode)
	return p, nil
}

func (c *connection) prepare(ctx *sql.Context, text string) (*prepared, error) {
	p := &prepared{connection: c, text: text, mode: c.session.Variables().Grammar, database: ctx.GetCurrentDatabase()}
	statement, err := grammar.Parse(text, p.mode)
	if err != nil {
		return nil, err
	}
	switch statement.AST.(type) {
	case *ast.Prepare, *ast.Execute, *ast.Deallocate:
		return nil, sqlerr.New(sqlerr.NotPreparable, "This command is not supported in the prepared statement protocol yet")
	}
	p.count = statement.Params
	schema, err := c.describe(ctx, statement)
	// Any other fault may lie with the values that stood in for the parameters.
	if err != nil && p.count == 0 || sqlerr.Is(err, sqlerr.NoSuchTable, sqlerr.UnknownColumn, sqlerr.AmbiguousColumn, sqlerr.UnknownDatabase,
		sqlerr.NoDatabaseSelected, sqlerr.TableAccessDenied, sqlerr.DatabaseAccessDenied, sqlerr.ValueCount) {
		return nil, err
	}
	if len(schema) > 0 {
		p.columns = wire.NewColumns(results.Define(ctx, schema))
	}
	c.session.ClearWarnings()
	return p, nil
}

// describe returns the columns of a statement's result, or none if they are not known before it runs.
func (c *connection) describe(ctx *sql.Context, statement *grammar.Statement) (_ sql.Schema, err error) {
	defer c.recoverInto(&err, statement)
	if ddl.Handles(statement) {
		return ddl.Columns(statement), nil
	}
	query, selects := statement.AST.(ast.SelectStatement)
	if _, explains := statement.AST.(*ast.Explain); explains || !selects && !adapter.Writes(statement.AST) {
		return nil, nil
	}
	standIns := parameters{}
	for range statement.Params {
		standIns.add(expression.NewLiteral("0", types.CreateLongText(ctx.GetCollation())))
	}
	planned, returned, err := c.plan(ctx, adapter.Request{Statement: statement, Parameters: standIns, Dry: true}, new([]sql.Row))
	switch {
	case err != nil:
		return nil, err
	case returned != nil:
		return returned.Node.Schema(ctx), nil
	case !selects || statement.NoResult || query.GetInto() != nil:
		return nil, nil
	}
	return planned.Node.Schema(ctx), nil
}

func (p *prepared) ParamCount() int        { return p.count }
func (p *prepared) Columns() *wire.Columns { return p.columns }
func (p *prepared) Close()                 {}

func (p *prepared) Execute(params []wire.Param, w *wire.Writer) error {
	c := p.connection
	c.session.StartCommand(p.text)
	defer c.session.EndCommand()
	return c.report(p.execute(params, reply{w: w}))
}

// execute runs the statement once for the binary protocol.
func (p *prepared) execute(params []wire.Param, to reply) error {
	if result, err := p.cached.Execute(p.database, params, to.w); p.connection.answered(to, result, err) {
		return err
	}
	c, values := p.connection, make(parameters, len(params))
	text := types.CreateLongText(c.session.GetCollation())
	for _, param := range params {
		values.add(literalOf(param, text))
	}
	return p.run(c.session.Context(), values, to)
}

func (p *prepared) run(ctx context.Context, values parameters, to reply) error {
	c := p.connection
	statement, err := c.parse(p.text, p.mode)
	if err != nil {
		return err
	}
	if _, uses := statement.AST.(*ast.Use); !uses && p.database != c.session.GetCurrentDatabase() {
		defer c.session.Impersonate(p.database, grammar.Account{})()
	}
	return c.run(ctx, request{Statement: statement, parameters: values, reply: to})
}

func literalOf(param wire.Param, text sql.Type) sql.Expression {
	switch param.Kind {
	case wire.ParamNull:
		return expression.NewLiteral(nil, types.Null)
	case wire.ParamInt:
		return expression.NewLiteral(param.Int, types.Int64)
	case wire.ParamUint:
		return expression.NewLiteral(param.Uint, types.Uint64)
	case wire.ParamFloat:
		return expression.NewLiteral(param.Float, types.Float64)
	case wire.ParamDecimal:
		d, _ := scalar.ParseDecimal(string(param.Bytes))
		return expression.NewLiteral(d, scalar.DecimalType(max(int(d.NumDigits())+int(d.Exponent), 1), max(-int(d.Exponent), 0)))
	default:
	}
	// Some drivers send all bytes as strings.
	if param.Kind == wire.ParamBinary || !utf8.Valid(param.Bytes) {
		return expression.NewLiteral(bytes.Clone(param.Bytes), types.LongBlob)
	}
	return expression.NewLiteral(string(param.Bytes), text)
}

// maxNamedStatements is MySQL's max_prepared_stmt_count.
const maxNamedStatements = 16382

func (c *connection) prepareNamed(ctx *sql.Context, s *ast.Prepare) error {
	name, text := strings.ToLower(s.Name), s.Expr
	if delete(c.named, name); len(c.named) >= maxNamedStatements {
		return sqlerr.New(sqlerr.TooManyStatements, "Can't create more than max_prepared_stmt_count statements (current value: %d)", maxNamedStatements)
	}
	if strings.HasPrefix(text, "@") {
		variable := userVariable(ctx, text)
		if text = "NULL"; variable.Value() != nil {
			text = scalar.Text(ctx, variable.Value(), variable.Type(ctx))
		}
	}
	p, err := c.prepare(ctx, text)
	if err == nil {
		c.named[name] = p
	}
	return err
}

func (c *connection) findNamed(name, verb string) (*prepared, error) {
	if p := c.named[strings.ToLower(name)]; p != nil {
		return p, nil
	}
	return nil, sqlerr.New(sqlerr.UnknownStatement, "Unknown prepared statement handler (%s) given to %s", name, verb)
}

func (c *connection) executeNamed(ctx *sql.Context, s *ast.Execute, to reply) error {
	c.session.StartStatement()
	p, err := c.findNamed(s.Name, "EXECUTE")
	if err != nil {
		return err
	}
	if len(s.VarList) != p.count {
		return sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to EXECUTE")
	}
	values := parameters{}
	for _, name := range s.VarList {
		values.add(userVariable(ctx, name))
	}
	return p.run(ctx.Context, values, to)
}

func userVariable(ctx *sql.Context, name string) *expression.Literal {
	t, value, _ := ctx.GetUserVariable(ctx, strings.TrimPrefix(name, "@")) // One that is not set is NULL.
	if value == nil {
		t = types.Null
	}
	return expression.NewLiteral(value, t)
}
