package write

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/session"
)

// Direct takes the rows of a statement that has no plan, and holds them to the same rules. It serves
// any number of runs, until the catalog or the session's settings change. The table has no triggers.
type Direct struct {
	Statement
	rows inserter
}

// NewDirect returns a writer of t. ignore and replace are those words of an INSERT.
func NewDirect(s *session.Session, compiler *columns.Compiler, t *catalog.Table, ignore, replace bool) *Direct {
	d := &Direct{rows: inserter{Writer: NewWriter(s, compiler, t), node: &plan.InsertInto{Ignore: ignore, IsReplace: replace}}}
	d.rows.statement, d.rows.lenient = &d.Statement, d.rows.lenient || ignore
	return d
}

// Start begins a run that has so many rows.
func (d *Direct) Start(rows int) {
	d.Affected, d.InsertID, d.info = 0, 0, ""
	d.rows.rowNumber, d.rows.expectedRows, d.rows.reserved = 1, rows, reservation{}
	d.rows.lone, d.rows.duplicates, d.rows.generated = rows == 1, 0, false
}

// Set converts a constant into the cell at a position of the current row.
func (d *Direct) Set(ctx *sql.Context, row engine.Row, position int, constant sql.Expression) error {
	value, err := constant.Eval(ctx, nil)
	if err != nil {
		return err
	}
	return d.rows.take(ctx, row, position, input{value, constant.Type(ctx)})
}

// Insert adds a row, and gives the omitted columns their defaults.
func (d *Direct) Insert(ctx *sql.Context, row engine.Row, omitted []bool) error {
	err := d.rows.add(ctx, row, omitted)
	if err == nil && d.rows.rowNumber == d.rows.expectedRows {
		d.rows.report()
	}
	d.rows.rowNumber++
	return err
}

// Update replaces a row that was read under an exclusive lock. With nil it reports that none matched.
func (d *Direct) Update(ctx *sql.Context, old, row engine.Row, assigned []bool) error {
	if d.info = "Rows matched: 0  Changed: 0"; old == nil {
		return nil
	}
	changed, err := d.rows.update(ctx, old, row, assigned, 0)
	if d.info = "Rows matched: 1  Changed: 0"; changed {
		d.info = "Rows matched: 1  Changed: 1"
	}
	if changed || d.CountMatches {
		d.Affected = 1
	}
	return err
}

// Delete removes the row with key's key columns.
func (d *Direct) Delete(ctx *sql.Context, key engine.Row) error {
	found, err := d.rows.remove(ctx, key, 0)
	if found {
		d.Affected = 1
	}
	return err
}

// Finish ends a run whose outcome so far is err.
func (d *Direct) Finish(err error) error {
	return strictOutcome(d.rows.session, d.rows.node.Ignore, err)
}
