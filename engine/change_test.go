package engine_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"cellar/catalog"
	"cellar/engine"
)

func (f *fixture) fileBytes() (total int64) {
	paths, err := filepath.Glob(filepath.Join(f.dir, "shards", "*"))
	f.must(err)
	for _, path := range paths {
		info, err := os.Stat(path)
		f.must(err)
		total += info.Size()
	}
	return total
}

// load writes rows whose dynamic families take a few megabytes.
func (f *fixture) load() {
	f.commit(func(txn *engine.Txn) (err error) {
		for i := 0; i < 2000 && err == nil; i++ {
			row := rowOf(i, 0, i%2)
			row[attrs] = []byte(`{"a": "` + strings.Repeat("x", 3000) + `"}`)
			err = txn.Insert(ctx, f.table(), row)
		}
		return err
	})
	f.must(f.CheckFiles())
}

func (f *fixture) expectRoom(of int64, share float64) {
	f.t.Helper()
	f.must(f.NewTxn().Optimize(ctx, f.table()))
	if left := f.fileBytes(); float64(left) > share*float64(of) {
		f.t.Fatalf("the files have %d bytes, and had %d", left, of)
	}
}

func TestFailedOrCrashedRewriteLeavesNothing(t *testing.T) {
	f := newFixture(t, 0)
	f.load()
	before, size := f.table(), f.fileBytes()
	for _, crash := range []bool{false, true} {
		stop := errors.New("stop")
		err := f.alter(func(next *catalog.Table) { next.Partitioning = partitioning(8) }, func(old engine.Row) (engine.Row, error) {
			if catalog.Int(old[user]) < 1900 {
				return old, nil
			}
			if crash {
				f.must(f.Abandon())
			}
			return nil, stop
		})
		if crash {
			f.open()
		}
		if !errors.Is(err, stop) || f.table().Version != before.Version {
			t.Fatalf("%v, version %d", err, f.table().Version)
		}
		f.expectRoom(size, 1.1)
		f.expectNow(engine.Scan{Ranges: lookup(rowOf(1999, 0), 0).Ranges, Columns: []int{user, color}}, "1999/1")
	}
}

func TestDroppedAndExpiredDataGivesItsRoomBack(t *testing.T) {
	for name, edit := range map[string]func(*catalog.Table){
		"drop family": func(next *catalog.Table) { next.Families, next.Columns = next.Families[:2], next.Columns[:attrs] },
		"family TTL":  func(next *catalog.Table) { next.Families[2].TTL = time.Hour },
		"row expiry":  func(next *catalog.Table) { next.Expiry.After = time.Hour },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 4)
			f.load()
			size := f.fileBytes()
			f.must(f.alter(edit, nil))
			f.pass(time.Hour + time.Second)
			f.expectRoom(size, 0.2)
		})
	}
}

func TestSweeperRunsByItself(t *testing.T) {
	f := newFixture(t, 0)
	f.must(f.alter(func(next *catalog.Table) { next.Expiry.After = time.Hour }, nil))
	f.insert(rowOf(1, 0), rowOf(2, 0))
	f.pass(59 * time.Minute)
	f.insert(rowOf(3, 0))
	f.pass(time.Minute)
	for giveUp, poll := time.After(time.Minute), time.Tick(50*time.Millisecond); f.EstimateRows(f.table()) != 1; f.must(f.CheckFiles()) {
		select {
		case <-giveUp:
			t.Fatalf("%d rows are stored", f.EstimateRows(f.table()))
		case <-poll:
			f.pass(time.Second)
		}
	}
}

func TestSweepOfAWideRowTakesManySteps(t *testing.T) {
	f := newFixture(t, 0)
	var puts []engine.Put
	for i := range 7000 {
		puts = append(puts, engine.Put{Column: attrs, Qualifier: printCell(0, number(i)), Value: []byte(`"` + strings.Repeat("x", 500) + `"`), ExpiresAt: f.micros.Load() + 5})
	}
	puts[4321].ExpiresAt, puts[4321].Value = 0, []byte("1")
	f.commit(func(txn *engine.Txn) error {
		_, err := txn.PutCells(ctx, f.table(), rowOf(1, 0), puts)
		return err
	})
	f.must(f.CheckFiles())
	f.pass(time.Second)
	f.expectRoom(f.fileBytes(), 0.2)
	f.expectNow(engine.Scan{Columns: []int{attrs}}, `{"4321": 1}`)
}

func TestSchemaChangeWaitsForUsersAndOutdatesThem(t *testing.T) {
	f := newFixture(t, 0)
	f.insert(rowOf(1, 0, 10))
	stale, writer, early := f.table(), f.NewTxn(), f.NewTxn()
	early.TakeSnapshot()
	f.pass(time.Second)
	f.must(writer.Insert(ctx, stale, rowOf(2, 0, 10)))
	finish := f.background(func() error { return f.alter(func(next *catalog.Table) { next.Indexes[0].Space = 0 }, nil) })
	f.must(errors.Join(writer.Commit(ctx), finish()))

	f.expectNow(f.byColor(10), "1/10 2/10")
	if err := writer.Insert(ctx, stale, rowOf(3, 0)); !errors.Is(err, engine.ErrSchemaChanged) {
		t.Fatal(err)
	}
	f.expect(early, engine.Scan{Columns: []int{user}}, "1")
	if _, err := f.read(early, f.byColor(10)); !errors.Is(err, engine.ErrSnapshotTooOld) {
		t.Fatal(err)
	}
}

func TestRetypingConvertsEveryVersion(t *testing.T) {
	f := newFixture(t, 0)
	f.commit(func(txn *engine.Txn) error {
		_, err := txn.PutCells(ctx, f.table(), rowOf(1, 0), []engine.Put{
			{Column: score, Value: number(7), Version: new(int64(1))}, {Column: score, Value: number(8), Version: new(int64(2))},
		})
		return err
	})
	f.must(f.alter(func(next *catalog.Table) { next.Columns[score].Type = catalog.Type{Kind: catalog.KindBlob, Length: 9} }, func(old engine.Row) (engine.Row, error) {
		row := slices.Clone(old)
		row[score] = []byte("n" + printCell(score, old[score]))
		return row, nil
	}))
	cursor := f.NewTxn().ScanCells(f.table(), engine.Scan{}, engine.CellFilter{})
	for i, want := range []string{"n8", "n7"} {
		if cell, err := cursor.Next(ctx); cell == nil || string(cell.Value) != want || cell.Version != int64(2-i) {
			t.Fatalf("got %+v, %v; want %s", cell, err, want)
		}
	}
}

func TestExpiryThatCouldBreakAConstraintIsRefused(t *testing.T) {
	f := newFixture(t, 0)
	put := func(position int) error {
		txn := f.NewTxn()
		_, err := txn.PutCells(ctx, f.table(), rowOf(1, 0), []engine.Put{{Column: position, Value: number(1), ExpiresAt: f.micros.Load() + 5}})
		return errors.Join(err, txn.Commit(ctx))
	}
	indexScore := func(next *catalog.Table) {
		next.Indexes = append(next.Indexes, catalog.Index{Name: "by_score", Parts: []catalog.KeyPart{{Column: next.Columns[score].ID}}, Kind: catalog.GlobalAsync})
	}
	f.must(put(score))
	for want, err := range map[string]error{
		"cannot expire, because it is indexed": put(color),
		"could empty column 'color'":           f.alter(func(next *catalog.Table) { next.Families[0].TTL = time.Hour }, nil),
		"'score' has cells that expire":        f.alter(indexScore, nil),
		"because it is NOT NULL":               f.alter(func(next *catalog.Table) { next.Columns[score].Nullable = false }, nil),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	f.pass(time.Second)
	f.must(f.alter(indexScore, nil))
}

func TestAutoIncrementNeverRepeatsAndSkipsLittle(t *testing.T) {
	f := newFixture(t, 0)
	f.must(f.alter(func(next *catalog.Table) { next.Columns[user].AutoIncrement = true }, nil))
	expectNext := func(least, most uint64) {
		t.Helper()
		if n, err := f.NextAutoIncrement(ctx, f.table()); err != nil || n < least || n > most {
			t.Fatalf("got %d, %v; want %d to %d", n, err, least, most)
		}
	}
	expectNext(1, 1)
	f.must(errors.Join(f.ObserveAutoIncrement(ctx, f.table(), 1000), f.Close()))
	f.open()
	expectNext(1001, 1001)
	f.must(f.alter(func(next *catalog.Table) { next.Partitioning = partitioning(2) }, nil))
	expectNext(1002, 1002)
	f.crash()
	expectNext(1003, 1100)
}
