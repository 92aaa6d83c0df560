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

// ErrNoData is raised by a FETCH past the end, and by a SELECT ... INTO that finds no row.
var ErrNoData = sqlerr.New(sqlerr.NoData, "No data - zero rows fetched, selected, or processed")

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
		return ErrNoData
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

func (p *program) selectInto(ctx *sql.Context, query ast.SelectStatement) error {
	if into := query.GetInto(); into != nil {
		if len(into.Variables) == 0 {
			// The runner refuses to write a file.
			return p.runner.Execute(ctx, query)
		}
		for _, name := range into.Variables {
			p.targets[query] = append(p.targets[query], name.String())
		}
		switch q := query.(type) {
		case *ast.Select:
			q.Into = nil
		case *ast.SetOp:
			q.Into = nil
		}
	}
	p.bind(query)
	schema, rows, err := p.runner.Select(ctx, query)
	switch {
	case err != nil:
		return err
	case len(schema) != len(p.targets[query]):
		return sqlerr.New(sqlerr.ColumnCountDiffers, "The used SELECT statements have a different number of columns")
	case len(rows) == 0:
		return warning{ErrNoData}
	case len(rows) > 1:
		return sqlerr.New(sqlerr.TooManyRows, "Result consisted of more than one row")
	}
	return p.assignRow(ctx, p.targets[query], schema, rows[0])
}
