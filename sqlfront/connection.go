package sqlfront

import (
	"context"
	"errors"
	"strings"
	"unsafe"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/engine"
	"cellar/sqlfront/cached"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/results"
	"cellar/sqlfront/session"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/wire"
)

// connection answers the commands of one client. It implements wire.Handler.
type connection struct {
	*Server
	conn    *wire.Conn
	session *session.Session
	cache   *cached.Cache
	// named holds the statements of SQL's PREPARE, by their names in lower case.
	named map[string]*prepared
}

func (s *Server) connect(conn *wire.Conn) (wire.Handler, error) {
	account := conn.Account()
	c := &connection{Server: s, conn: conn, named: map[string]*prepared{}}
	c.session = session.New(conn.Context(), s.engine, &s.tableLocks, conn.ID(), sql.Client{User: account.User, Address: account.Host})
	c.cache = c.newCache()
	c.applySettings()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connections[conn.ID()] = c
	return c, nil
}

func (c *connection) newContext(parent context.Context, query string) *sql.Context {
	ctx := sql.NewContext(parent, sql.WithSession(c.session), sql.WithQuery(query), sql.WithProcessList(processList{viewer: c}))
	// NOW() and the expiry of cells go by one clock.
	ctx.SetQueryTime(c.engine.Now())
	return ctx
}

func (c *connection) Query(text []byte, w *wire.Writer) error {
	borrowed := unsafe.String(unsafe.SliceData(text), len(text))
	c.session.StartCommand(borrowed)
	defer c.session.EndCommand()
	for {
		first, rest := borrowed, ""
		if c.conn.MultiStatements() {
			first, rest = grammar.Split(borrowed, c.session.Variables().Grammar)
		}
		if err := c.query(first, reply{w: w, more: rest != ""}); err != nil {
			return c.report(err)
		}
		if borrowed = rest; rest == "" {
			return nil
		}
	}
}

// query runs one statement of the text protocol. The text lies in the connection's read buffer.
func (c *connection) query(borrowed string, to reply) error {
	if result, err := c.cache.Query(borrowed, to.w); c.answered(to, result, err) {
		return err
	}
	statement, err := c.parse(strings.Clone(borrowed), c.session.Variables().Grammar)
	if errors.Is(err, ast.ErrEmpty) && strings.Trim(borrowed, " \t\r\n;") != "" {
		// Only comments, as a dump has for other servers.
		c.finish(to, outcome{})
		return nil
	}
	if err != nil {
		return err
	}
	if statement.Params > 0 {
		return sqlerr.New(sqlerr.Syntax, "You have an error in your SQL syntax; a ? needs a prepared statement")
	}
	return c.run(c.session.Context(), request{Statement: statement, reply: to})
}

// parse starts a statement if it fails, so that its error stands alone among the warnings.
func (c *connection) parse(text string, mode grammar.Mode) (*grammar.Statement, error) {
	statement, err := grammar.Parse(text, mode)
	if err != nil {
		c.session.StartStatement()
	}
	return statement, err
}

// report turns the error that ends a command into what the client hears.
func (c *connection) report(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, engine.ErrUnknownOutcome):
		c.logger.Error("closing a connection whose commit has an unknown outcome", "connection", c.conn.ID(), "error", err)
		return wire.ErrHangUp
	case errors.Is(err, wire.ErrHangUp) || c.session.Killed():
		return wire.ErrHangUp
	case errors.Is(err, ast.ErrEmpty):
		err = sqlerr.New(sqlerr.EmptyQuery, "Query was empty")
	}
	sqlerr.Record(c.session, err)
	return sqlerr.From(err)
}

func (c *connection) UseDatabase(name string) error {
	c.session.StartStatement()
	return c.report(c.use(c.newContext(c.session.Context(), ""), name))
}

func (c *connection) use(ctx *sql.Context, name string) error {
	if name == "" {
		return sql.ErrNoDatabaseSelected.New()
	}
	database, err := c.planner.Catalog().Database(ctx, name)
	if err == nil {
		c.session.SetCurrentDatabase(database.Name())
	}
	return err
}

// FieldList ignores the pattern, as MySQL's own clients leave it empty.
func (c *connection) FieldList(table, _ string) ([]wire.Column, error) {
	statement, err := grammar.Parse("SELECT * FROM "+grammar.QuoteName(table), grammar.Mode{})
	if err != nil {
		return nil, c.report(err)
	}
	ctx := c.newContext(c.session.Context(), statement.Text)
	schema, err := c.describe(ctx, statement)
	return results.Define(ctx, schema), c.report(err)
}

func (c *connection) Reset() error {
	c.releaseNamedLocks()
	c.session.Reset()
	clear(c.named)
	c.applySettings()
	return nil
}

func (c *connection) Status() wire.Status { return c.session.Status() }

func (c *connection) Close() {
	c.releaseNamedLocks()
	c.session.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.connections, c.conn.ID())
}

func (c *connection) releaseNamedLocks() {
	if _, err := c.planner.NamedLocks.ReleaseAll(c.newContext(context.Background(), "")); err != nil {
		c.logger.Error("releasing a connection's named locks", "error", err)
	}
}
