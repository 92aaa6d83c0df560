package main

import (
	"database/sql"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	bankAccounts   = 30
	openingBalance = 1000
	tellers        = 6
)

// transfer moves money, stamps both accounts with a number of its own, and adds a row to the ledger.
type transfer struct{ id, source, target, amount int }

func (x transfer) String() string { return fmt.Sprint(x.id, x.source, x.target, x.amount) }

// bank is what the clients know of the transfers.
type bank struct {
	t *testing.T

	mu     sync.Mutex
	lastID int
	// committed must be in the ledger, and uncertain may be: their commit got no answer.
	committed, uncertain map[int]transfer
}

func TestKillsLoseNoTransferAndSplitNone(t *testing.T) {
	t.Parallel()
	kills := 8
	if testing.Short() {
		kills = 3
	}
	for stream, kind := range []struct{ name, clause string }{{"plain", ""}, {"entity", " PARTITION BY KEY (id) PARTITIONS 8"}} {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			n, random := startWithDatabase(t), newRandom(stream)
			b := &bank{t: t, committed: map[int]transfer{}, uncertain: map[int]transfer{}}
			b.create(n.open(), kind.clause)
			for range kills {
				b.workUntilKilled(n, random)
				began := time.Now()
				if n.start(); random.IntN(2) == 0 {
					// Again, and then at some moment of a start.
					recovery := time.Since(began)
					b.workUntilKilled(n, random)
					n.launch()
					time.Sleep(time.Duration(random.Int64N(int64(recovery))))
					n.kill()
					n.start()
				}
				b.verify(n.open())
			}
		})
	}
}

func (b *bank) create(db *sql.DB, clause string) {
	mustExec(b.t, db,
		"CREATE TABLE accounts (id INT PRIMARY KEY, balance INT NOT NULL, stamp INT NOT NULL, KEY by_balance (balance), UNIQUE KEY by_stamp (stamp))"+clause,
		"CREATE TABLE ledger (id INT PRIMARY KEY, source INT, target INT, amount INT, receipt INT, note TEXT, KEY by_source (source), UNIQUE KEY by_receipt (receipt))"+clause)
	for id := range bankAccounts {
		mustExec(b.t, db, fmt.Sprintf("INSERT INTO accounts VALUES (%d, %d, %d)", id, openingBalance, -id))
	}
}

// workUntilKilled kills the node after a random number of transfers, while others are in flight.
func (b *bank) workUntilKilled(n *node, random *rand.Rand) {
	db := n.open()
	defer db.Close()
	db.SetMaxIdleConns(tellers + 2)
	work := []func() error{func() error { return b.audit(db) }}
	for range tellers {
		own := newRandom(random.Int())
		work = append(work, func() error { return b.transfer(db, own) })
	}
	if random.IntN(3) == 0 {
		// It replaces the shards' files.
		work = append(work, func() error {
			_, err := db.Exec("OPTIMIZE TABLE accounts")
			return err
		})
	}
	n.killAmid(random, 50+random.IntN(600), work...)
}

// killAmid repeats each piece of work on a goroutine of its own, and kills the node soon after a
// number of them are done. Work may fail only by losing its connection, and only then.
func (n *node) killAmid(random *rand.Rand, count int, work ...func() error) {
	n.t.Helper()
	outcomes := make(chan error)
	for _, do := range work {
		go func() {
			for err := error(nil); err == nil; outcomes <- err {
				err = do()
			}
		}()
	}
	var killing *time.Timer
	process, killed := n.process, make(chan struct{})
	for running := len(work); running > 0; count-- {
		err := <-outcomes
		if killing == nil && (count == 0 || err != nil) {
			killing = time.AfterFunc(time.Duration(random.IntN(2000))*time.Microsecond, func() {
				close(killed)
				_ = process.Kill()
			})
		}
		if err == nil {
			continue
		}
		running--
		select {
		case <-killed:
			if errorNumber(err) == lostConnection {
				continue
			}
		default:
		}
		n.t.Errorf("a client failed: %v", err)
	}
	if _ = n.awaitEnd(); n.t.Failed() {
		n.t.FailNow()
	}
}

// audit reads all balances through their index while they change.
func (b *bank) audit(db *sql.DB) error {
	var count, total int
	err := db.QueryRow("SELECT COUNT(*), SUM(balance) FROM accounts WHERE balance > -1000000").Scan(&count, &total)
	if err == nil && (count != bankAccounts || total != bankAccounts*openingBalance) {
		b.t.Errorf("an audit found %d in %d accounts", total, count)
	}
	return err
}

func (b *bank) transfer(db *sql.DB, random *rand.Rand) error {
	b.mu.Lock()
	b.lastID++
	x := transfer{id: b.lastID, source: random.IntN(bankAccounts), amount: 1 + random.IntN(100)}
	b.mu.Unlock()
	x.target = (x.source + 1 + random.IntN(bankAccounts-1)) % bankAccounts

	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback()
	// The note is long, so that the write buffer fills and kills also fall amid flushes.
	_, err = tx.Exec(fmt.Sprintf("UPDATE accounts SET balance = balance - %d, stamp = %d WHERE id = %d", x.amount, 2*x.id, x.source))
	if err == nil {
		_, err = tx.Exec("INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?)", x.id, x.source, x.target, x.amount, -x.id, strings.Repeat("n", 8000))
	}
	if err == nil {
		_, err = tx.Exec("UPDATE accounts SET balance = balance + ?, stamp = ? WHERE id = ?", x.amount, 2*x.id+1, x.target)
	}
	const deadlock = 1213
	switch {
	case errorNumber(err) == deadlock:
		return nil
	case err != nil:
		return err
	case random.IntN(10) == 0:
		return tx.Rollback()
	}
	err = tx.Commit()
	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil {
		b.committed[x.id] = x
	} else {
		b.uncertain[x.id] = x
	}
	return err
}

func (b *bank) verify(db *sql.DB) {
	t := b.t
	// What recovery made of an uncertain transfer must hold from now on.
	for id, x := range b.uncertain {
		if len(query(t, db, fmt.Sprint("SELECT id FROM ledger WHERE id = ", id))) > 0 {
			b.committed[id] = x
		}
	}
	clear(b.uncertain)

	var ledger, accounts []string
	balances := slices.Repeat([]int{openingBalance}, bankAccounts)
	for _, id := range slices.Sorted(maps.Keys(b.committed)) {
		x := b.committed[id]
		ledger = append(ledger, x.String())
		balances[x.source] -= x.amount
		balances[x.target] += x.amount
	}
	for id, balance := range balances {
		accounts = append(accounts, fmt.Sprint(id, balance))
	}
	expectRows(t, db, "SELECT id, source, target, amount FROM ledger ORDER BY id", ledger...)
	expectRows(t, db, "SELECT id, balance FROM accounts ORDER BY id", accounts...)
	for table, columns := range map[string][]string{"accounts": {"balance", "stamp"}, "ledger": {"source", "receipt"}} {
		for _, column := range columns {
			compareIndexWithTable(t, db, table, column)
		}
		checkTable(t, db, table)
	}
}

func compareIndexWithTable(t *testing.T, db *sql.DB, table, column string) {
	t.Helper()
	usesIndex := func(text string) bool {
		return strings.Contains(strings.Join(query(t, db, "EXPLAIN "+text), "\n"), "by_"+column)
	}
	byRows := fmt.Sprintf("SELECT id, %s FROM %s WHERE id >= 0 ORDER BY id", column, table)
	byIndex := fmt.Sprintf("SELECT id, %s FROM %s WHERE %[1]s > -1000000000 ORDER BY id + 0", column, table)
	if usesIndex(byRows) || !usesIndex(byIndex) {
		t.Fatalf("only the second should use the index:\n%s\n%s", byRows, byIndex)
	}
	expectRows(t, db, byIndex, query(t, db, byRows)...)
}
