package ddl_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"cellar/sqlfront/sqltest"
)

// choices holds what each placeholder of a clause may become.
var choices = map[string][]string{
	"@c": {"a", "b", "c", "d", "e"},
	"@i": {"i", "j", "a", "b"},
	"@f": {"f", "g", "default", "e"},
	"@t": {"int", "bigint unsigned", "tinyint", "varchar(5)", "char(2)", "decimal(4,1)", "varbinary(4)", "text", "double", "varchar(9) collate utf8mb4_bin"},
	"@o": {"", "", "", "not null", "default 3", "not null default 1", "unique", "first", "after a"},
}

var (
	placeholder  = regexp.MustCompile(`@\w`)
	mysqlClauses = []string{
		"add @c @t @o", "add @c @t @o", "modify @c @t @o", "change @c @c @t @o", "drop @c", "rename column @c to @c", "alter @c set default 2",
		"add key (@c)", "add key @i (@c, @c)", "add unique @i (@c)", "add key (@c(2))", "drop key @i", "rename key @i to @i",
		"add primary key (@c)", "add primary key (@c, @c)", "drop primary key", "add check (@c is not null)", "drop check t_chk_1",
		"add @c int as (length(@c)) stored",
	}
	cellarClauses = []string{
		"add family @f (@c) versions 3", "add family @f dynamic", "alter family @f versions 2", "alter family @f (@c)", "drop family @f",
		"alter family @f ttl '1d'", "add @c @t family @f", "expire rows after '1d'", "expire rows none", "partition by key () partitions 3",
		"remove partitioning", "add key (@c) global sync",
	}
)

// eachAlteration passes seeded ALTER TABLE statements to step, after those that start a table afresh.
func eachAlteration(clauses []string, start, step func(statement string)) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(from []string) string { return from[random.IntN(len(from))] }
		start("drop table if exists t")
		start("create table t (a int, b varchar(5), c int)")
		start("insert into t values (1, '10', 7), (2, '9', null), (3, '25', 7)")
		for range 25 {
			items := []string{pick(clauses), pick(clauses)}[:1+random.IntN(2)]
			step("alter table t " + placeholder.ReplaceAllStringFunc(strings.Join(items, ", "), func(name string) string { return pick(choices[name]) }))
		}
	}
}

func contents(c *sqltest.Conn) string {
	first, _, _ := strings.Cut(c.Query("select * from t limit 1"), "\n")
	order := "1"
	for i := range strings.Count(first, "\t") {
		order += fmt.Sprint(", ", i+2)
	}
	return c.Query("show create table t") + "\n" + c.Query("select * from t order by "+order)
}

// Whatever is asked, a table stays sound, is as it was after an error, and prints as a statement that makes it again.
func TestAnyAlterationLeavesASoundTable(t *testing.T) {
	c := sqltest.Start(t).Connect()
	c.Exec("create database copy")
	applied := 0
	eachAlteration(append(cellarClauses, mysqlClauses...), func(statement string) { c.Exec(statement) }, func(statement string) {
		before := contents(c)
		if answer := c.Query(statement); answer != "" {
			if after := contents(c); after != before || strings.Contains(answer, "nternal") {
				t.Fatalf("%s: %s\nturned\n%s\ninto\n%s", statement, answer, before, after)
			}
			return
		}
		applied++
		c.Want("test.t\tcheck\tstatus\tOK", "check table t")
		c.Want("3", "select count(*) from t")
		printed := c.Query("show create table t")
		c.Exec("use copy")
		c.Exec(strings.TrimPrefix(printed, "t\t"))
		c.Want(printed, "show create table t")
		c.Exec("drop table t")
		c.Exec("use test")
	})
	if applied < 100 {
		t.Errorf("only %d statements were applied", applied)
	}
}

func TestAlterationsAgreeWithMySQL(t *testing.T) {
	dsn := os.Getenv(sqltest.OracleVariable)
	if dsn == "" {
		t.Skip(sqltest.OracleVariable + " names no server")
	}
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		t.Fatal(err)
	}
	c, oracle := sqltest.Start(t).Connect(), sqltest.Connect(t, config)
	oracle.Exec("alter database collate utf8mb4_0900_ai_ci")
	parted := false
	eachAlteration(mysqlClauses, func(statement string) {
		c.Exec(statement)
		oracle.Exec(statement)
		parted = false
	}, func(statement string) {
		if parted {
			return
		}
		// A statement with several faults may report any of them, so only what it leaves is compared.
		before, answer, wanted := contents(c), c.Query(statement), oracle.Query(statement)
		got, want := contents(c), contents(oracle)
		if parted = got != want; parted {
			t.Errorf("%s\n%s\nCellar: %s\n%s\nMySQL: %s\n%s", before, statement, answer, got, wanted, want)
		}
	})
}
