package engine_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"cellar/catalog"
	"cellar/engine"
	"cellar/shard"
)

var ctx = context.Background()

// tester is what testing and rapid have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// The columns of the fixture's table, by position.
const (
	user = iota
	item
	color  // has an async index
	serial // has a unique index
	until  // a DATETIME that rows can expire by
	score  // in the family stats
	attrs  // a dynamic family
	width
)

var columnNames = []string{"user", "item", "color", "serial", "until", "score", "attrs"}

// fixture is an engine with one table and a clock that moves only when told.
type fixture struct {
	t      tester
	dir    string
	micros atomic.Int64
	// intercept, if set before open, stands between the engine and its shards.
	intercept func(shard.Shard) shard.Shard
	*engine.Engine
}

func newFixture(t tester, slots int, configure ...func(*fixture)) *fixture {
	dir, err := os.MkdirTemp("", "cellar-engine")
	f := &fixture{t: t, dir: dir}
	f.must(err)
	f.micros.Store(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro())
	for _, apply := range configure {
		apply(f)
	}
	f.open()
	t.Cleanup(func() {
		f.must(f.Close())
		f.must(os.RemoveAll(dir))
	})
	f.must(f.NewTxn().Change(ctx, func(c *engine.Change) error {
		d := &catalog.Database{Name: "d"}
		f.must(c.CreateDatabase(ctx, d))
		_, err := c.CreateTable(ctx, definition(d.ID, slots))
		return err
	}))
	return f
}

func definition(database catalog.ID, slots int) *catalog.Table {
	t := &catalog.Table{Database: database, Name: "t", Partitioning: partitioning(slots)}
	for position, name := range columnNames {
		t.Columns = append(t.Columns, catalog.Column{ID: t.NewColumnID(), Name: name, Type: catalog.Type{Kind: catalog.KindInt}, Nullable: position > item})
	}
	part := func(position int) []catalog.KeyPart { return []catalog.KeyPart{{Column: t.Columns[position].ID}} }
	t.Key = append(part(user), part(item)...)
	t.Indexes = []catalog.Index{
		{Name: "by_color", Parts: part(color), Kind: catalog.GlobalAsync},
		{Name: "by_serial", Parts: part(serial), Kind: catalog.GlobalSync, Unique: true},
	}
	t.Families = []catalog.Family{
		{Name: catalog.DefaultFamily, Retention: catalog.DefaultRetention},
		{ID: t.NewFamilyID(), Name: "stats", Retention: catalog.Retention{Versions: 3}},
		{ID: t.NewFamilyID(), Name: "attrs", Retention: catalog.Retention{Versions: 3}, Dynamic: true},
	}
	t.Columns[until].Type = catalog.Type{Kind: catalog.KindDatetime, Scale: 6}
	t.Columns[score].Family = t.Families[1].ID
	t.Columns[attrs].Family, t.Columns[attrs].Type = t.Families[2].ID, catalog.Type{Kind: catalog.KindJSON}
	return t
}

func partitioning(slots int) catalog.Partitioning {
	return catalog.Partitioning{Columns: min(slots, 1), Slots: slots}
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%v", err)
	}
}

func (f *fixture) open() {
	var err error
	f.Engine, err = engine.Open(engine.Options{
		Dir: f.dir, MemoryBytes: 4 << 20, Logger: slog.New(slog.DiscardHandler), Intercept: f.intercept,
		Clock: func() time.Time { return time.UnixMicro(f.micros.Load()) },
	})
	f.must(err)
}

func (f *fixture) crash() {
	f.must(f.Abandon())
	f.open()
}

func (f *fixture) pass(d time.Duration) { f.micros.Add(d.Microseconds()) }

func (f *fixture) table() *catalog.Table {
	return f.Catalog().Table(f.Catalog().Database("d").ID, "t")
}

func (f *fixture) alter(edit func(*catalog.Table), convert func(engine.Row) (engine.Row, error)) error {
	return f.NewTxn().Change(ctx, func(c *engine.Change) error {
		t, err := c.Table(ctx, f.table().Database, "t")
		f.must(err)
		next := t.Clone()
		edit(next)
		_, err = c.AlterTable(ctx, next, convert)
		return err
	})
}

// commit runs a transaction.
func (f *fixture) commit(run func(*engine.Txn) error) {
	f.t.Helper()
	txn := f.NewTxn()
	f.must(run(txn))
	f.must(txn.Commit(ctx))
}

func (f *fixture) insert(rows ...engine.Row) {
	f.t.Helper()
	for _, row := range rows {
		f.commit(func(txn *engine.Txn) error { return txn.Insert(ctx, f.table(), row) })
	}
}

// update sets one column of a row, which it first reads under a lock.
func (f *fixture) update(txn *engine.Txn, key engine.Row, position int, value []byte) error {
	txn.StartStatement()
	old, err := txn.Scan(f.table(), lookup(key, engine.Exclusive)).Next(ctx)
	if old == nil {
		return err
	}
	row := append(engine.Row{}, old...)
	row[position] = value
	_, err = txn.Update(ctx, f.table(), old, row)
	return err
}

func lookup(key engine.Row, lock engine.LockMode) engine.Scan {
	return engine.Scan{Ranges: []engine.Range{{Equal: key[:item+1]}}, Lock: lock}
}

// read runs a scan as a statement of its own, and prints the rows.
func (f *fixture) read(txn *engine.Txn, scan engine.Scan) (rows []string, err error) {
	txn.StartStatement()
	for cursor := txn.Scan(f.table(), scan); ; {
		row, err := cursor.Next(ctx)
		if row == nil {
			return rows, err
		}
		rows = append(rows, printRow(row, scan.Columns))
	}
}

// expect checks the rows that a scan finds, written one after another.
func (f *fixture) expect(txn *engine.Txn, scan engine.Scan, want string) {
	f.t.Helper()
	rows, err := f.read(txn, scan)
	if f.must(err); strings.Join(rows, " ") != want {
		f.t.Fatalf("read %v, want %s", rows, want)
	}
}

// expectNow is expect in a transaction of its own.
func (f *fixture) expectNow(scan engine.Scan, want string) {
	f.t.Helper()
	txn := f.NewTxn()
	defer txn.Rollback()
	f.expect(txn, scan, want)
}

// background starts work, and returns once it waits for a lock. The result waits for its end.
func (f *fixture) background(work func() error) func() error {
	before, done := f.LockWaits(), make(chan error, 1)
	go func() { done <- work() }()
	for f.LockWaits() == before {
		if runtime.Gosched(); len(done) > 0 {
			f.t.Fatalf("did not wait for a lock: %v", <-done)
		}
	}
	return func() error { return <-done }
}

func number(n int) []byte { return catalog.AppendInt(nil, int64(n)) }

// rowOf takes the first columns' numbers.
func rowOf(numbers ...int) engine.Row {
	row := make(engine.Row, width)
	for i, n := range numbers {
		row[i] = number(n)
	}
	return row
}

func printCell(position int, cell []byte) string {
	switch {
	case cell == nil:
		return "NULL"
	case position == attrs:
		return string(cell)
	}
	return fmt.Sprint(catalog.Int(cell))
}

func printRow(row engine.Row, positions []int) string {
	var cells []string
	for position := range row {
		if positions == nil {
			cells = append(cells, printCell(position, row[position]))
		}
	}
	for _, position := range positions {
		cells = append(cells, printCell(position, row[position]))
	}
	return strings.Join(cells, "/")
}
