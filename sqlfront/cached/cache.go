// Package cached runs the commonest statements without planning them each time: reads of one table
// by its key or an index, INSERT of values, UPDATE and DELETE of one row, and transaction control.
//
// It is a short cut and never the only way. Whatever it does not know to be plain, in a statement or
// in the values of one run, it declines before writing anything, and the general route answers.
// Rows are written through package write, so both routes keep one set of rules.
//
// A Cache and its statements belong to one connection.
package cached

import (
	"context"
	"errors"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/session"
	"cellar/sqlfront/wire"
)

const (
	// maxShapes and maxShapeBytes bound what a connection remembers of text statements.
	maxShapes     = 256
	maxShapeBytes = 256 << 10
	// keptBytes is the largest scratch buffer that outlives its statement.
	keptBytes = 64 << 10
)

// ErrDeclined leaves a statement to the general route. Nothing has been written or answered.
var ErrDeclined = errors.New("the statement needs the general route")

// Connection is what a Cache needs of its owner.
type Connection struct {
	Session  *session.Session
	Compiler *columns.Compiler
	// CountMatches makes an UPDATE report the rows that it found, changed or not.
	CountMatches bool
	NewContext   func(parent context.Context, query string) *sql.Context
	// Literal returns a parameter as the general route sees it.
	Literal func(wire.Param) sql.Expression
	// Require fails unless the session holds the privileges on a table.
	Require func(ctx *sql.Context, database, table string, privileges ...sql.PrivilegeType) error
	// Grants changes whenever any account's privileges do.
	Grants func() uint64
}

// Result is what is left to tell the client. Info is valid until the next statement.
type Result struct {
	// HasRows is set if a result was begun, and Rows counts them.
	HasRows bool
	Rows    int64

	Affected, InsertID uint64
	Info               []byte
}

// Cache holds a connection's text statements by their shape, and the memory that all its statements run in.
type Cache struct {
	Connection
	mode grammar.Mode
	// shapes holds nil for a shape that is always declined.
	shapes     map[string]*Statement
	shapeBytes int

	shape  grammar.Shape
	ctx    *sql.Context
	params []wire.Param
	cells  []byte
	info   []byte
	cursor engine.Cursor
}

// New returns an empty cache.
func New(c Connection) *Cache { return &Cache{Connection: c, shapes: map[string]*Statement{}} }

// Query runs a statement of the text protocol to its commit or rollback. It keeps no reference to text.
func (c *Cache) Query(text string, w *wire.Writer) (Result, error) {
	if len(text) > keptBytes {
		defer func() { c.shape, c.params = grammar.Shape{}, nil }()
	}
	if !c.Session.Variables().StatementCache {
		return Result{}, ErrDeclined
	}
	if mode := c.Session.Variables().Grammar; mode != c.mode {
		c.mode = mode
		c.forget()
	}
	if !c.shape.Scan(text, c.mode) || len(c.shape.Text) > maxShapeBytes/2 {
		return Result{}, ErrDeclined
	}
	s, known := c.shapes[string(c.shape.Text)]
	if !known {
		if len(c.shapes) == maxShapes || c.shapeBytes+len(c.shape.Text) > maxShapeBytes {
			c.forget()
		}
		shape := string(c.shape.Text)
		s = c.Prepare(shape, c.mode)
		c.shapes[shape], c.shapeBytes = s, c.shapeBytes+len(shape)
	}
	if s == nil || !c.liftLiterals() {
		return Result{}, ErrDeclined
	}
	return s.Execute(c.Session.GetCurrentDatabase(), c.params, w)
}

func (c *Cache) forget() {
	clear(c.shapes)
	c.shapeBytes = 0
}

// context returns one that is good for the running statement.
func (c *Cache) context() *sql.Context {
	if c.ctx == nil || c.ctx.Context != c.Session.Context() {
		c.ctx = c.NewContext(c.Session.Context(), "")
	}
	return c.ctx
}

// Statement is a statement that the cache may be able to run.
type Statement struct {
	cache *Cache
	// bind resolves the statement's names. It returns nil if the statement cannot be run as things stand.
	bind  func(*binder) plan
	bound circumstances
	plan  plan
}

// circumstances are all that a plan depends on, privileges included.
type circumstances struct {
	catalog       *catalog.Catalog
	epoch, grants uint64
}

// plan runs a statement, but leaves its commit to the caller.
type plan interface {
	run(c *Cache, params []wire.Param, w *wire.Writer) (Result, error)
}

// Prepare returns nil for a statement that would always be declined.
func (c *Cache) Prepare(text string, mode grammar.Mode) *Statement {
	statement, err := grammar.Parse(text, mode)
	if err != nil {
		return nil
	}
	if bind := binderOf(statement); bind != nil {
		return &Statement{cache: c, bind: bind}
	}
	return nil
}

// Execute runs the statement to its commit or rollback. Its names are looked up in database, which
// is the same for as long as the session's epoch is.
func (s *Statement) Execute(database string, params []wire.Param, w *wire.Writer) (Result, error) {
	if s == nil || !s.cache.Session.Variables().StatementCache {
		return Result{}, ErrDeclined
	}
	c := s.cache
	if now := (circumstances{c.Session.Txn.Catalog(), c.Session.Epoch(), c.Grants()}); now != s.bound {
		s.bound, s.plan = now, s.bind(&binder{Cache: c, catalog: now.catalog, database: database})
	}
	if s.plan == nil {
		return Result{}, ErrDeclined
	}
	c.Session.StartStatement()
	c.cells = c.cells[:0]
	result, err := s.plan.run(c, params, w)
	if cap(c.cells) > keptBytes {
		c.cells = nil
	}
	if errors.Is(err, ErrDeclined) {
		err = engine.ErrSchemaChanged // which also has the session expect the statement again
	}
	if err = c.Session.FinishStatement(err); errors.Is(err, engine.ErrSchemaChanged) && w.Discard() {
		return Result{}, ErrDeclined
	}
	return result, err
}
