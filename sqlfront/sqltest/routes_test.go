package sqltest_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"cellar/sqlfront/sqltest"
)

var routeTables = []string{
	`CREATE TABLE parent (id INT PRIMARY KEY, name VARCHAR(4) UNIQUE)`,
	`CREATE TABLE t (
		id SMALLINT AUTO_INCREMENT PRIMARY KEY, n TINYINT NOT NULL DEFAULT 3, u INT UNSIGNED, d DECIMAL(5,2), f DOUBLE,
		c CHAR(3), s VARCHAR(4) COLLATE utf8mb4_bin, l VARCHAR(4) CHARACTER SET latin1, b VARBINARY(4), day DATE, e ENUM('a','b'), p INT,
		twice INT AS (n * 2) STORED, CHECK (n <> 7), KEY (n), UNIQUE (c), KEY (day, d), FOREIGN KEY (p) REFERENCES parent (id) ON DELETE SET NULL)`,
	`CREATE TABLE pairs (s VARCHAR(4), n INT, u BIGINT UNSIGNED, d DECIMAL(4,1), attrs JSON, PRIMARY KEY (s, n), KEY (u))
		FAMILY attrs DYNAMIC FAMILY money (d) VERSIONS 2 PARTITION BY KEY (s) PARTITIONS 4`,
}

// routeColumns lists the columns of each table, its key first.
var routeColumns = map[string][]string{
	"parent": {"id", "name"},
	"t":      {"id", "n", "u", "d", "f", "c", "s", "l", "b", "day", "e", "p"},
	"pairs":  {"s", "n", "u", "d", "attrs"},
}

var (
	usualValues = map[string][]string{
		"name": {"'a'", "'A'", "'b'", "'é'"}, "c": {"'a'", "'B'", "'c '", "'ss'", "'ß'", "NULL"}, "s": {"'a'", "'A'", "'b'", "'a '"},
		"l": {"'a'", "'é'"}, "b": {"'a'", "''"}, "e": {"'a'", "'B'"}, "day": {"'2020-01-02'", "'2020/1/3'", "NULL"},
		"d": {"1.5", "-2", "0.25", "999.9"}, "f": {"1.5", "2"}, "attrs": {`'{"a": 1}'`, `'{"b": [2], "a": "x"}'`, "NULL"},
	}
	oddValues = []string{
		"NULL", "0", "-1", "7", "127", "128", "-129", "4294967295", "9223372036854775807", "18446744073709551615", "1.0", "2.50", "-0.5", "0.125",
		"1e2", "''", "' '", "'2'", "'2x'", "'abcde'", "'abc  '", "'😀'", "'2020-02-30'", "'2020-01-02 10:00:00'", "TRUE", "20200102",
	}
)

// routeStatement builds one statement as text, and again with parameters.
type routeStatement struct {
	*rand.Rand
	text, prepared strings.Builder
	args           []any
}

func (s *routeStatement) pick(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s *routeStatement) write(words ...string) {
	for _, word := range words {
		s.text.WriteString(word)
		s.prepared.WriteString(word)
	}
}

func (s *routeStatement) value(column string) {
	literal := strconv.Itoa(1 + s.IntN(6))
	if s.IntN(8) == 0 {
		literal = s.pick(oddValues...)
	} else if usual := usualValues[column]; usual != nil {
		literal = s.pick(usual...)
	}
	var arg any = strings.Trim(literal, "'")
	if n, err := strconv.ParseInt(literal, 10, 64); err == nil {
		arg = n
	} else if f, err := strconv.ParseFloat(literal, 64); err == nil {
		arg = f
	} else if literal == "NULL" {
		arg = nil
	}
	s.text.WriteString(literal)
	s.prepared.WriteString("?")
	s.args = append(s.args, arg)
}

func (s *routeStatement) condition(column string) {
	switch s.write(column); s.IntN(6) {
	case 0:
		s.write(" BETWEEN ")
		s.value(column)
		s.write(" AND ")
	case 1:
		s.write(" IN (")
		s.value(column)
		s.write(", ")
		defer s.write(")")
	default:
		s.write(" ", s.pick("=", "=", "=", "<", "<=", ">", ">=", "<>"), " ")
	}
	s.value(column)
}

func (s *routeStatement) whereKey(table string, key []string) {
	s.write(" WHERE ")
	for i, column := range key {
		s.write(strings.Repeat(" AND ", min(i, 1)), column, " = ")
		s.value(column)
	}
	if s.IntN(4) == 0 {
		s.write(" AND ")
		s.condition(s.pick(routeColumns[table]...))
	}
}

func (s *routeStatement) draw() {
	table := s.pick("parent", "t", "t", "t", "pairs", "pairs")
	columns := routeColumns[table]
	key := columns[:1]
	if table == "pairs" {
		key = columns[:2]
	}
	switch kind := s.IntN(20); {
	case kind < 5:
		listed := []string{}
		for i, column := range columns {
			if s.IntN(10) < 4 || i < len(key) && s.IntN(10) < 9 {
				listed = append(listed, column)
			}
		}
		s.write(s.pick("INSERT", "INSERT", "INSERT IGNORE", "REPLACE"), " INTO ", table, " (", strings.Join(listed, ", "), ") VALUES ")
		for row := range 1 + s.IntN(5)/3 {
			s.write(strings.Repeat(", ", row), "(")
			for i, column := range listed {
				s.write(strings.Repeat(", ", min(i, 1)))
				s.value(column)
			}
			s.write(")")
		}
	case kind < 11:
		s.write("UPDATE ", table, " SET ")
		for i := range 1 + s.IntN(2) {
			column := s.pick(columns...)
			s.write(strings.Repeat(", ", i), column, " = ", s.pick("", "", column+" + ", column+" - "))
			s.value(column)
		}
		s.whereKey(table, key)
	case kind < 12:
		s.write("DELETE FROM ", table)
		s.whereKey(table, key)
	case kind < 14:
		s.write("SELECT ", s.pick("*", table+".*", s.pick(columns...)+" AS x"), " FROM ", table)
		s.whereKey(table, key)
		s.write(s.pick("", "", " FOR UPDATE", " FOR SHARE"))
	case kind < 19:
		column, direction := s.pick(columns[:len(columns)-1]...), s.pick("", " DESC")
		s.write("SELECT * FROM ", table, " WHERE ")
		s.condition(column)
		if s.write(" ORDER BY "); column != key[0] {
			s.write(column, direction, ", ")
		}
		s.write(strings.Join(key, direction+", "), direction, s.pick("", "", " LIMIT 2", " LIMIT 1, 2", " LIMIT 0"))
	default:
		s.write(s.pick("BEGIN", "COMMIT", "COMMIT", "ROLLBACK", "SET sql_mode = ''", "SET sql_mode = DEFAULT", "SET sql_mode = DEFAULT"))
	}
}

// observe returns all that a client can learn from a statement.
func observe(c *sqltest.Conn, statement string, args []any) (seen string) {
	if strings.HasPrefix(statement, "SELECT") {
		seen = c.Query(statement, args...)
	} else if result, err := c.ExecContext(context.Background(), statement, args...); err != nil {
		seen = err.Error()
	} else {
		affected, _ := result.RowsAffected()
		id, _ := result.LastInsertId()
		seen = fmt.Sprint("affected ", affected, " id ", id)
	}
	return seen + "\n" + c.Query("SHOW WARNINGS") + "\n" + c.Query("SELECT LAST_INSERT_ID()")
}

func TestCachedStatementsEqualPlannedOnes(t *testing.T) {
	cached, planned := sqltest.Start(t).Connect(), sqltest.Start(t).Connect()
	planned.Exec("SET statement_cache = OFF")
	for _, create := range routeTables {
		cached.Exec(create)
		planned.Exec(create)
	}
	random, count := rand.New(rand.NewPCG(1, 2)), 4000
	if testing.Short() {
		count /= 10
	}
	for i := range count {
		s := routeStatement{Rand: random}
		s.draw()
		statement := s.prepared.String()
		if i%2 == 0 {
			statement, s.args = s.text.String(), nil
		}
		if got, want := observe(cached, statement, s.args), observe(planned, statement, s.args); got != want {
			t.Fatalf("statement %d: %s %#v\ncached:  %s\nplanned: %s", i, statement, s.args, got, want)
		}
		for table := range routeColumns {
			if all := "SELECT * FROM " + table + " ORDER BY 1, 2"; i%20 == 0 {
				cached.Want(planned.Query(all), all)
			}
		}
	}
}

// The test above would pass if the cache declined everything.
func TestCommonStatementsSkipPlanning(t *testing.T) {
	c := sqltest.Start(t).Connect()
	for _, create := range routeTables {
		c.Exec(create)
	}
	c.Exec("INSERT INTO t (id, u, d) VALUES (1, 0, 0), (2, 0, 0)")
	for _, statement := range []string{
		"SELECT n, c FROM t WHERE id = 1",
		"SELECT * FROM t WHERE day = '2020-01-02' AND d > 1.5 ORDER BY d DESC LIMIT 3",
		"SELECT * FROM pairs WHERE s = 'a' AND n IN (1, 2) FOR UPDATE",
		"INSERT IGNORE INTO pairs (s, n, d) VALUES ('a', -1, 2.5)",
		"UPDATE t SET u = u + 1, d = d - 0.01, s = 'x' WHERE id = 2 AND n < 5",
		"DELETE FROM t WHERE c = 'z'",
	} {
		allocations := func(setting string) float64 {
			c.Exec("SET statement_cache = " + setting)
			return testing.AllocsPerRun(20, func() { c.Exec(statement) })
		}
		if with, without := allocations("ON"), allocations("OFF"); with > without/3 {
			t.Errorf("%s: %v allocations with the cache, and %v without", statement, with, without)
		}
	}
}

func TestCachedStatementsFollowSchemasAndGrants(t *testing.T) {
	s := sqltest.Start(t)
	root := s.Connect()
	for _, statement := range []string{
		"CREATE TABLE t (id INT PRIMARY KEY, a INT)", "INSERT INTO t VALUES (1, 10), (2, 20)",
		"CREATE USER clerk IDENTIFIED BY 'secret'", "GRANT SELECT, DELETE ON test.* TO clerk", "GRANT INSERT ON test.t TO clerk",
	} {
		root.Exec(statement)
	}
	config := s.Config()
	config.User, config.Passwd = "clerk", "secret"
	clerk := sqltest.Connect(t, config)
	refused := func(code, statement string) {
		t.Helper()
		if got := clerk.Query(statement); !strings.HasPrefix(got, "ERROR "+code) {
			t.Fatalf("%s: got %q, want error %s", statement, got, code)
		}
	}
	const get = "SELECT * FROM t WHERE id = 1"
	clerk.Want("1\t10", get)
	root.Exec("ALTER TABLE t ADD b INT DEFAULT 5")
	clerk.Want("1\t10\t5", get)

	clerk.Exec("DELETE FROM t WHERE id = 2")
	root.Exec("CREATE TABLE child (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES t (id))")
	root.Exec("INSERT INTO child VALUES (1)")
	refused("1451", "DELETE FROM t WHERE id = 1")

	clerk.Exec("INSERT INTO t (id) VALUES (3)")
	root.Exec("CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW SET NEW.a = 7")
	clerk.Exec("INSERT INTO t (id) VALUES (4)")
	clerk.Want("4\t7\t5", "SELECT * FROM t WHERE id = 4")

	root.Exec("REVOKE SELECT ON test.* FROM clerk")
	refused("1142", get)
}
