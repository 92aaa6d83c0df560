package sqlfront

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/sqlfront/results"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/wire"
)

// reply is where the answer to one statement goes.
type reply struct {
	// w is nil in a trigger, which cannot answer.
	w *wire.Writer
	// more is set if another result of the same command follows.
	more bool
	// inProgram is set for a procedure's statements, of which the client hears only the rows.
	inProgram bool
	// kept, if not nil, takes the rows in the client's place.
	kept *keptRows
	// window, if not nil, chooses the rows that are sent. The others are only counted.
	window *window
}

type window struct{ offset, count uint64 }

func (w window) filter(take func(sql.Row) error) func(sql.Row) error {
	return func(row sql.Row) error {
		switch {
		case w.offset > 0:
			w.offset--
		case w.count > 0:
			w.count--
			return take(row)
		}
		return nil
	}
}

type keptRows struct {
	schema sql.Schema
	rows   []sql.Row
}

// outcome is what is left to tell the client once a statement has finished.
type outcome struct {
	// hasRows is set if a result was begun, and found counts its rows for FOUND_ROWS().
	hasRows bool
	found   int64

	affected, insertID uint64
	info               []byte
}

// discard takes back an unfinished result, and reports false if the client has seen some of it.
func (to reply) discard() bool { return to.w == nil || to.w.Discard() }

// send writes a result, all but its end.
func (c *connection) send(ctx *sql.Context, to reply, schema sql.Schema, rows sql.RowIter) (result outcome, err error) {
	take := func(row sql.Row) error { return results.WriteRow(ctx, to.w, schema, row) }
	switch {
	case to.kept != nil:
		*to.kept = keptRows{schema: schema}
		take = func(row sql.Row) error {
			to.kept.rows = append(to.kept.rows, row)
			return nil
		}
	case to.w == nil:
		err = sqlerr.New(sqlerr.ResultInTrigger, "Not allowed to return a result set from a trigger")
	case to.inProgram && !c.conn.MultiResults():
		err = sqlerr.New(sqlerr.ResultNotAllowed, "PROCEDURE can't return a result set in the given context")
	default:
		to.w.BeginRows(wire.NewColumns(results.Define(ctx, schema)))
	}
	if err != nil {
		return result, cmp.Or(err, rows.Close(ctx))
	}
	if result.hasRows = true; to.window != nil {
		take = to.window.filter(take)
	}
	result.found, err = drain(ctx, rows, take)
	return result, err
}

// drain passes each row to take, closes rows, and returns how many there were.
func drain(ctx *sql.Context, rows sql.RowIter, take func(sql.Row) error) (count int64, err error) {
	for err == nil {
		var row sql.Row
		if row, err = rows.Next(ctx); err == nil {
			count++
			err = cmp.Or(take(row), context.Cause(ctx))
		}
	}
	if closeErr := rows.Close(ctx); errors.Is(err, io.EOF) {
		err = closeErr
	}
	return count, err
}

// finish completes the answer to a statement that succeeded.
func (c *connection) finish(to reply, result outcome) {
	if to.kept != nil {
		return
	}
	status := c.Status()
	if to.more || to.inProgram {
		status |= wire.StatusMoreResults
	}
	if result.hasRows {
		c.session.RecordRows(result.found)
		to.w.EndRows(status, c.session.WarningCount())
		return
	}
	if c.session.RecordAffected(result.affected); !to.inProgram {
		to.w.OK(wire.OK{AffectedRows: result.affected, LastInsertID: result.insertID, Status: status, Warnings: c.session.WarningCount(), Info: result.info})
	}
}
