package write

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/engine"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/usage"
)

// A statement's changes wait until there are this many, or this many bytes. Those to one row are then
// one insert or update of it, so that its constraints and triggers see them together.
const (
	maxQueuedChanges = 10_000
	maxQueuedBytes   = 16 << 20
)

// change is a put, or the delete of the version that it names.
type change struct {
	engine.Put
	// exists is set for a version that the statement has read, and erases if it deletes that.
	exists, erases bool
}

// batch holds changes to one row, in the order they arrived. They all put or all delete.
type batch struct {
	key     engine.Row
	changes []change
}

// cellWriter changes a table through its cells, and holds each row to the table's rules.
type cellWriter struct {
	*Writer
	// schema holds the types of t__cells, and ruled what the table's rules read. Both are made on first use.
	schema []sql.Type
	ruled  *usage.Usage

	batches             []*batch
	byKey               map[string]*batch
	queued, queuedBytes int
	last                change
}

func (w *cellWriter) queue(ctx *sql.Context, key engine.Row, c change) error {
	encoded := w.encodeKey(key)
	// The changes to one cell's versions stay together, so that none between them is uncovered.
	continues := c.exists && w.byKey[encoded] != nil && c.Column == w.last.Column && c.Qualifier == w.last.Qualifier
	if !continues && (w.queued >= maxQueuedChanges || w.queuedBytes >= maxQueuedBytes) {
		if err := w.flush(ctx); err != nil {
			return err
		}
	}
	if w.byKey == nil {
		w.byKey = map[string]*batch{}
	}
	b := w.byKey[encoded]
	if b == nil {
		b = &batch{key: key}
		w.byKey[encoded], w.batches = b, append(w.batches, b)
	}
	b.changes, w.last = append(b.changes, c), c
	w.queued++
	w.queuedBytes += len(c.Qualifier) + len(c.Value)
	return nil
}

func (w *cellWriter) flush(ctx *sql.Context) error {
	for _, b := range w.batches {
		if b.changes[0].exists {
			// Oldest first, or a version could come back after a newer one's expiry has taken it.
			slices.SortStableFunc(b.changes, func(a, b change) int { return cmp.Compare(*a.Version, *b.Version) })
		}
		if err := w.apply(ctx, b); err != nil {
			return err
		}
	}
	w.batches, w.byKey, w.queued, w.queuedBytes = nil, nil, 0, 0
	return nil
}

// apply changes one row's cells. Which versions then show is the engine's to say, so the row is read
// back, and generated columns, checks and foreign keys are seen to afterwards.
func (w *cellWriter) apply(ctx *sql.Context, b *batch) error {
	old, err := w.current(ctx, b.key)
	if err != nil {
		return err
	}
	base, event, named := old, ast.UpdateStr, make([]bool, len(b.key))
	for _, c := range b.changes {
		named[c.Column] = true
	}
	switch {
	case old != nil:
		err = w.allowOverwrite(ctx, b)
	case b.changes[0].exists:
		return nil
	default:
		event = ast.InsertStr
		base, err = w.newRow(ctx, b)
	}
	if err != nil {
		return err
	}
	amendments, err := w.beforeCells(ctx, event, old, base, b)
	if err != nil {
		return err
	}
	if err := w.writeCells(ctx, base, b, false); err != nil {
		return err
	}
	stored, err := w.current(ctx, b.key)
	if stored == nil { // it has expired
		return err
	}
	row := slices.Clone(stored)
	for position, cell := range amendments {
		row[position], named[position] = cell, true
	}
	if err := w.settle(ctx, old, stored, row, named); err != nil {
		return err
	}
	if w.statement.Returning && !b.changes[0].erases {
		if err := w.keepPuts(ctx, b); err != nil {
			return err
		}
	}
	return w.fire(ctx, ast.AfterStr, event, old, row)
}

// newRow returns the row that a batch of puts creates, with defaults for the other columns.
func (w *cellWriter) newRow(ctx *sql.Context, b *batch) (engine.Row, error) {
	row, omitted := slices.Clone(b.key), make([]bool, len(b.key))
	for i := range row {
		omitted[i] = row[i] == nil
	}
	for _, c := range b.changes {
		if omitted[c.Column] = false; !w.table.IsDynamic(c.Column) {
			row[c.Column] = c.Value
		}
	}
	if err := w.fillDefaults(ctx, row, omitted); err != nil {
		return nil, err
	}
	if i := w.autoIncrement(); i >= 0 && omitted[i] {
		if _, err := w.number(ctx, row); err != nil {
			return nil, err
		}
	}
	if w.hasTrigger(ast.BeforeStr, ast.InsertStr) { // which may supply what is missing
		return row, nil
	}
	return row, w.fillMissing(ctx, row, omitted, true)
}

// beforeCells fires the BEFORE triggers on the row that the batch would leave, and returns the cells
// that they set, by position.
func (w *cellWriter) beforeCells(ctx *sql.Context, event string, old, base engine.Row, b *batch) (map[int][]byte, error) {
	if !w.hasTrigger(ast.BeforeStr, event) {
		return nil, nil
	}
	start := w.session.Txn.Savepoint()
	if err := w.writeCells(ctx, base, b, true); err != nil {
		return nil, err
	}
	foreseen, err := w.current(ctx, b.key)
	if w.session.Txn.RollbackTo(start); foreseen == nil {
		return nil, err
	}
	row := slices.Clone(foreseen)
	if err := w.fire(ctx, ast.BeforeStr, event, old, row); err != nil {
		return nil, err
	}
	amendments := map[int][]byte{}
	for position, cell := range row {
		if sameCell(cell, foreseen[position]) {
			continue
		}
		amendments[position] = cell
		// What the trigger replaced must not stay behind as a version.
		if w.table.IsDynamic(position) {
			continue
		}
		if old == nil && b.key[position] == nil {
			base[position] = cell
		}
		for i := range b.changes {
			if c := &b.changes[i]; c.Column == position && sameCell(c.Value, foreseen[position]) {
				c.Value = cell
			}
		}
	}
	return amendments, nil
}

// writeCells hands a batch to the engine. A trial neither counts nor warns.
func (w *cellWriter) writeCells(ctx *sql.Context, base engine.Row, b *batch, trial bool) error {
	puts := make([]engine.Put, len(b.changes))
	for i, c := range b.changes {
		puts[i] = c.Put
	}
	if b.changes[0].erases {
		found, err := w.session.Txn.DeleteCells(ctx, w.table, b.key, puts)
		if !trial {
			w.statement.Affected += uint64(found)
		}
		return err
	}
	result, err := w.session.Txn.PutCells(ctx, w.table, base, puts)
	for i := 0; i < len(puts) && !trial; i++ {
		b.changes[i].Version = puts[i].Version
	}
	for i := 0; i < result.Expired && !trial; i++ {
		sqlerr.Warn(w.session, sqlerr.New(sqlerr.Unknown,
			"A cell put to '%s' has already expired (_version counts microseconds since 1970)", w.table.Name))
	}
	return err
}

// settle holds stored, which was old before its cells changed, to the table's rules, and makes it row.
func (w *cellWriter) settle(ctx *sql.Context, old, stored, row engine.Row, named []bool) error {
	if old != nil {
		if err := w.touch(ctx, old, row, named); err != nil {
			return err
		}
	}
	if err := w.applyRules(ctx, row); err != nil {
		return err
	}
	if w.encodeKey(row) != w.encodeKey(stored) {
		return sqlerr.New(sqlerr.WrongArguments, "A write to the cells of '%s' cannot change the row's key", w.table.Name)
	}
	if !sameCells(stored, row) {
		if _, err := w.session.Txn.Update(ctx, w.table, stored, row); err != nil {
			return err
		}
	}
	return w.followUp(ctx, old, row, 0)
}

// findVersion returns the version that a put names, or the newest if it names none or newest is set.
func (w *cellWriter) findVersion(ctx *sql.Context, key engine.Row, put engine.Put, newest bool) (*engine.Cell, error) {
	c := &w.table.Columns[put.Column]
	qualifier := []byte(put.Qualifier)
	if !w.table.IsDynamic(put.Column) {
		qualifier = []byte(c.Name)
	}
	filter := engine.CellFilter{Families: []string{w.table.Family(c.Family).Name}, Qualifiers: []engine.Range{{Equal: [][]byte{qualifier}}}}
	if !newest {
		filter.MinVersion, filter.MaxVersion = put.Version, put.Version
	}
	return w.session.Txn.ScanCells(w.table, w.scanOf(key), filter).Next(ctx)
}

// allowOverwrite keeps an account that may only insert from replacing what is there.
func (w *cellWriter) allowOverwrite(ctx *sql.Context, b *batch) error {
	for i := 0; i < len(b.changes) && w.statement.OverwriteDenied != nil; i++ {
		if cell, err := w.findVersion(ctx, b.key, b.changes[i].Put, true); err != nil || cell != nil {
			return cmp.Or(err, w.statement.OverwriteDenied)
		}
	}
	return nil
}

// keepPuts reads back, for RETURNING, the versions that were written and can be seen.
func (w *cellWriter) keepPuts(ctx *sql.Context, b *batch) error {
	for _, c := range b.changes {
		cell, err := w.findVersion(ctx, b.key, c.Put, false)
		if err != nil {
			return err
		}
		if cell == nil {
			continue
		}
		values := make(sql.Row, len(w.table.Key)+len(cellTypes))
		for i := range values {
			if values[i], err = CellValue(ctx, w.table, cell, i); err != nil {
				return err
			}
		}
		w.statement.Returned = append(w.statement.Returned, values)
	}
	return nil
}
