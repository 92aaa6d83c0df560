package programs

import (
	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/sqlerr"
)

// cursor holds the rows that its query gave when it was opened.
type cursor struct {
	query ast.SelectStatement
	scope *scope
	// schema is nil while the cursor is closed.
	schema sql.Schema
	rows   []sql.Row
}

var errNoData = sqlerr.New(sqlerr.NoData, "No data - zero rows fetched, selected, or processed")

func (p *program) useCursor(ctx *sql.Context, statement ast.Statement) error {
	var name string
	switch s := statement.(type) {
	case *ast.OpenCursor:
		name = s.Name
	case *ast.FetchCursor:
		name = s.Name
	case *ast.CloseCursor:
		name = s.Name
	}
	c, ok := find(p.scope, name, func(s *scope) map[string]*cursor { return s.cursors })
	if !ok {
		return sqlerr.New(sqlerr.UndefinedCursor, "Undefined CURSOR: %s", name)
	}
	if _, opens := statement.(*ast.OpenCursor); opens {
		return p.open(ctx, c)
	}
	fetch, fetches := statement.(*ast.FetchCursor)
	switch {
	case c.schema == nil:
		return sqlerr.New(sqlerr.CursorNotOpen, "Cursor is not open")
	case !fetches:
		c.schema, c.rows = nil, nil
		return nil
	case len(fetch.Variables) != len(c.schema):
		return sqlerr.New(sqlerr.FetchCount, "Incorrect number of FETCH variables")
	case len(c.rows) == 0:
		return errNoData
	}
	row := c.rows[0]
	c.rows = c.rows[1:]
	return p.assignRow(ctx, fetch.Variables, c.schema, row)
}

func (p *program) open(ctx *sql.Context, c *cursor) (err error) {
	if c.schema != nil {
		return sqlerr.New(sqlerr.CursorOpen, "Cursor is already open")
	}
	inner := p.scope
	p.scope = c.scope
	p.bind(c.query)
	c.schema, c.rows, err = p.runner.Select(ctx, c.query)
	p.scope = inner
	return err
}

func (p *program) assignRow(ctx *sql.Context, names []string, schema sql.Schema, row sql.Row) error {
	for i, name := range names {
		if err := p.assign(ctx, name, value{row[i], schema[i].Type}); err != nil {
			return err
		}
	}
	return nil
}

// WithoutInto returns a copy of a query that has no INTO clause.
func WithoutInto(query ast.SelectStatement) ast.SelectStatement {
	switch q := query.(type) {
	case *ast.Select:
		bare := *q
		bare.Into = nil
		return &bare
	case *ast.SetOp:
		bare := *q
		bare.Into = nil
		return &bare
	}
	return query
}

// Into puts the rows of a client's SELECT ... INTO in user variables.
func Into(ctx *sql.Context, into *ast.Into, schema sql.Schema, rows []sql.Row) error {
	p := newProgram(nil)
	return p.handle(ctx, p.assignInto(ctx, into, schema, rows))
}

func (p *program) selectInto(ctx *sql.Context, query ast.SelectStatement) error {
	p.bind(query)
	schema, rows, err := p.runner.Select(ctx, WithoutInto(query))
	if err != nil {
		return err
	}
	return p.assignInto(ctx, query.GetInto(), schema, rows)
}

func (p *program) assignInto(ctx *sql.Context, into *ast.Into, schema sql.Schema, rows []sql.Row) error {
	switch {
	case len(schema) != len(into.Variables):
		return sqlerr.New(sqlerr.ColumnCountDiffers, "The used SELECT statements have a different number of columns")
	case len(rows) == 0:
		return warning{errNoData}
	case len(rows) > 1:
		return sqlerr.New(sqlerr.TooManyRows, "Result consisted of more than one row")
	}
	names := make([]string, len(schema))
	for i, name := range into.Variables {
		names[i] = name.String()
	}
	return p.assignRow(ctx, names, schema, rows[0])
}
