package sqltest

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/go-sql-driver/mysql"

	"cellar/sqlfront/grammar"
)

// OracleVariable names the environment variable that holds the DSN of a real MySQL. If it is set,
// scripts run there in place of Cellar, in the DSN's database, which is dropped and made anew.
const OracleVariable = "CELLAR_TEST_ORACLE"

// RunScript runs a datadriven script on a new server, with the statement cache and without. Its input is statements with semicolons between
// them, and its commands are
//
//	sql              print the rows of each statement, or its error
//	exec             print the affected rows and the insert id of each
//	plan             print the table, type, key and notes from the EXPLAIN of each
//	start            send one statement, and return once it waits for a lock
//	await            print the answer to the statement that was started
//	advance by=1h    move the server's clock
//	restart          stop the server and start it again
//	disconnect       hang up
//
// They take the arguments
//
//	conn=name        use another connection, opened on first use as root or as user=name, whose password is its name
//	names            print the names of the columns too
//	codes            leave the messages out of errors
//	cellar           expect an answer that differs from MySQL's, so the oracle runs it but is not compared
//
// The oracle skips plans, and any script that starts with the line "# cellar".
func RunScript(t *testing.T, path string) {
	t.Helper()
	dsn := os.Getenv(OracleVariable)
	// Both routes must give the one answer.
	for _, cache := range []string{"ON", "OFF"} {
		s := &script{t: t, cache: cache, connections: map[string]*Conn{}, started: map[string]chan string{}}
		if dsn == "" {
			s.server = Start(t)
		} else {
			s.useOracle(dsn, path)
		}
		if datadriven.RunTest(t, path, s.run); dsn != "" {
			return
		}
	}
}

type script struct {
	t *testing.T
	// Either server or oracle is set.
	server      *Server
	oracle      *mysql.Config
	cache       string
	connections map[string]*Conn
	started     map[string]chan string
}

func (s *script) useOracle(dsn, path string) {
	text, err := os.ReadFile(path) //nolint:gosec // The test names its own script.
	check(s.t, err)
	if strings.HasPrefix(string(text), "# cellar\n") {
		s.t.Skip("MySQL lacks what the script tests")
	}
	s.oracle, err = mysql.ParseDSN(dsn)
	check(s.t, err)
	bare := s.oracle.Clone()
	bare.DBName = ""
	c, name := Connect(s.t, bare), grammar.QuoteName(s.oracle.DBName)
	c.Exec("DROP DATABASE IF EXISTS " + name)
	c.Exec("CREATE DATABASE " + name + " COLLATE utf8mb4_0900_ai_ci")
}

func (s *script) connection(t *testing.T, d *datadriven.TestData, name string) *Conn {
	if s.connections[name] == nil {
		var config *mysql.Config
		if s.server != nil {
			config = s.server.Config()
			config.Params = map[string]string{"statement_cache": s.cache}
		} else {
			config = s.oracle.Clone()
		}
		if d.MaybeScanArgs(t, "user", &config.User) {
			config.Passwd = config.User
		}
		check(t, config.Apply(mysql.Charset("utf8mb4", "utf8mb4_0900_ai_ci")))
		s.connections[name] = Connect(s.t, config)
	}
	return s.connections[name]
}

var errorMessage = regexp.MustCompile(`(?m)^(ERROR \d+ \(\w+\)).*$`)

func (s *script) run(t *testing.T, d *datadriven.TestData) string {
	var name string
	d.MaybeScanArgs(t, "conn", &name)
	output := s.command(t, d, name)
	if s.oracle != nil {
		output = strings.NewReplacer("'"+s.oracle.DBName+".", "'"+Database+".", "`"+s.oracle.DBName+"`", "`"+Database+"`", " "+s.oracle.DBName+".", " "+Database+".").Replace(output)
	}
	switch {
	case s.oracle != nil && (d.Cmd == "plan" || d.HasArg("cellar")):
		return d.Expected
	case d.HasArg("codes"):
		return errorMessage.ReplaceAllString(output, "$1")
	}
	return output
}

func (s *script) command(t *testing.T, d *datadriven.TestData, name string) string {
	switch d.Cmd {
	case "sql":
		c := s.connection(t, d, name)
		return eachStatement(d.Input, func(statement string) string { return c.answer(d.HasArg("names"), statement, nil) })
	case "exec":
		return eachStatement(d.Input, s.connection(t, d, name).counts)
	case "plan":
		return eachStatement(d.Input, s.connection(t, d, name).plan)
	case "start":
		return s.start(s.connection(t, d, name), name, d.Input)
	case "await":
		return <-s.started[name]
	case "advance":
		var text string
		d.ScanArgs(t, "by", &text)
		by, err := time.ParseDuration(text)
		check(t, err)
		s.server.Advance(by)
	case "restart":
		if s.server != nil {
			s.server.Restart()
		}
		clear(s.connections)
	case "disconnect":
		s.connection(t, d, name).Close()
		delete(s.connections, name)
	default:
		d.Fatalf(t, "unknown command %q", d.Cmd)
	}
	return ""
}

func eachStatement(text string, run func(string) string) string {
	var output strings.Builder
	for text != "" {
		var statement string
		statement, text = grammar.Split(text, grammar.Mode{})
		if answer := run(statement); answer != "" {
			output.WriteString(answer + "\n")
		}
	}
	return output.String()
}

// start sends a statement, and waits until one more statement than before waits for a lock.
func (s *script) start(c *Conn, name, statement string) string {
	waits := s.lockWaits()
	before, answer := waits(), make(chan string, 1)
	s.started[name] = answer
	go func() { answer <- c.Query(statement) }()
	for waits() <= before {
		if len(answer) > 0 {
			return "did not wait"
		}
		runtime.Gosched()
	}
	return ""
}

func (s *script) lockWaits() func() int {
	if s.server != nil {
		return s.server.LockWaits
	}
	c := Connect(s.t, s.oracle)
	return func() (n int) {
		check(s.t, c.QueryRowContext(context.Background(), `SELECT (SELECT COUNT(DISTINCT requesting_thread_id) FROM performance_schema.data_lock_waits) +
			(SELECT COUNT(*) FROM performance_schema.metadata_locks WHERE lock_status = 'PENDING')`).Scan(&n))
		return n
	}
}

func (c *Conn) counts(statement string) string {
	result, err := c.ExecContext(context.Background(), statement)
	if err != nil {
		return describe(err)
	}
	// The driver has both numbers from the OK packet.
	affected, _ := result.RowsAffected()
	if id, _ := result.LastInsertId(); id != 0 {
		return fmt.Sprintf("%d affected, id %d", affected, id)
	}
	return fmt.Sprintf("%d affected", affected)
}

func (c *Conn) plan(statement string) string {
	const table, method, key, notes = 2, 4, 6, 11
	lines := strings.Split(c.Query("EXPLAIN "+statement), "\n")
	for i, line := range lines {
		if f := strings.Split(line, "\t"); len(f) > notes {
			lines[i] = strings.TrimSuffix(strings.Join([]string{f[table], f[method], f[key], f[notes]}, "\t"), "\tNULL")
		}
	}
	return strings.Join(lines, "\n")
}
