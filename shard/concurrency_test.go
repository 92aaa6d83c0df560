package shard_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"cellar/shard"
	"cellar/shard/keys"
	"cellar/shard/locks"
	"cellar/shard/ops"
)

// TestEverySnapshotBalances runs transfers that deadlock freely, beside flushes and compactions.
func TestEverySnapshotBalances(t *testing.T) {
	const accounts, writers, transfers = 12, 6, 400
	f := newFixture(t, 64<<10)
	account := func(i int) []byte { return key(fmt.Sprint("a", i)) }
	add := func(txn *shard.Txn, key []byte, amount int) error {
		if _, err := txn.Lock(ctx, key, locks.Exclusive, time.Minute); err != nil {
			return err
		}
		stored, err := txn.Get(ctx, nil, key, shard.View{At: keys.Latest, Writes: txn.Writes()})
		balance, _ := strconv.Atoi(string(stored.Bytes))
		txn.Write(ops.Op{Key: key, Value: fmt.Append(nil, balance+amount)})
		return err
	}
	var moved [accounts]atomic.Int64
	var writing, watching sync.WaitGroup
	for w := range writers {
		writing.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(w)))
			for txn, done := f.Begin(), 0; done < transfers; {
				from, to := random.IntN(accounts), random.IntN(accounts)
				err := add(txn, account(from), -1)
				if err == nil {
					err = add(txn, account(to), 1)
				}
				if errors.Is(err, locks.ErrDeadlock) {
					txn.Rollback()
					continue
				}
				if err = errors.Join(err, txn.Commit(ctx)); err != nil {
					t.Error(err)
					return
				}
				moved[from].Add(-1)
				moved[to].Add(1)
				done++
			}
		})
	}
	balances := func(txn *shard.Txn) (each [accounts]int, total int) {
		defer txn.Rollback()
		view := shard.View{At: txn.Snapshot()}
		for i := range accounts {
			stored, err := txn.Get(ctx, nil, account(i), view)
			if err != nil {
				t.Error(err)
			}
			each[i], _ = strconv.Atoi(string(stored.Bytes))
			total += each[i]
			runtime.Gosched()
		}
		return each, total
	}
	running, stop := context.WithCancel(ctx)
	watching.Go(func() {
		for running.Err() == nil {
			if each, total := balances(f.Begin()); total != 0 {
				t.Errorf("a snapshot holds %v", each)
				return
			}
		}
	})
	watching.Go(func() {
		for running.Err() == nil {
			if err := f.Compact(ctx); err != nil {
				t.Error(err)
				return
			}
		}
	})
	writing.Wait()
	stop()
	watching.Wait()
	f.crash()
	f.open()
	each, _ := balances(f.Begin())
	for i, balance := range each {
		if int64(balance) != moved[i].Load() {
			t.Errorf("account %d holds %d, want %d", i, balance, moved[i].Load())
		}
	}
}

func TestLocksAcrossShards(t *testing.T) {
	f := newFixture(t, 1<<20)
	lock := func(txn *shard.Txn, row string, mode locks.Mode, patience time.Duration) error {
		_, err := txn.Lock(ctx, key(row), mode, patience)
		return err
	}
	expect := func(got, want error) {
		t.Helper()
		if !errors.Is(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	wait := func(txn *shard.Txn, row string, mode locks.Mode) chan error {
		before, done := f.LockWaits(), make(chan error, 1)
		go func() { done <- lock(txn, row, mode, time.Minute) }()
		for f.LockWaits() == before && len(done) == 0 {
			runtime.Gosched()
		}
		return done
	}
	first, second, third := f.Begin(), f.Begin(), f.Begin()

	expect(lock(first, "a", locks.Exclusive, 0), nil)
	expect(lock(second, "z", locks.Exclusive, 0), nil)
	expect(lock(second, "a", locks.Shared, 0), locks.ErrBusy)
	expect(lock(second, "a", locks.Shared, time.Millisecond), locks.ErrTimeout)
	waiting := wait(first, "z", locks.Exclusive)
	expect(lock(second, "a", locks.Exclusive, time.Minute), locks.ErrDeadlock)
	second.Rollback()
	expect(<-waiting, nil)
	first.Rollback()

	// Two who share a lock and both want it for themselves; and nobody overtakes one who waits.
	expect(lock(first, "a", locks.Shared, 0), nil)
	expect(lock(second, "a", locks.Shared, 0), nil)
	waiting = wait(first, "a", locks.Exclusive)
	expect(lock(third, "a", locks.Shared, 0), locks.ErrBusy)
	expect(lock(second, "a", locks.Exclusive, time.Minute), locks.ErrDeadlock)
	second.Rollback()
	expect(<-waiting, nil)

	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	_, err := third.Lock(cancelled, key("a"), locks.Shared, time.Minute)
	expect(err, context.Canceled)
	first.Rollback()
	expect(lock(second, "a", locks.Exclusive, 0), nil)
}
