package write

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/sqlerr"
)

// autoIncrement returns the position of the AUTO_INCREMENT column, or -1.
func (w *Writer) autoIncrement() int {
	return slices.IndexFunc(w.table.Columns, func(c catalog.Column) bool { return c.AutoIncrement })
}

// number gives a new row its AUTO_INCREMENT value if it has none, and reports whether it did.
func (w *Writer) number(ctx *sql.Context, row engine.Row) (bool, error) {
	i := w.autoIncrement()
	if i < 0 {
		return false, nil
	}
	variables := w.session.Variables()
	if row[i] != nil && (catalog.Uint(row[i]) != 0 || variables.NoAutoValueOnZero) {
		return false, w.observe(ctx, i, row[i])
	}
	r := &w.reserved
	r.step = variables.AutoIncrementStep
	// Values off the session's step are drawn and dropped: jumping ahead could race with another session.
	for r.next >= r.end || r.next%r.step != variables.AutoIncrementOffset%r.step {
		if r.next++; r.next >= r.end {
			count := uint64(max(w.expectedRows-w.rowNumber+1, 1)) * r.step
			first, err := w.session.Engine.ReserveAutoIncrement(ctx, w.table, count)
			if err != nil {
				return false, err
			}
			if r.next, r.end = first, first+count; r.end < first {
				return false, errExhausted
			}
		}
	}
	t := &w.table.Columns[i].Type
	if _, greatest := t.IntegerRange(); r.next > greatest {
		return false, errExhausted
	}
	row[i] = IntegerCell(t, r.next)
	r.next += r.step
	return true, nil
}

var errExhausted = sqlerr.New(sqlerr.AutoIncrementExhausted, "Failed to read auto-increment value from storage engine")

// reservation holds the values from next up to end. Drivers count on a statement's being consecutive.
type reservation struct{ next, end, step uint64 }

// giveBack makes the value that was drawn last the next again.
func (r *reservation) giveBack() { r.next -= r.step }

// observe moves the counter past a value that the statement chose itself.
func (w *Writer) observe(ctx *sql.Context, position int, cell []byte) error {
	if cell == nil || !w.table.Columns[position].Type.Unsigned && catalog.Int(cell) < 0 {
		return nil
	}
	w.reserved.next = max(w.reserved.next, catalog.Uint(cell)+1)
	return w.session.Engine.ObserveAutoIncrement(ctx, w.table, catalog.Uint(cell))
}

// idOf returns the row's AUTO_INCREMENT value as the protocol reports it, or zero if it has no such column.
func (w *Writer) idOf(row engine.Row) uint64 {
	i := w.autoIncrement()
	switch {
	case i < 0 || row[i] == nil:
		return 0
	case w.table.Columns[i].Type.Unsigned:
		return catalog.Uint(row[i])
	}
	return uint64(catalog.Int(row[i]))
}

// IntegerCell returns the cell of n, which is in the range of the integer type t.
func IntegerCell(t *catalog.Type, n uint64) []byte {
	if t.Unsigned {
		return catalog.AppendUint(nil, n)
	}
	return catalog.AppendInt(nil, int64(n))
}
