package sqltest_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"cellar/sqlfront/sqltest"
)

// sampleColumn is a column with values to store in it, and others to compare it with.
type sampleColumn struct {
	name, definition string
	stored, others   []string
}

var texts = []string{"''", "'a'", "'A'", "'a '", "'a\\t'", "'ab'", "'Ab'", "'abc'", "'á'", "'az'", "'aZz'", "'b'", "'ss'", "'ß'", "'z'", "'zz'", "'a_'", "'1'", "'😀'"}

var sampleColumns = []sampleColumn{
	{"i", "int", []string{"-2147483648", "-1", "0", "1", "2", "3", "2147483647"}, []string{"1.5", "-0.5", "'2'", "'2x'", "1e0", "99999999999", "-1e30"}},
	{"u", "bigint unsigned", []string{"0", "1", "9007199254740993", "18446744073709551615"}, []string{"-1", "0.5", "9007199254740992e0", "'9007199254740993'"}},
	{"d", "decimal(6,2)", []string{"-1.25", "0", "1.25", "1.26", "9999.99"}, []string{"1.255", "1", "1.25e0", "'1.26'", "1e9"}},
	{"f", "float", []string{"-1", "0", "0.1", "0.5", "1e30"}, []string{"0.1e0", "'0.5'", "-0e0"}},
	{"s", "varchar(5)", texts, []string{"1", "x'61'", "'a' collate utf8mb4_bin"}},
	{"p", "varchar(5) collate utf8mb4_general_ci", texts, []string{"'a  '", "0"}},
	{"b", "varbinary(5)", texts, []string{"x'ff'", "x'61ff'"}},
	{"e", "enum('z','a','m')", []string{"'z'", "'a'", "'m'"}, []string{"1", "'A'", "'b'"}},
	{"day", "date", []string{"'1969-12-31'", "'2024-02-28'", "'2024-02-29'"}, []string{"'2024-02-28 12:00:00'", "20240229", "'2024-2-29'"}},
	{"at", "datetime", []string{"'2024-02-29 00:00:00'", "'2024-02-29 00:00:01'"}, []string{"'2024-02-29'", "'2024-02-29 00:00:00.5'"}},
}

type generator struct {
	*rand.Rand
	columns []sampleColumn
}

func pick[T any](g generator, from []T) T { return from[g.IntN(len(from))] }

func (g generator) value(c sampleColumn) string {
	switch n := g.IntN(20); {
	case n == 0:
		return "null"
	case n < 6:
		return pick(g, c.others)
	}
	return pick(g, c.stored)
}

func (g generator) condition(depth int) string {
	if depth > 0 && g.IntN(2) == 0 {
		return "(" + g.condition(depth-1) + pick(g, []string{" and ", " and ", " or "}) + g.condition(depth-1) + ")"
	}
	c, other := pick(g, g.columns), pick(g, g.columns)
	operator := pick(g, []string{"=", "=", "<", "<=", ">", ">=", "<=>", "<>"})
	switch g.IntN(10) {
	case 0:
		return fmt.Sprintf("%s %s (%s, %s)", c.name, pick(g, []string{"in", "in", "not in"}), pick(g, c.stored), pick(g, c.stored))
	case 1:
		return fmt.Sprintf("%s between %s and %s", c.name, g.value(c), g.value(c))
	case 2:
		return c.name + pick(g, []string{" is null", " is not null"})
	case 3:
		return fmt.Sprintf("%s like concat(%s, '%%')", c.name, pick(g, texts))
	case 4:
		return fmt.Sprintf("(%s, %s) %s (%s, %s)", c.name, other.name, operator, pick(g, c.stored), pick(g, other.stored))
	case 5:
		return g.value(c) + operator + c.name
	}
	return c.name + operator + g.value(c)
}

func (g generator) row(id int) string {
	values := []string{fmt.Sprint(id % 3), fmt.Sprint(id)}
	for _, c := range sampleColumns {
		if values = append(values, pick(g, c.stored)); g.IntN(8) == 0 {
			values[len(values)-1] = "null"
		}
	}
	return "(" + strings.Join(values, ",") + ")"
}

// TestIndexesNeverChangeAnAnswer holds keyed tables equal to a keyless twin, which can only be scanned and sorted.
func TestIndexesNeverChangeAnAnswer(t *testing.T) {
	c := sqltest.Start(t).Connect()
	g := generator{rand.New(rand.NewPCG(1, 2)), sampleColumns}
	columns, keys := "k int not null, id int not null", ", primary key (k, id), key (i, s), key (s(2), d), unique (id, e)"
	for _, column := range sampleColumns {
		columns += ", " + column.name + " " + column.definition
		keys += ", key (" + column.name + ")"
	}
	g.columns = append([]sampleColumn{{"k", "", []string{"0", "1", "2"}, []string{"1.5"}}, {"id", "", []string{"7", "30", "59"}, []string{"'8'"}}}, g.columns...)
	c.Exec("create table plain (" + columns + ")")
	c.Exec("create table ranged (" + columns + keys + ")")
	c.Exec("create table hashed (" + columns + keys + ") partition by key (k) partitions 4")
	var rows []string
	for id := range 60 {
		rows = append(rows, g.row(id))
	}
	answered := 0
	same := func(statement string) {
		t.Helper()
		want := c.Query(strings.ReplaceAll(statement, "TABLE", "plain"))
		for _, table := range []string{"ranged", "hashed"} {
			c.Exec("set statement_cache = " + pick(g, []string{"off", "off", "on"}))
			c.Want(want, strings.ReplaceAll(statement, "TABLE", table))
		}
		if want != "" && !strings.HasPrefix(want, "ERROR") {
			answered++
		}
	}
	same("insert into TABLE values " + strings.Join(rows, ","))
	const rounds = 1500
	for round := range rounds {
		a, b, direction := pick(g, g.columns), pick(g, g.columns), pick(g, []string{"", " desc"})
		switch {
		case round == rounds/2: // From here on, reads meet the transaction's own writes.
			c.Exec("begin")
		case round%25 == 0:
			column := pick(g, sampleColumns)
			same(fmt.Sprintf("update ignore TABLE set %s = %s where k = %d and %s", column.name, pick(g, column.stored), round%3, g.condition(0)))
		case round%10 == 1:
			same(fmt.Sprintf("select min(%s) = max(%[1]s), (select max(%[1]s) from TABLE where k = 1) = max(%[1]s) from TABLE where %s", a.name, g.condition(1)))
		case round%10 == 2:
			b = pick(g, []sampleColumn{a, a, b})
			same(fmt.Sprintf("select x.id, y.id from plain x %s TABLE y on x.%s = y.%s where x.id < 6 order by 1, 2", pick(g, []string{"join", "left join"}), a.name, b.name))
		default:
			same(fmt.Sprintf("select id from TABLE where %s order by %s%s, k%[3]s, id%[3]s limit %d", g.condition(2), a.name, direction, 1+g.IntN(60)))
		}
	}
	if answered < rounds/2 {
		t.Errorf("only %d of %d queries found rows", answered, rounds)
	}
}

// TestSeeksNeverChangeAnAnswer holds t__cells equal to a keyless copy of itself.
func TestSeeksNeverChangeAnAnswer(t *testing.T) {
	c := sqltest.Start(t).Connect()
	g := generator{rand.New(rand.NewPCG(3, 4)), []sampleColumn{
		{"id", "", []string{"1", "2", "3"}, []string{"1.5"}},
		{"_family", "", []string{"'f'", "'G'"}, []string{"'default'", "'g'"}},
		{"_qualifier", "", texts, []string{"'n'", "1"}},
		{"_version", "", []string{"-1", "0", "1", "2", "9223372036854775807"}, []string{"0.5", "'1'"}},
	}}
	c.Exec("create table t (id int primary key, n int default 1) family f dynamic versions 4 family G dynamic versions 4 partition by key (id) partitions 2")
	for range 300 {
		var values []string
		for _, column := range g.columns {
			values = append(values, pick(g, column.stored))
		}
		c.Exec("insert into t__cells (id, _family, _qualifier, _version, _value) values (" + strings.Join(values, ",") + ", 'v')")
	}
	c.Exec("create table plain (id int, _family text collate utf8mb4_0900_bin, _qualifier text collate utf8mb4_0900_bin, _version bigint)")
	c.Exec("insert into plain select id, _family, _qualifier, _version from t__cells")
	directions := []string{"", " desc"}
	for range 1000 {
		query := fmt.Sprintf("select id, _family, _qualifier, _version from TABLE where %s order by id%s, _family%s, _qualifier%[3]s, _version desc limit %d",
			g.condition(2), pick(g, directions), pick(g, directions), 1+g.IntN(100))
		c.Want(c.Query(strings.ReplaceAll(query, "TABLE", "plain")), strings.ReplaceAll(query, "TABLE", "t__cells"))
	}
}
