package sqltest_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync"
	"testing"

	"cellar/sqlfront/sqltest"
)

func TestSeveralStatementsStopAtAnError(t *testing.T) {
	config := sqltest.Start(t).Config()
	c := sqltest.Connect(t, config)
	if got := c.Query("select 1; select 2"); !strings.HasPrefix(got, "ERROR 1064") {
		t.Errorf("without the client's consent: %s", got)
	}
	config.MultiStatements = true
	c = sqltest.Connect(t, config)
	c.Want("1\n2\nERROR 1062 (23000): Duplicate entry '1' for key 't.PRIMARY'",
		"create table t (id int primary key); select 1; insert into t values (1); select 2; insert into t values (1); insert into t values (2)")
	c.Want("1", "select * from t; -- and nothing more")
	c.Want("", "/*!999999 for another server */")
	c.Want("ERROR 1065 (42000): Query was empty", "")
}

func TestPreparedStatements(t *testing.T) {
	c := sqltest.Start(t).Connect()
	c.Exec("create table t (id bigint unsigned primary key, s text, b blob, x double, d decimal(5,2)) family f dynamic")
	c.Exec("insert into t (id, s, b, x, d) values (?, ?, ?, ?, ?)", uint64(1<<63), "'é'", []byte{0xff, 0}, 0.5, "1.25")
	c.Want("9223372036854775808\t'é'\tFF00\t0.5\t1.25\tNULL", "select id, s, hex(b), x, d, ? from t where s = ? limit ?", nil, "'E'", 1)
	c.Want("3", "update t set f = json_set('{}', ?, ?) where id = ? returning f->>'$.q' + ?", "$.q", 1, uint64(1<<63), 2)
	c.Want("1", "select json_extract(f, ?) from t", "$.q")
	if plan := c.Query("explain select json_extract(f, ?) from t", "$.q"); !strings.HasSuffix(plan, `Keys of f: ["q"]`) {
		t.Errorf("a bound path does not narrow the read: %s", plan)
	}
	c.Exec("create procedure echo(n int) select n")
	c.Want("7", "call echo(?)", 7)
	c.Want("ERROR 1146 (42S02): Table 'test.nope' doesn't exist", "select * from nope where id = ?", 1)

	statement, err := c.PrepareContext(context.Background(), "select count(*) from t where id > ?")
	if err != nil {
		t.Fatal(err)
	}
	c.Exec("use information_schema")
	var count int
	if err := errors.Join(statement.QueryRowContext(context.Background(), 0).Scan(&count), statement.Close()); err != nil || count != 1 {
		t.Errorf("a statement must keep its database: %d, %v", count, err)
	}
}

// blocked starts a statement, and returns once it waits for a lock.
func blocked(s *sqltest.Server, c *sqltest.Conn, statement string) <-chan string {
	before, answer := s.LockWaits(), make(chan string, 1)
	go func() { answer <- c.Query(statement) }()
	for s.LockWaits() == before && len(answer) == 0 {
		runtime.Gosched()
	}
	return answer
}

func TestAKilledStatementLeavesNothing(t *testing.T) {
	s := sqltest.Start(t)
	holder, victim := s.Connect(), s.Connect()
	holder.Exec("create table t (id int primary key, n int)")
	holder.Exec("insert into t values (1,0), (2,0), (3,0)")
	id := victim.Query("select connection_id()")
	holder.Exec("begin")
	holder.Exec("update t set n = 9 where id = 3")
	victim.Exec("begin")
	victim.Exec("update t set n = 1 where id = 1")

	const update = "update t set n = n + 10 order by id"
	answer := blocked(s, victim, update)
	holder.Want(update, "select info from information_schema.processlist where id = "+id)
	holder.Exec("kill query " + id)
	if got := <-answer; got != "ERROR 1317 (70100): Query execution was interrupted" {
		t.Fatal(got)
	}
	victim.Want("1\n0\n0", "select n from t order by id")

	answer = blocked(s, victim, update)
	holder.Exec("kill " + id)
	if got := <-answer; got != "ERROR: connection lost" {
		t.Fatal(got)
	}
	holder.Want("0\n0\n9", "select n from t order by id for update")
	holder.Want("ERROR 1094 (HY000): Unknown thread id: 999999", "kill 999999")
}

func TestASlowQueryTimesOut(t *testing.T) {
	c := sqltest.Start(t).Connect()
	c.Exec("set max_execution_time = 1")
	c.Want("ERROR 3024 (HY000): Query execution was interrupted, maximum statement execution time exceeded", "select sleep(60)")
}

// TestWritesOutlastSchemaChanges counts on every statement being planned again when its table changes.
func TestWritesOutlastSchemaChanges(t *testing.T) {
	s := sqltest.Start(t)
	admin := s.Connect()
	admin.Exec("create table t (id int primary key, n int not null)")
	const writers, increments = 4, 100
	var running sync.WaitGroup
	for range writers {
		c := s.Connect()
		running.Go(func() {
			for range increments {
				if got := c.Query("insert into t (id, n) select 1, 1 on duplicate key update n = n + 1"); got != "" {
					t.Error(got)
				}
			}
		})
	}
	for i := range 10 {
		admin.Exec(fmt.Sprintf("alter table t add c%d int default 1, add key (n, c%[1]d)", i))
	}
	running.Wait()
	admin.Want(fmt.Sprint(writers*increments), "select n from t where n > 0")
}

func TestTheRowsOfAnInsertGetConsecutiveIDs(t *testing.T) {
	s := sqltest.Start(t)
	admin := s.Connect()
	admin.Exec("create table t (id int auto_increment primary key, batch int)")
	var running sync.WaitGroup
	for writer := range 4 {
		c := s.Connect()
		running.Go(func() {
			for i := range 20 {
				row := fmt.Sprintf("(%d)", writer*100+i)
				c.Query("insert into t (batch) values " + strings.Repeat(row+",", 49) + row)
			}
		})
	}
	running.Wait()
	admin.Want("80", "select count(*) from (select batch from t group by batch having max(id) - min(id) = 49) whole")
}

// TestAWideRowIsReadByTheKey counts allocations, which would grow with the row if all of it were read.
func TestAWideRowIsReadByTheKey(t *testing.T) {
	c := sqltest.Start(t).Connect()
	c.Exec("create table t (id int primary key, n int, kind text as (f->>'$.q2'), f json, check (n > 0)) family f dynamic")
	c.Exec("create trigger changed after update on t for each row set @seen = new.f->'$.q3'")
	c.Exec(`insert into t__cells (id, _family, _qualifier, _value)
		with recursive n (i) as (select 0 union all select i + 1 from n where i < 199)
		select id, 'f', concat('q', a.i * 200 + b.i), repeat('v', 100) from n a, n b, (select 1 as id union select 2) ids where id = 2 or a.i = 0`)
	for _, statement := range []string{
		"select f->>'$.q1' as q from t where id = ?",
		"update t set n = coalesce(n, 0) + 1 where id = ?",
		"update t set f = json_set(f, '$.q1', uuid()) where id = ? returning f->'$.q1'",
		"insert into t (id) values (?) on duplicate key update f = json_remove(f, '$.q4')",
		"insert into t__cells (id, _family, _qualifier, _value) values (?, 'f', 'q5', 'v')",
		"delete from t__cells where id = ? and _qualifier = 'q6'",
		"select _value from t__cells where id = ? and _family = 'f' and _qualifier > 'q1' order by _qualifier limit 10",
	} {
		allocated := func(id int) (least uint64) {
			least = math.MaxUint64
			for range 5 { // The least leaves out what the server does in the background.
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				if got := c.Query(statement, id); strings.HasPrefix(got, "ERROR") {
					t.Fatalf("%s: %s", statement, got)
				}
				runtime.ReadMemStats(&after)
				least = min(least, after.TotalAlloc-before.TotalAlloc)
			}
			return least
		}
		if narrow, wide := allocated(1), allocated(2); wide > 3*narrow {
			t.Errorf("%s: %d bytes in a narrow row, %d in a wide one", statement, narrow, wide)
		}
	}
}

// TestForeignKeysHoldUnderConcurrency races children against the deletion of their parents.
func TestForeignKeysHoldUnderConcurrency(t *testing.T) {
	s := sqltest.Start(t)
	admin := s.Connect()
	admin.Exec("create table parent (id int primary key)")
	admin.Exec("create table child (id int primary key, p int, foreign key (p) references parent (id) on delete cascade)")
	var running sync.WaitGroup
	for _, statement := range []string{
		"replace into parent values (%d mod 3)",
		"insert into child values (%d, %[1]d mod 3)",
		"insert into child__cells (id, _qualifier, _value) values (-%d, 'p', %[1]d mod 3)",
		"delete from parent where id = %d mod 3",
		"select c.id from child c left join parent on parent.id = c.p where parent.id is null and c.id < 1000 + %d",
	} {
		c := s.Connect()
		running.Go(func() {
			for i := 1; i <= 300; i++ {
				got := c.Query(fmt.Sprintf(statement, i))
				if got != "" && !strings.HasPrefix(got, "ERROR 1452") && !strings.HasPrefix(got, "ERROR 1213") {
					t.Errorf("%s: %s", statement, got)
					return
				}
			}
		})
	}
	running.Wait()
	admin.Want("test.child\tcheck\tstatus\tOK", "check table child")
}
