// Package write runs INSERT, REPLACE, UPDATE and DELETE. go-mysql-server plans them and produces their
// rows; everything between a row and the engine happens here: conversion to cells, defaults,
// AUTO_INCREMENT, triggers, generated columns, NOT NULL, checks, foreign keys and the counts.
// Puts and deletes through t__cells pass the same rules.
//
// The library's own executors are not used. They skip an update that changes only case, clamp numbers
// that are out of range, check rows before converting them, and follow foreign keys without locks.
//
// Nothing here undoes a failed statement: the session does.
package write

import (
	"bytes"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/programs"
	"cellar/sqlfront/session"
	"cellar/sqlfront/sqlerr"
)

// Writer changes the rows of one table for one statement, and keeps the table's constraints.
type Writer struct {
	session  *session.Session
	compiler *columns.Compiler
	table    *catalog.Table
	// lenient turns bad values into the nearest good ones, with a warning.
	lenient bool
	// rowNumber counts from one, for messages.
	rowNumber int

	// statement and triggers are nil for a cascade or a schema change.
	statement *Statement
	triggers  []*programs.Trigger
	// columns and qualifiers are what is read of a row. If narrowed, that is not all of it.
	columns    []int
	qualifiers map[int][]string
	narrowed   bool

	// expectedRows is the length of a VALUES list, whose AUTO_INCREMENT values are reserved together.
	expectedRows int
	reserved     reservation

	rules    *rules
	links    *links
	defaults []sql.Expression
}

// rules are a table's compiled expressions. generated and onUpdate go by column, and hold nil for none.
type rules struct {
	generated, onUpdate []sql.Expression
	checks              []check
	// needValues is set if any expression reads the row.
	needValues bool
}

type check struct {
	name      string
	condition sql.Expression
}

// NewWriter returns a writer of t in the session's transaction.
func NewWriter(s *session.Session, compiler *columns.Compiler, t *catalog.Table) *Writer {
	return &Writer{session: s, compiler: compiler, table: t, lenient: !s.Variables().Strict, rowNumber: 1}
}

func (w *Writer) compile(ctx *sql.Context) (*rules, error) {
	if w.rules != nil {
		return w.rules, nil
	}
	t := w.table
	r := &rules{generated: make([]sql.Expression, len(t.Columns)), onUpdate: make([]sql.Expression, len(t.Columns))}
	var err error
	for i := range t.Columns {
		switch c := &t.Columns[i]; {
		case c.Generated != "":
			r.generated[i], err = w.compiler.Compile(ctx, t, c.Generated)
			r.needValues = true
		case c.OnUpdate != "":
			r.onUpdate[i], err = w.compiler.Compile(ctx, t, c.OnUpdate)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, c := range t.Checks {
		if !c.Enforced {
			continue
		}
		condition, err := w.compiler.Compile(ctx, t, c.Expression)
		if err != nil {
			return nil, err
		}
		r.checks, r.needValues = append(r.checks, check{c.Name, condition}), true
	}
	w.rules = r
	return r, nil
}

// store converts a value of type from, which may be nil if unknown, for the column at position.
func (w *Writer) store(ctx *sql.Context, position int, value any, from sql.Type) ([]byte, error) {
	return columns.Store(ctx, &w.table.Columns[position], value, from, w.rowNumber, w.lenient)
}

// Complete fills in a whole row's generated columns and holds it to NOT NULL and the checks.
func (w *Writer) Complete(ctx *sql.Context, row engine.Row) error {
	if err := w.emptyToNull(ctx, nil, row); err != nil {
		return err
	}
	return w.applyRules(ctx, row)
}

func (w *Writer) applyRules(ctx *sql.Context, row engine.Row) error {
	r, err := w.compile(ctx)
	if err != nil {
		return err
	}
	for i := range row {
		if r.generated[i] == nil {
			if err := w.requireValue(ctx, row, i); err != nil {
				return err
			}
		}
	}
	if !r.needValues {
		return nil
	}
	values, err := columns.Values(ctx, w.table, row)
	if err != nil {
		return err
	}
	for i, expression := range r.generated {
		if expression == nil {
			continue
		}
		if row[i], err = w.evaluate(ctx, i, expression, values); err != nil {
			return err
		}
		if err := w.requireValue(ctx, row, i); err != nil {
			return err
		}
		if values[i], err = columns.Value(ctx, &w.table.Columns[i].Type, row[i]); err != nil {
			return err
		}
	}
	for _, c := range r.checks {
		result, err := sql.EvaluateCondition(ctx, c.condition, values)
		if err != nil {
			return err
		}
		if sql.IsFalse(result) {
			return sqlerr.New(sqlerr.CheckViolated, "Check constraint '%s' is violated.", c.name)
		}
	}
	return nil
}

func (w *Writer) evaluate(ctx *sql.Context, position int, expression sql.Expression, values sql.Row) ([]byte, error) {
	value, err := expression.Eval(ctx, values)
	if err != nil {
		return nil, err
	}
	return w.store(ctx, position, value, expression.Type(ctx))
}

func (w *Writer) requireValue(ctx *sql.Context, row engine.Row, position int) error {
	c := &w.table.Columns[position]
	if row[position] != nil || c.Nullable || c.Hidden {
		return nil
	}
	return w.fillZero(ctx, row, position, sqlerr.Null(c.Name))
}

// fillZero stands the type's implicit default in for a missing value, if the writer is lenient.
func (w *Writer) fillZero(ctx *sql.Context, row engine.Row, position int, missing error) error {
	if !w.lenient {
		return missing
	}
	sqlerr.Warn(w.session, missing)
	var err error
	row[position], err = columns.Zero(ctx, &w.table.Columns[position].Type)
	return err
}

// Add numbers, completes and inserts a row, without triggers.
func (w *Writer) Add(ctx *sql.Context, row engine.Row) error {
	if _, err := w.number(ctx, row); err != nil {
		return err
	}
	if err := w.Complete(ctx, row); err != nil {
		return err
	}
	w.rowNumber++
	return w.insert(ctx, row)
}

// insert adds a row that Complete has passed.
func (w *Writer) insert(ctx *sql.Context, row engine.Row) error {
	if err := w.session.Txn.Insert(ctx, w.table, row); err != nil {
		return err
	}
	return w.requireParents(ctx, nil, row)
}

// update replaces old, which is current, and reports whether that changed anything.
// assigned marks the columns that the statement sets; it is nil for a cascade, which touches no timestamp.
func (w *Writer) update(ctx *sql.Context, old, row engine.Row, assigned []bool, depth int) (bool, error) {
	if sameCells(old, row) {
		return false, nil
	}
	if assigned != nil {
		if err := w.touch(ctx, old, row, assigned); err != nil {
			return false, err
		}
	}
	if err := w.emptyToNull(ctx, old, row); err != nil {
		return false, err
	}
	if err := w.applyRules(ctx, row); err != nil {
		return false, err
	}
	changed, err := w.session.Txn.Update(ctx, w.table, old, row)
	if err != nil || !changed {
		return false, err
	}
	return true, w.followUp(ctx, old, row, depth)
}

// touch applies ON UPDATE to the columns that are not assigned.
func (w *Writer) touch(ctx *sql.Context, old, row engine.Row, assigned []bool) error {
	r, err := w.compile(ctx)
	for i := 0; err == nil && i < len(row); i++ {
		if r.onUpdate[i] != nil && !assigned[i] && sameCell(old[i], row[i]) {
			row[i], err = w.evaluate(ctx, i, r.onUpdate[i], nil)
		}
	}
	return err
}

// followUp keeps the counter and the foreign keys once old, which is nil for a new row, has become row.
func (w *Writer) followUp(ctx *sql.Context, old, row engine.Row, depth int) error {
	if i := w.autoIncrement(); i >= 0 && differs(old, row, []int{i}) {
		if err := w.observe(ctx, i, row[i]); err != nil {
			return err
		}
	}
	if err := w.requireParents(ctx, old, row); err != nil || old == nil {
		return err
	}
	return w.visitChildren(ctx, old, row, depth)
}

// remove deletes the row with key's key columns, and reports whether it was there.
func (w *Writer) remove(ctx *sql.Context, key engine.Row, depth int) (bool, error) {
	if len(w.linked().children) == 0 {
		return w.session.Txn.Delete(ctx, w.table, key)
	}
	old, err := w.current(ctx, key)
	if old == nil {
		return false, err
	}
	if _, err := w.session.Txn.Delete(ctx, w.table, old); err != nil {
		return false, err
	}
	return true, w.visitChildren(ctx, old, nil, depth)
}

// current locks the row with key's key columns and returns a copy of it as it stands, after
// whatever the statement has done to it. It returns nil if the row is gone.
func (w *Writer) current(ctx *sql.Context, key engine.Row) (engine.Row, error) {
	scan := w.scanOf(key)
	scan.Columns, scan.Qualifiers = w.columns, w.qualifiers
	row, err := w.session.Txn.Scan(w.table, scan).Next(ctx)
	return cloneRow(row), err
}

func (w *Writer) scanOf(key engine.Row) engine.Scan {
	cells := make([][]byte, len(w.table.Key))
	for i, part := range w.table.Key {
		cells[i] = key[w.table.Position(part.Column)]
	}
	return engine.Scan{Ranges: []engine.Range{{Equal: cells}}, Lock: engine.Exclusive, OwnWrites: engine.UpToNow, Limit: 1}
}

// encodeKey returns the same text for rows whose keys are equal.
func (w *Writer) encodeKey(row engine.Row) string {
	var encoded []byte
	for _, part := range w.table.Key {
		i := w.table.Position(part.Column)
		encoded = w.table.Columns[i].Type.AppendKey(encoded, row[i], part.Prefix)
	}
	return string(encoded)
}

// keyOf returns a row with only the key cells of values, or nil if an outer join made the values up.
func (w *Writer) keyOf(ctx *sql.Context, values sql.Row) (engine.Row, error) {
	row := make(engine.Row, len(w.table.Columns))
	for _, part := range w.table.Key {
		i := w.table.Position(part.Column)
		if values[i] == nil {
			return nil, nil
		}
		var err error
		if row[i], err = columns.Cell(ctx, &w.table.Columns[i].Type, values[i]); err != nil {
			return nil, err
		}
	}
	return row, nil
}

// attempt runs the write of one row. Under IGNORE, a broken constraint undoes it and only warns.
func (w *Writer) attempt(ignore bool, write func() error) (done bool, err error) {
	if !ignore {
		err := write()
		return err == nil, err
	}
	before := w.session.Txn.Savepoint()
	err = write()
	if !sqlerr.Is(err, sqlerr.DuplicateEntry, sqlerr.CheckViolated, sqlerr.NoReferencedRow, sqlerr.RowIsReferenced) {
		return err == nil, err
	}
	w.session.Txn.RollbackTo(before)
	sqlerr.Warn(w.session, err)
	return false, nil
}

func sameCell(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

func sameCells(a, b engine.Row) bool { return slices.EqualFunc(a, b, sameCell) }

func cloneRow(row engine.Row) engine.Row {
	row = slices.Clone(row)
	for i := range row {
		row[i] = bytes.Clone(row[i])
	}
	return row
}
