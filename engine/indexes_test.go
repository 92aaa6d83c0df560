package engine_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"cellar/engine"
	"cellar/shard"
	"cellar/shard/keys"
	"cellar/shard/ops"
)

// postOffice stands in for the network that shipments cross.
type postOffice struct {
	// While closed, shipments fail. While losing, they are reported delivered and are not.
	closed, losing atomic.Bool
}

type postedShard struct {
	shard.Shard
	*postOffice
}

func (p *postOffice) install(f *fixture) {
	f.intercept = func(s shard.Shard) shard.Shard { return postedShard{s, p} }
}

func (s postedShard) Commit(ctx context.Context, writes []byte, urgent bool) (keys.Timestamp, error) {
	switch r := ops.Read(writes); {
	case !r.Next() || r.Op.At == 0:
	case s.closed.Load():
		return 0, errors.New("unreachable")
	case s.losing.Load():
		return 0, nil
	}
	return s.Shard.Commit(ctx, writes, urgent)
}

func (f *fixture) byColor(colors ...int) engine.Scan {
	scan := engine.Scan{Index: &f.table().Indexes[0], Columns: []int{user, color}}
	for _, c := range colors {
		scan.Ranges = append(scan.Ranges, engine.Range{Equal: [][]byte{number(c)}})
	}
	return scan
}

func (f *fixture) recolor(user, to int) {
	f.t.Helper()
	f.commit(func(txn *engine.Txn) error { return f.update(txn, rowOf(user, 0), color, number(to)) })
}

func TestIndexReadsWaitForTheOutbox(t *testing.T) {
	var post postOffice
	f := newFixture(t, 4, post.install)
	f.insert(rowOf(1, 0, 10), rowOf(2, 0, 10))
	f.expectNow(f.byColor(), "1/10 2/10")

	post.closed.Store(true)
	f.recolor(1, 20)
	f.insert(rowOf(3, 0, 10))
	if pending, _ := f.IndexBacklog(&f.table().Indexes[0]); pending != 3 {
		t.Fatalf("%d changes are pending", pending)
	}
	impatient, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
	defer cancel()
	if row, err := f.NewTxn().Scan(f.table(), f.byColor(10)).Next(impatient); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("an exact read did not wait: %v, %v", row, err)
	}
	eventual := f.NewTxn()
	eventual.Settings.EventualIndexes = true
	f.expect(eventual, f.byColor(10), "2/10")

	// What is owed survives a flush and a crash.
	f.must(f.CheckFiles())
	f.recolor(2, 30)
	f.must(f.Abandon())
	post.closed.Store(false)
	f.open()
	f.expectNow(f.byColor(), "3/10 1/20 2/30")
}

func TestCheckFindsMissingAndStrayEntries(t *testing.T) {
	var post postOffice
	f := newFixture(t, 4, post.install)
	f.insert(rowOf(1, 0, 10))
	f.expectNow(f.byColor(), "1/10")
	post.losing.Store(true)
	f.recolor(1, 20)
	problems, err := f.NewTxn().Check(ctx, f.table())
	want := []string{"Index 'by_color' lacks the entries of 1 rows", "Index 'by_color' has 1 entries that belong to no row"}
	if f.must(err); !slices.Equal(problems, want) {
		t.Fatal(problems)
	}
}

func TestIndexShowsOwnWriteOverALaterCommit(t *testing.T) {
	f := newFixture(t, 4)
	f.insert(rowOf(1, 0, 10), rowOf(2, 0, 10))
	txn := f.NewTxn()
	txn.TakeSnapshot()
	f.recolor(1, 20)
	f.recolor(2, 20)
	f.must(f.update(txn, rowOf(1, 0), score, number(5)))
	f.expect(txn, engine.Scan{Columns: []int{user, color}}, "1/20 2/10")
	f.expect(txn, f.byColor(), "2/10 1/20")
}

// Writers move rows about, and every snapshot must show the same rows by index as by key.
func TestIndexesEqualTheirTableInEverySnapshot(t *testing.T) {
	for _, slots := range []int{0, 4} {
		f := newFixture(t, slots)
		write := func(txn *engine.Txn, random *rand.Rand) (err error) {
			txn.TakeSnapshot()
			for i := 0; i < 3 && err == nil; i++ {
				switch key, value := rowOf(random.IntN(10), 0), number(random.IntN(12)); random.IntN(6) {
				case 0:
					_, err = txn.Delete(ctx, f.table(), key)
				case 1, 2:
					err = txn.Insert(ctx, f.table(), key)
				default:
					err = f.update(txn, key, []int{user, color, serial, score}[random.IntN(4)], value)
				}
				if _, refused := errors.AsType[*engine.DuplicateError](err); refused {
					err = nil
				}
			}
			return err
		}
		compare := func(txn *engine.Txn) error {
			want, err := f.read(txn, engine.Scan{})
			slices.Sort(want)
			for i := range f.table().Indexes {
				got, readErr := f.read(txn, engine.Scan{Index: &f.table().Indexes[i]})
				if slices.Sort(got); !slices.Equal(got, want) {
					t.Errorf("index %d has %v, and the table %v", i, got, want)
				}
				err = errors.Join(err, readErr)
			}
			return err
		}
		var writers sync.WaitGroup
		for w := range 4 {
			writers.Go(func() {
				for txn, random, left := f.NewTxn(), rand.New(rand.NewPCG(1, uint64(w))), 400; left > 0 && !t.Failed(); left-- {
					err := write(txn, random)
					if err == nil {
						err = errors.Join(compare(txn), txn.Commit(ctx), compare(txn))
					}
					if txn.Rollback(); err != nil && !errors.Is(err, engine.ErrDeadlock) {
						t.Error(err)
					}
				}
			})
		}
		writers.Wait()
		serials, err := f.read(f.NewTxn(), engine.Scan{Index: &f.table().Indexes[1], Columns: []int{serial}, Ranges: []engine.Range{{Low: engine.Bound{Kind: engine.Excluded}}}})
		if f.must(err); len(slices.Compact(slices.Clone(serials))) != len(serials) {
			t.Errorf("a unique value repeats: %v", serials)
		}
	}
}
