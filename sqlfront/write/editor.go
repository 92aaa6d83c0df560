package write

import (
	"reflect"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/engine"
	"cellar/sqlfront/columns"
)

var _ sql.TableEditor = (*Writer)(nil)

// Insert adds a row of values, as a plain INSERT that names every column would.
func (w *Writer) Insert(ctx *sql.Context, values sql.Row) error {
	return w.InsertTyped(ctx, values, nil)
}

// InsertTyped is Insert for values of the given types, any of which may be nil if unknown.
func (w *Writer) InsertTyped(ctx *sql.Context, values sql.Row, from []sql.Type) error {
	row, err := w.cellsOf(ctx, values, from)
	if err != nil {
		return err
	}
	if _, err := w.number(ctx, row); err != nil {
		return err
	}
	if err := w.Complete(ctx, row); err != nil {
		return err
	}
	if err := w.insert(ctx, row); err != nil {
		return err
	}
	w.rowNumber++
	return nil
}

// Update implements sql.RowUpdater.
func (w *Writer) Update(ctx *sql.Context, before, after sql.Row) error {
	key, err := w.keyOf(ctx, before)
	if key == nil {
		return err
	}
	_, _, err = w.updateValues(ctx, key, before, after, make([]bool, len(key)))
	return err
}

// Delete implements sql.RowDeleter.
func (w *Writer) Delete(ctx *sql.Context, values sql.Row) error {
	_, err := w.deleteValues(ctx, values)
	return err
}

// StatementBegin implements sql.EditOpenerCloser. The session marks, keeps and undoes statements.
func (*Writer) StatementBegin(*sql.Context) {}

// DiscardChanges implements sql.EditOpenerCloser.
func (*Writer) DiscardChanges(*sql.Context, error) error { return nil }

// StatementComplete implements sql.EditOpenerCloser.
func (*Writer) StatementComplete(*sql.Context) error { return nil }

// Close implements sql.Closer.
func (*Writer) Close(*sql.Context) error { return nil }

// cellsOf converts the values of a new row, but for its generated and hidden columns.
func (w *Writer) cellsOf(ctx *sql.Context, values sql.Row, from []sql.Type) (engine.Row, error) {
	row := make(engine.Row, len(w.table.Columns))
	for i := range row {
		if c := &w.table.Columns[i]; c.Hidden || c.Generated != "" {
			continue
		}
		var source sql.Type
		if from != nil {
			source = from[i]
		}
		var err error
		if row[i], err = w.store(ctx, i, values[i], source); err != nil {
			return nil, err
		}
	}
	return row, nil
}

// updateValues applies what differs between before and after to the row with that key, and returns
// the result, which is nil if the row is gone. Other columns keep their cells: a cascade or a second
// alias may have changed them since before was read.
func (w *Writer) updateValues(ctx *sql.Context, key engine.Row, before, after sql.Row, assigned []bool) (engine.Row, bool, error) {
	old, err := w.current(ctx, key)
	if old == nil {
		return nil, false, err
	}
	row := slices.Clone(old)
	for i := range row {
		if c := &w.table.Columns[i]; c.Generated == "" && !reflect.DeepEqual(before[i], after[i]) {
			if row[i], err = columns.Cell(ctx, &c.Type, after[i]); err != nil {
				return nil, false, err
			}
		}
	}
	changed, err := w.update(ctx, old, row, assigned, 0)
	return row, changed, err
}

func (w *Writer) deleteValues(ctx *sql.Context, values sql.Row) (bool, error) {
	key, err := w.keyOf(ctx, values)
	if key == nil {
		return false, err
	}
	return w.remove(ctx, key, 0)
}
