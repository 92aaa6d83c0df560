package write

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/programs"
)

// The writes of a statement pass through here. Those of a cascade do not, and fire nothing, as in MySQL.

func (w *Writer) hasTrigger(time, event string) bool {
	return slices.ContainsFunc(w.triggers, func(t *programs.Trigger) bool { return t.Time == time && t.Event == event })
}

func (w *Writer) fire(ctx *sql.Context, time, event string, old, row engine.Row) error {
	for _, t := range w.triggers {
		if t.Time == time && t.Event == event {
			if err := t.Fire(ctx, w.statement.Runner, old, row); err != nil {
				return err
			}
		}
	}
	return nil
}

// beforeInsert shows triggers an AUTO_INCREMENT value that is still to be chosen as zero.
func (w *Writer) beforeInsert(ctx *sql.Context, row engine.Row) error {
	if i := w.autoIncrement(); i >= 0 && row[i] == nil && len(w.triggers) > 0 {
		zero := IntegerCell(&w.table.Columns[i].Type, 0)
		row[i] = zero
		defer func() {
			if sameCell(row[i], zero) {
				row[i] = nil
			}
		}()
	}
	return w.fire(ctx, ast.BeforeStr, ast.InsertStr, nil, row)
}

// finishRow follows the write of row: it keeps it for RETURNING and fires the AFTER triggers.
func (w *Writer) finishRow(ctx *sql.Context, event string, old, row engine.Row) error {
	if w.statement.Returning {
		// What is stored may differ from what was written: an empty dynamic family is NULL.
		stored, err := w.current(ctx, row)
		if err != nil {
			return err
		}
		if stored == nil { // already expired
			stored = row
		}
		if err := w.keep(ctx, stored); err != nil {
			return err
		}
	}
	return w.fire(ctx, ast.AfterStr, event, old, row)
}

func (w *Writer) keep(ctx *sql.Context, row engine.Row) error {
	values, err := columns.Values(ctx, w.table, row)
	w.statement.Returned = append(w.statement.Returned, values)
	return err
}

// updateRow is update with triggers, which fire even if nothing changes.
func (w *Writer) updateRow(ctx *sql.Context, old, row engine.Row, assigned []bool) (bool, error) {
	if err := w.fire(ctx, ast.BeforeStr, ast.UpdateStr, old, row); err != nil {
		return false, err
	}
	changed, err := w.update(ctx, old, row, assigned, 0)
	if err != nil {
		return false, err
	}
	return changed, w.finishRow(ctx, ast.UpdateStr, old, row)
}

// deleteRow is remove with triggers.
func (w *Writer) deleteRow(ctx *sql.Context, key engine.Row, returning bool) (bool, error) {
	if len(w.triggers) == 0 && !returning {
		return w.remove(ctx, key, 0)
	}
	old, err := w.current(ctx, key)
	if old == nil {
		return false, err
	}
	if err := w.fire(ctx, ast.BeforeStr, ast.DeleteStr, old, nil); err != nil {
		return false, err
	}
	if _, err := w.remove(ctx, old, 0); err != nil {
		return false, err
	}
	if returning {
		if err := w.keep(ctx, old); err != nil {
			return false, err
		}
	}
	return true, w.fire(ctx, ast.AfterStr, ast.DeleteStr, old, nil)
}
