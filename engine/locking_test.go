package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"cellar/engine"
)

// expectAfterWait checks what a locking scan finds when it has had to wait for holder.
func (f *fixture) expectAfterWait(holder *engine.Txn, scan engine.Scan, want string) {
	f.t.Helper()
	reader := f.NewTxn()
	defer reader.Rollback()
	scan.Lock = engine.Exclusive
	finish := f.background(func() error {
		rows, err := f.read(reader, scan)
		if got := strings.Join(rows, " "); err == nil && got != want {
			return fmt.Errorf("read %s, want %s", got, want)
		}
		return err
	})
	f.must(holder.Commit(ctx))
	f.must(finish())
}

func TestLockingScanSeesWhatItWaitedFor(t *testing.T) {
	for _, slots := range []int{0, 4} {
		for _, reverse := range []bool{false, true} {
			f := newFixture(t, slots)
			f.insert(rowOf(1, 0, 10), rowOf(4, 0, 10), rowOf(7, 0, 10))
			holder := f.NewTxn()
			f.must(f.update(holder, rowOf(4, 0), color, number(20)))
			f.must(holder.Insert(ctx, f.table(), rowOf(3, 0, 30)))
			f.must(holder.Insert(ctx, f.table(), rowOf(5, 0, 30)))
			want := "1/10 3/30 4/20 5/30 7/10"
			if reverse {
				want = "7/10 5/30 4/20 3/30 1/10"
			}
			f.expectAfterWait(holder, engine.Scan{Columns: []int{user, color}, Reverse: reverse}, want)
		}
	}
}

func TestLockingScanByIndexFollowsRowsThatMove(t *testing.T) {
	f := newFixture(t, 4)
	f.insert(rowOf(1, 0, 10), rowOf(2, 0, 20), rowOf(3, 0, 30), rowOf(4, 0, 40), rowOf(5, 0, 50))
	holder := f.NewTxn()
	f.must(f.update(holder, rowOf(2, 0), color, number(45)))
	f.must(f.update(holder, rowOf(3, 0), color, number(99)))
	scan := f.byColor()
	scan.Ranges = []engine.Range{{High: engine.Bound{Kind: engine.Excluded, Cell: number(60)}}}
	f.expectAfterWait(holder, scan, "1/10 4/40 2/45 5/50")
}

func TestLockingLookupFindsTheValuesNewOwner(t *testing.T) {
	f := newFixture(t, 0)
	bySerial := func(n int) engine.Scan {
		return engine.Scan{Index: &f.table().Indexes[1], Ranges: []engine.Range{{Equal: [][]byte{number(n)}}}, Columns: []int{user}}
	}
	f.insert(rowOf(1, 0, 10, 7))
	holder := f.NewTxn()
	_, err := holder.Delete(ctx, f.table(), rowOf(1, 0))
	f.must(err)
	f.must(holder.Insert(ctx, f.table(), rowOf(2, 0, 10, 7)))
	f.expectAfterWait(holder, bySerial(7), "2")

	f.must(holder.Insert(ctx, f.table(), rowOf(3, 0, 10, 8)))
	f.expectAfterWait(holder, bySerial(8), "3")
}

func TestSecondClaimOfAKeyWaitsAndThenFails(t *testing.T) {
	f := newFixture(t, 0)
	for index, row := range map[string]engine.Row{engine.PrimaryName: rowOf(1, 0), "by_serial": rowOf(2, 0, 0, 7)} {
		first, second := f.NewTxn(), f.NewTxn()
		_, err := first.Delete(ctx, f.table(), rowOf(1, 0))
		f.must(errors.Join(err, first.Commit(ctx), first.Insert(ctx, f.table(), rowOf(1, 0, 0, 7))))
		finish := f.background(func() error { return second.Insert(ctx, f.table(), row) })
		f.must(first.Commit(ctx))
		if duplicate, ok := errors.AsType[*engine.DuplicateError](finish()); !ok || duplicate.Index != index || printRow(duplicate.Existing, []int{user}) != "1" {
			t.Fatalf("%s: %v", index, duplicate)
		}
		second.Rollback()
	}
}

func TestLockedRowsAreSkippedOrRefused(t *testing.T) {
	f := newFixture(t, 4)
	f.insert(rowOf(1, 0, 10), rowOf(2, 0, 10), rowOf(3, 0, 10))
	f.must(f.update(f.NewTxn(), rowOf(2, 0), score, number(1)))
	for _, scan := range []engine.Scan{{Columns: []int{user, color}}, f.byColor(10)} {
		txn := f.NewTxn()
		scan.Lock, scan.Wait = engine.Exclusive, engine.SkipLocked
		f.expect(txn, scan, "1/10 3/10")
		scan.Wait = engine.NoWait
		if _, err := f.read(txn, scan); !errors.Is(err, engine.ErrLockBusy) {
			t.Fatal(err)
		}
		txn.Rollback()
	}
}

func TestLockingScanFindsARowWhoseKeyChanges(t *testing.T) {
	for _, test := range []struct {
		byIndex, ordered bool
		to               int
		want             string
	}{
		{ordered: true, to: 9, want: "2 3 9"},
		{to: 9, want: "2 3 9"},
		{to: 1, want: "2 3 1"},
		{byIndex: true, ordered: true, to: 9, want: "2 3 9"},
		{byIndex: true, to: 9, want: "2 3 9"},
		{byIndex: true, to: 1, want: "2 3 1"},
	} {
		f := newFixture(t, 0)
		f.insert(rowOf(2, 0, 10), rowOf(3, 0, 10), rowOf(5, 0, 10))
		scan := engine.Scan{}
		if test.byIndex {
			scan = f.byColor(10)
		}
		scan.Lock, scan.Unordered = engine.Exclusive, !test.ordered
		var got []string
		for cursor := f.NewTxn().Scan(f.table(), scan); ; {
			row, err := cursor.Next(ctx)
			if f.must(err); row == nil {
				break
			}
			if got = append(got, printCell(user, row[user])); len(got) == 1 {
				f.commit(func(txn *engine.Txn) error { return f.update(txn, rowOf(5, 0), user, number(test.to)) })
			}
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestLockingScanFindsARowThatMovedBehindItWhileItWaited(t *testing.T) {
	f := newFixture(t, 0)
	f.insert(rowOf(2, 0), rowOf(3, 0), rowOf(5, 0))
	holder := f.NewTxn()
	f.must(f.update(holder, rowOf(3, 0), color, number(1)))
	f.must(f.update(holder, rowOf(5, 0), user, number(1)))
	f.expectAfterWait(holder, engine.Scan{Columns: []int{user}, Unordered: true}, "2 3 1")
}
