package main

import (
	"context"
	"database/sql"
	"net"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"cellar/cmd/internal/child"
	"cellar/cmd/internal/installed"
)

// systemPython is the one that sees Debian's packages.
const systemPython = "/usr/bin/python3"

// The session of the command-line clients, and what it prints.
const (
	clientScript = `CREATE DATABASE shop;
USE shop;
CREATE TABLE items (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20), price DECIMAL(6,2), KEY (name));
SET NAMES utf8mb4;
INSERT INTO items (name, price) VALUES ('Café', 1.5), ('tea; green', NULL);
BEGIN; DELETE FROM items; ROLLBACK;
SELECT * FROM items ORDER BY id;
SELECT CURRENT_USER() AS who, id FROM items WHERE name = 'cafe';
ALTER USER root REQUIRE SSL;
`
	clientOutput = "id\tname\tprice\n1\tCafé\t1.50\n2\ttea; green\tNULL\nwho\tid\nroot@%\t1\n"
)

func TestThePrintedCommandLogsInWithEitherClient(t *testing.T) {
	t.Parallel()
	for program, version := range map[string]string{"mysql": "Ver 9.", "mariadb": "MariaDB"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			installed.Need(t, version, program, "--version")
			n := newNode(t)
			n.dir = filepath.Join(n.dir, `it's $HOME "here"`)
			n.flags = append(n.flags, "--data", n.dir)
			n.variables = []string{rootPasswordVariable + "= pä\"ss\\n # 'w\tord\n\\"}
			n.start()
			arguments := n.awaitOutput(`Connect with:\n +mysql (.*)\n`)[0]

			run := func(script, want string) {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				command := exec.CommandContext(ctx, "sh", "-c", "exec "+program+" "+arguments)
				command.Env, command.Stdin = child.Environment("HOME="+t.TempDir()), strings.NewReader(script)
				if output, err := command.CombinedOutput(); err != nil || string(output) != want {
					t.Fatalf("got %v and\n%s", err, output)
				}
			}
			run(clientScript, clientOutput)
			run("SELECT 'over TLS' AS how", "how\nover TLS\n")
		})
	}
}

func TestGoDriverRoundTripsItsTypes(t *testing.T) {
	t.Parallel()
	n := startWithDatabase(t)
	mustExec(t, n.open(), "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, u BIGINT UNSIGNED, f DOUBLE, s TEXT, b BLOB, d DATETIME(6), ok BOOL, absent INT)")
	type row struct {
		u      uint64
		f      float64
		s      string
		b      []byte
		d      time.Time
		ok     bool
		absent sql.NullInt32
	}
	want := row{u: 1<<64 - 1, f: 0.1, s: "it's \\ 🍇", b: []byte{0, 0xff, '\''}, d: time.Date(2024, 2, 29, 1, 2, 3, 4000, time.UTC), ok: true}
	for _, asText := range []bool{false, true} {
		db := n.open(func(config *mysql.Config) error {
			config.ParseTime, config.InterpolateParams = true, asText
			return nil
		})
		result, err := db.Exec("INSERT INTO t VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", want.u, want.f, want.s, want.b, want.d, want.ok, want.absent)
		if err != nil {
			t.Fatal(err)
		}
		id, err := result.LastInsertId()
		if err != nil {
			t.Fatal(err)
		}
		var got row
		err = db.QueryRow("SELECT u, f, s, b, d, ok, absent FROM t WHERE id = ?", id).Scan(&got.u, &got.f, &got.s, &got.b, &got.d, &got.ok, &got.absent)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("as text %v: got %v and %v, want %v", asText, got, err, want)
		}
	}
}

func TestPyMySQLWorksWithItsDefaults(t *testing.T) {
	t.Parallel()
	installed.Need(t, "", systemPython, "-c", "import pymysql, cryptography")
	n := newNode(t)
	n.start()
	_, port, _ := net.SplitHostPort(n.sqlAddr)
	if _, err := child.Run(t.Context(), systemPython, "testdata/pymysql_session.py", port, n.password()); err != nil {
		t.Fatal(err)
	}
}

func TestSysbenchRunsEveryWorkload(t *testing.T) {
	t.Parallel()
	installed.Need(t, "sysbench", "sysbench", "--version")
	n := startWithDatabase(t)
	// An account of its own makes sysbench send the password, which a second login need not.
	db := n.open()
	mustExec(t, db, "CREATE USER sbtest IDENTIFIED BY 'password'", "GRANT ALL ON test.* TO sbtest")
	host, port, _ := net.SplitHostPort(n.sqlAddr)
	run := func(workload string, arguments ...string) string {
		output, err := child.Run(t.Context(), "sysbench", append([]string{"oltp_" + workload, "--db-driver=mysql", "--mysql-host=" + host, "--mysql-port=" + port,
			"--mysql-password=password", "--mysql-db=test", "--table-size=2000", "--threads=4", "--events=100", "--time=0"}, arguments...)...)
		if err != nil {
			t.Fatalf("%s: %v", workload, err)
		}
		return output
	}
	finished := regexp.MustCompile(`(?s)transactions: +100 .*reconnects: +0 `)
	runEach := func(workloads ...string) {
		for _, workload := range workloads {
			for _, mode := range []string{"auto", "disable"} {
				if output := run(workload, "--db-ps-mode="+mode, "run"); !finished.MatchString(output) {
					t.Errorf("%s printed\n%s", workload, output)
				}
			}
		}
	}
	run("read_write", "prepare")
	runEach("point_select", "read_only", "update_index", "update_non_index", "write_only", "read_write", "insert")
	expectRows(t, db, "SELECT COUNT(*) FROM sbtest1", "2200")
	runEach("delete")
	checkTable(t, db, "sbtest1")
	run("read_write", "cleanup")
	expectRows(t, db, "SHOW TABLES")
}
