package main

import (
	"database/sql"
	"fmt"
	"hash/crc32"
	"strings"
	"sync"
	"testing"
	"time"
)

// schemaChanges work on the table named source, and end where they began.
var schemaChanges = []string{
	"CREATE TABLE a (id INT PRIMARY KEY, n INT, s VARCHAR(200), KEY by_n (n)) SELECT * FROM source",
	"CREATE TABLE b (id INT PRIMARY KEY, a_id INT, UNIQUE KEY (a_id), CHECK (id > 0)) FAMILY attrs DYNAMIC VERSIONS 3",
	"INSERT INTO b (id, a_id, attrs) SELECT id, id, JSON_OBJECT('n', n) FROM source",
	"ALTER TABLE b ADD CONSTRAINT to_a FOREIGN KEY (a_id) REFERENCES a (id)",
	"CREATE UNIQUE INDEX by_s ON a (s)",
	"ALTER TABLE a ADD COLUMN c INT NOT NULL DEFAULT 7, MODIFY n VARCHAR(20), ADD KEY by_c (c, n)",
	"ALTER TABLE a DROP COLUMN s, DROP KEY by_n",
	"RENAME TABLE a TO swap, b TO a, swap TO b",
	"ALTER TABLE a DROP FOREIGN KEY to_a, DROP FAMILY attrs",
	"ALTER TABLE b PARTITION BY KEY (id) PARTITIONS 4",
	"TRUNCATE TABLE b",
	"DROP TABLE a, b",
}

// describeDatabase returns every table's definition, and a digest of its rows.
func describeDatabase(t *testing.T, db *sql.DB) string {
	t.Helper()
	var description []string
	for _, table := range query(t, db, "SHOW TABLES") {
		checkTable(t, db, table)
		rows := query(t, db, "SELECT * FROM "+table+" ORDER BY id")
		description = append(description, query(t, db, "SHOW CREATE TABLE "+table)...)
		description = append(description, fmt.Sprintf("%d rows, %x", len(rows), crc32.ChecksumIEEE([]byte(strings.Join(rows, "\n")))))
	}
	return strings.Join(description, "\n")
}

// A run without kills shows what each statement leaves, and how long it takes. In the others, a
// kill falls within that time, and must leave what was there before the statement or after it.
func TestKillsLeaveEachSchemaChangeWholeOrUndone(t *testing.T) {
	t.Parallel()
	n, random := startWithDatabase(t), newRandom(0)
	db := n.open()
	var rows []string
	for id := 1; id <= 3000; id++ {
		rows = append(rows, fmt.Sprintf("(%d, %d, '%0200[1]d')", id, random.IntN(100)))
	}
	mustExec(t, db, "CREATE TABLE source (id INT PRIMARY KEY, n INT, s VARCHAR(200))", "INSERT INTO source VALUES "+strings.Join(rows, ","))

	states, lengths := []string{describeDatabase(t, db)}, []time.Duration{}
	for i, statement := range schemaChanges {
		began := time.Now()
		mustExec(t, db, statement)
		lengths, states = append(lengths, time.Since(began)), append(states, describeDatabase(t, db))
		if states[i+1] == states[i] {
			t.Fatalf("%s changes nothing that the test can see", statement)
		}
	}
	passes := 2
	if testing.Short() {
		passes = 1
	}
	for range passes {
		for i, statement := range schemaChanges {
			ended := make(chan error)
			go func() {
				_, err := db.Exec(statement)
				ended <- err
			}()
			time.Sleep(time.Duration(random.Int64N(int64(lengths[i]))))
			n.kill()
			err := <-ended
			n.start()
			db = n.open()
			got := describeDatabase(t, db)
			if errorNumber(err) == lostConnection && got == states[i] {
				t.Logf("undone: %s", statement)
				mustExec(t, db, statement)
				got = describeDatabase(t, db)
			}
			if errorNumber(err) > 0 || got != states[i+1] {
				t.Fatalf("%s ended with %v, and left\n%s\nin place of\n%s", statement, err, got, states[i+1])
			}
		}
	}
}

// Rows are rolled back or deleted, so that the table cannot tell recovery which numbers were used.
func TestAutoIncrementNeverRepeatsAcrossKills(t *testing.T) {
	t.Parallel()
	n, random := startWithDatabase(t), newRandom(0)
	mustExec(t, n.open(), "CREATE TABLE t (id BIGINT AUTO_INCREMENT PRIMARY KEY, v INT)")
	var used sync.Map
	take := func(db *sql.DB, commit bool) error {
		tx, err := db.Begin()
		if err != nil {
			return err
		}
		defer tx.Rollback()
		result, err := tx.Exec("INSERT INTO t (v) VALUES (1)")
		if err != nil {
			return err
		}
		id, err := result.LastInsertId()
		if _, repeated := used.LoadOrStore(id, true); err != nil || repeated {
			t.Errorf("got the number %d again, or %v", id, err)
		}
		if !commit {
			return tx.Rollback()
		}
		if err := tx.Commit(); err != nil {
			return err
		}
		_, err = db.Exec("DELETE FROM t WHERE id = ?", id)
		return err
	}
	for range 6 {
		db := n.open()
		n.killAmid(random, 1+random.IntN(1500), func() error { return take(db, true) }, func() error { return take(db, false) })
		n.start()
	}
}
