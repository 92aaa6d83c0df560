package main

import (
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"cellar/cmd/internal/child"
)

// asProgram, in the environment, makes the test binary be cellar. Tests so get the real process
// without a second build, and under the race detector when they are.
const asProgram = "RUN_AS_CELLAR"

// patience bounds every wait for a process. Only a failing test uses it up.
const patience = time.Minute

var seed = flag.Uint64("seed", 1, "chooses the work and the moments of the kills")

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func newRandom(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

// node is a data folder, and the process that last ran on it.
type node struct {
	t         *testing.T
	dir       string
	flags     []string
	variables []string

	process           *child.Process
	output            *output
	sqlAddr, httpAddr string
}

// newNode returns a node that is yet to be started. Its memory is so small that it flushes often.
func newNode(t *testing.T) *node {
	dir := filepath.Join(t.TempDir(), "data")
	return &node{t: t, dir: dir, flags: []string{"--data", dir, "--sql-addr=127.0.0.1:0", "--http-addr=127.0.0.1:0", "--memory=16MiB"}}
}

// startWithDatabase returns a running node that has a database named test.
func startWithDatabase(t *testing.T) *node {
	t.Helper()
	n := newNode(t)
	n.start()
	mustExec(t, n.openAs("root", n.password(), ""), "CREATE DATABASE test")
	return n
}

// output collects what a process prints.
type output struct {
	mu      sync.Mutex
	text    strings.Builder
	changed chan struct{}
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	select {
	case o.changed <- struct{}{}:
	default:
	}
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

var troublePattern = regexp.MustCompile(`level=ERROR|DATA RACE|panic`)

// launch starts the process, and does not wait for it.
func (n *node) launch() {
	n.t.Helper()
	self, err := os.Executable()
	if err != nil {
		n.t.Fatal(err)
	}
	printed := &output{changed: make(chan struct{}, 1)}
	command := exec.Command(self, append([]string{"start"}, n.flags...)...)
	command.Env = append(child.Environment(asProgram+"=1"), n.variables...)
	command.Dir, command.Stdout, command.Stderr = n.t.TempDir(), printed, printed
	process, err := child.Start(command)
	if err != nil {
		n.t.Fatal(err)
	}
	n.process, n.output = process, printed
	n.t.Cleanup(func() {
		_ = process.Stop(syscall.SIGKILL)
		if troublePattern.MatchString(printed.String()) {
			n.t.Errorf("the server was in trouble:\n%s", printed)
		}
	})
}

// awaitOutput returns the groups of a pattern, once the process has printed a match.
func (n *node) awaitOutput(pattern string) []string {
	n.t.Helper()
	for deadline := time.After(patience); ; {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(n.output.String()); match != nil {
			return match[1:]
		}
		select {
		case <-n.output.changed:
		case <-n.process.Ended:
			n.t.Fatalf("the server ended with %v:\n%s", n.process.Wait(), n.output)
		case <-deadline:
			n.t.Fatalf("the server did not print %q:\n%s", pattern, n.output)
		}
	}
}

func (n *node) start() {
	n.t.Helper()
	n.launch()
	addresses := n.awaitOutput(`(?s)Cellar is ready.* sql +(\S+)\n.* http +(\S+)\n`)
	n.sqlAddr, n.httpAddr = addresses[0], addresses[1]
}

// awaitEnd returns how the process ended.
func (n *node) awaitEnd() error {
	n.t.Helper()
	select {
	case <-n.process.Ended:
	case <-time.After(patience):
		n.t.Fatalf("the server runs on:\n%s", n.output)
	}
	return n.process.Wait()
}

// expectRefusal starts the process, which must fail and say each of some things.
func (n *node) expectRefusal(phrases ...string) {
	n.t.Helper()
	n.launch()
	err := n.awaitEnd()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(n.output.String(), phrase) {
			n.t.Errorf("got %v and %q, want a failure that says %q", err, n.output, phrase)
		}
	}
}

func (n *node) signal(signal os.Signal) {
	n.t.Helper()
	if err := n.process.Signal(signal); err != nil {
		n.t.Fatalf("%v:\n%s", err, n.output)
	}
}

func (n *node) stop(signal os.Signal) {
	n.t.Helper()
	n.signal(signal)
	if err := n.awaitEnd(); err != nil {
		n.t.Fatalf("the server stopped with %v:\n%s", err, n.output)
	}
}

func (n *node) kill() {
	n.t.Helper()
	n.signal(syscall.SIGKILL)
	_ = n.awaitEnd()
}

func (n *node) path(name string) string { return filepath.Join(n.dir, name) }

func (n *node) read(name string) string {
	n.t.Helper()
	text, err := os.ReadFile(n.path(name))
	if err != nil {
		n.t.Fatal(err)
	}
	return string(text)
}

func (n *node) write(name, text string) {
	n.t.Helper()
	if err := os.WriteFile(n.path(name), []byte(text), 0o600); err != nil {
		n.t.Fatal(err)
	}
}

// password returns root's, if it needs no escapes.
func (n *node) password() string {
	n.t.Helper()
	_, rest, _ := strings.Cut(n.read(clientFileName), `password="`)
	password, _, _ := strings.Cut(rest, `"`)
	return password
}

func (n *node) open(options ...mysql.Option) *sql.DB {
	n.t.Helper()
	return n.openAs("root", n.password(), "test", options...)
}

func (n *node) openAs(user, password, database string, options ...mysql.Option) *sql.DB {
	n.t.Helper()
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd, config.DBName = "tcp", n.sqlAddr, user, password, database
	config.ReadTimeout, config.Logger = patience, &mysql.NopLogger{}
	err := config.Apply(options...)
	if err != nil {
		n.t.Fatal(err)
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		n.t.Fatal(err)
	}
	db := sql.OpenDB(connector)
	n.t.Cleanup(func() { db.Close() })
	return db
}

func mustExec(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			t.Fatalf("%.200s: %v", statement, err)
		}
	}
}

// query returns each row as its values, with spaces between them.
func query(t *testing.T, db *sql.DB, text string) (lines []string) {
	t.Helper()
	rows, err := db.Query(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	defer rows.Close()
	names, err := rows.Columns()
	for err == nil && rows.Next() {
		values, targets := make([]string, len(names)), make([]any, len(names))
		for i := range targets {
			targets[i] = textOrNull{&values[i]}
		}
		err = rows.Scan(targets...)
		lines = append(lines, strings.Join(values, " "))
	}
	if err := errors.Join(err, rows.Err()); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return lines
}

type textOrNull struct{ text *string }

func (v textOrNull) Scan(value any) error {
	scanned := sql.NullString{}
	err := scanned.Scan(value)
	if *v.text = scanned.String; !scanned.Valid {
		*v.text = "NULL"
	}
	return err
}

func expectRows(t *testing.T, db *sql.DB, text string, want ...string) {
	t.Helper()
	got := query(t, db, text)
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			t.Fatalf("%s: from row %d got %q, want %q", text, i, got[i:min(i+3, len(got))], want[i:min(i+3, len(want))])
		}
	}
}

func checkTable(t *testing.T, db *sql.DB, table string) {
	t.Helper()
	expectRows(t, db, "CHECK TABLE "+table, fmt.Sprintf("test.%s check status OK", table))
}

// errorNumber returns the number that the server sent, 0 for success, or lostConnection.
func errorNumber(err error) int {
	if known, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return int(known.Number)
	} else if err != nil {
		return lostConnection
	}
	return 0
}

const lostConnection = -1
