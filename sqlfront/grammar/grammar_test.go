package grammar

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"pgregory.net/rapid"
)

func mustParse(t *testing.T, text string) *Statement {
	t.Helper()
	s, err := Parse(text, Mode{})
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return s
}

func code(err error) int {
	if e, ok := errors.AsType[*mysql.SQLError](err); ok {
		return e.Num
	}
	return 0
}

// Each text must give the tree that vitess makes of its plain twin. Once vitess reads the text
// that way by itself, the respelling can go.
func TestSpellings(t *testing.T) {
	for text, plain := range map[string]string{
		"insert into t values (N'a', n'b''')":                              "insert into t values ('a', 'b''')",
		"insert into t values (1 /*!80400 ,2*/ /*!90000 ,3 */)":            "insert into t values (1, 2)",
		"insert into t values (1 /*!999999 cellar ,2*/)":                   "insert into t values (1, 2)",
		"insert into t values (1 /*!999999 cellars */ /*M! ,2 */)":         "insert into t values (1)",
		"insert into t values (/*! '*/' */)":                               "insert into t values ('*/')",
		"insert into t values (a--1\n)":                                    "insert into t values (a - -1)",
		"insert into t values (0b101)":                                     "insert into t values (b'101')",
		"update té set a$ = t.1e":                                          "update `té` set `a$` = t.`1e`",
		"start transaction read only, with consistent snapshot":            "start transaction read only",
		"start transaction with consistent snapshot, read only":            "start transaction read only",
		"insert into t values (date '2024-01-02', {t '01:02'}, {fn f(a)})": "insert into t values (CAST('2024-01-02' AS DATE), TIME('01:02'), (f(a)))",
		"(select a from t order by a)":                                     "select a from t order by a",
		"insert low_priority into t values (1)":                            "insert into t values (1)",
		"delete low_priority quick from t":                                 "delete from t",
		"select a from t where a = any (select b from u)":                  "select a from t where a in (select b from u)",
		"select a from t where a <> all (select b from u)":                 "select a from t where a not in (select b from u)",
		"select a from t force key for order by (primary), u":              "select a from t, u",
	} {
		want, err := ast.Parse(plain)
		if err != nil {
			t.Fatal(plain, err)
		}
		if got := ast.String(mustParse(t, text).AST); got != ast.String(want) {
			t.Errorf("%s reads as %s", text, got)
		}
		if stock, err := ast.Parse(text); err == nil && ast.String(stock) == ast.String(want) {
			t.Errorf("vitess now reads %s", text)
		}
	}
}

func TestStrings(t *testing.T) {
	for _, c := range []struct {
		literal, want string
		mode          Mode
	}{
		{`'a\%\_\\%\n\q''"'`, "a\\%\\_\\%\nq'\"", Mode{}},
		{`"\0\b\r\t\Z\""`, "\x00\b\r\t\x1a\"", Mode{}},
		{`'a\n\'`, `a\n\`, Mode{NoBackslashEscapes: true}},
		{`':v1 ? /*!50000 x */ -- ;'`, ":v1 ? /*!50000 x */ -- ;", Mode{}},
	} {
		s, err := Parse("select "+c.literal, c.mode)
		if err != nil {
			t.Fatal(err)
		}
		value := s.AST.(*ast.Select).SelectExprs[0].(*ast.AliasedExpr).Expr.(*ast.SQLVal)
		var shape Shape
		if !shape.Scan("select "+c.literal, c.mode) || string(shape.Literals[0].Value) != c.want || string(value.Val) != c.want || s.Params != 0 {
			t.Errorf("%s: tree %q, shape %q, %d parameters", c.literal, value.Val, shape.Literals, s.Params)
		}
	}
}

func TestColumnNamesAreTheUsers(t *testing.T) {
	s := mustParse(t, "/* c */ select N'a', é+1,concat(N'b' , 'c') /* d */,1--1, 0b1, (select 1 for share)from t")
	var names []string
	for _, column := range s.AST.(*ast.Select).SelectExprs {
		names = append(names, column.(*ast.AliasedExpr).InputExpression)
	}
	if got := strings.Join(names, "|"); got != "a|é+1|concat(N'b' , 'c')|1--1|0b1|(select 1 for share)" {
		t.Error(got)
	}
}

func TestBodiesAreTheUsers(t *testing.T) {
	for text, want := range map[string]string{
		"/*!50001 CREATE ALGORITHM=UNDEFINED */ /*!50001 VIEW é AS select N'a' for share */;": "select N'a' for share",
		"create trigger é before insert on t for each row set new.é = 0b1 -- c":               "set new.é = 0b1",
		"create procedure p() l:begin /* c */ select 1; end":                                  "l:begin /* c */ select 1; end",
	} {
		s := mustParse(t, text)
		ddl := s.AST.(*ast.DDL)
		if got := strings.TrimSpace(s.Text[ddl.SubStatementPositionStart:ddl.SubStatementPositionEnd]); got != want {
			t.Errorf("%s has the body %q", text, got)
		}
	}
}

func TestLocksHintsAndParams(t *testing.T) {
	s := mustParse(t, "select (select ? from u lock in share mode) from t x use index () ignore key for join (a, `b`) "+
		"where a = ? for update of x skip locked")
	outer := s.AST.(*ast.Select)
	inner := outer.SelectExprs[0].(*ast.AliasedExpr).Expr.(*ast.Subquery).Select.(*ast.Select)
	x := ast.TableNames{{Name: ast.NewTableIdent("x")}}
	want := []Lock{{}, {Exclusive: true, SkipLocked: true, Tables: x}}
	innerLock, innerOK := LockOf(inner.Lock)
	outerLock, outerOK := LockOf(outer.Lock)
	if !innerOK || !outerOK || !reflect.DeepEqual([]Lock{innerLock, outerLock}, want) || !reflect.DeepEqual(s.Locks, want) {
		t.Errorf("locks %+v, %+v, %+v", s.Locks, innerLock, outerLock)
	}
	if got := fmt.Sprint(s.Hints, s.Params); got != "[{x USE  []} {x IGNORE JOIN [a b]}] 2" {
		t.Error(got)
	}
	if lock, _ := LockOf(mustParse(t, "select 1 union select 2 for share nowait").AST.(*ast.SetOp).Lock); !lock.NoWait || lock.Exclusive {
		t.Errorf("%+v", lock)
	}
	if _, ok := LockOf(mustParse(t, "select 1").AST.(*ast.Select).Lock); ok {
		t.Error("a plain SELECT locks")
	}
}

func TestOtherPartitioningWarns(t *testing.T) {
	for _, clause := range []string{
		"partition by linear hash (year(d)) partitions 4",
		"partition by key algorithm=2 (a)",
		"partition by key (a) (partition p0, partition p1)",
		"/*!50100 partition by range columns (a) subpartition by hash (b) subpartitions 2 (partition p values less than (5) engine = InnoDB) */",
	} {
		for _, start := range []string{"create table t (a int) ", "alter table t "} {
			if s := mustParse(t, start+clause); len(s.Warnings) != 1 {
				t.Errorf("%s: %v", clause, s.Warnings)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	repeat := func(start, part, end string) string { return start + strings.Repeat(part, 2*MaxDepth) + end }
	for text, want := range map[string]int{
		"selec 1": 1064, "select 'a": 1064, "select 1 /* a": 1064, "select /*! 1": 1064, "select :v1": 1064, "select 1 // 2": 1064,
		"select 1; select 2": 1064, "check table": 1064, "optimize table t quick": 1064,
		"create table t (a int) family f ()":                      1064,
		"create table t (a int) shards 1":                         1235,
		"create table t (a int) family f versions 1 versions 2":   1064,
		"create table t (a int) family f versions 0":              1525,
		"create table t (a int) family f ttl '1w'":                1525,
		"create table t (a int) family f ttl '999999999d'":        1525,
		"create table t (a int) partition by key () partitions 0": 1525,
		"create table t (a int zerofill)":                         1235,
		"alter table t modify a float(7,2)":                       1235,
		"select * from t partition (p0)":                          1235,
		"select @a := 1":                                          1235,
		"alter table t drop partition p0":                         1235,
		repeat("select 1", "+1", ""):                              1436,
		repeat("select ", "not ", "1"):                            1436,
		repeat("select ", "-", "1"):                               1436,
		repeat("select ", "f(", ""):                               1436,
		repeat("select ", "'a' ", ""):                             1436,
		repeat("select 1, 2", " union select 1, 2", ""):           1436,
		repeat("create procedure p() ", "begin select 1; ", ""):   1436,
		repeat("select 1 from t", ", t", ""):                      1116,
		"select ?" + strings.Repeat(",?", MaxParams):              1390,
		strings.Repeat(" ", MaxLength+1):                          1153,
	} {
		if _, err := Parse(text, Mode{}); code(err) != want {
			t.Errorf("%.60s: got %v, want %d", text, err, want)
		}
	}
	if _, err := Parse(" /* a */ /*!90000 b */ ; -- c", Mode{}); !errors.Is(err, ast.ErrEmpty) {
		t.Errorf("comments alone: %v", err)
	}
	if _, err := Parse("select N'a',\n1 frm t x", Mode{}); !strings.Contains(err.Error(), "near 't x' at line 2") {
		t.Error(err)
	}
}

func TestWideStatementsAreNotDeep(t *testing.T) {
	mustParse(t, "insert into t values (-1, 'a')"+strings.Repeat(",(-1,'a')", 2*MaxDepth))
	mustParse(t, "select a from t where a in (1"+strings.Repeat(",-1", 2*MaxDepth)+") order by a"+strings.Repeat(",a", 100))
	mustParse(t, "select 1 from t where a = 1"+strings.Repeat(" or a = 1", MaxDepth/3))
	mustParse(t, "insert into t select * from u on duplicate key update a = 1"+strings.Repeat(", a = 1", 100))
}

func TestSplit(t *testing.T) {
	for _, statements := range [][]string{
		{"select ';' /* ; */ -- ;\n, `;`", " selec 2", "\nbegin", " select 3"},
		{"create definer=`a`@`%` procedure p() begin select N'a'; if 1 then select `end`; end if; end", " select 1", "x"},
		{"create trigger g before insert on t for each row if 1 then set @a = 1; end if", " select 1 partition"},
		{"/*!50003 create*/ /*!50003 trigger g before insert on t for each row begin set @a = 1; set @b = 1; end */", "select 1"},
		{"create procedure p() select 1", "create procedure q() begin select 1; end"},
	} {
		for _, ending := range []string{"", "; ; -- c"} {
			rest := strings.Join(statements, ";") + ending
			for _, want := range statements {
				var first string
				if first, rest = Split(rest, Mode{}); first != want {
					t.Errorf("got %q, want %q", first, want)
				}
			}
			if rest != "" {
				t.Errorf("%q is left", rest)
			}
		}
	}
}

func TestShape(t *testing.T) {
	const text = "SELECT c1, `a 1` FROM t2/* 5 */WHERE t2.3d = -12 AND b IN ('', 'it''s', .5, 1e-3) LIMIT 7 ; "
	var s Shape
	if !s.Scan(text, Mode{}) || string(s.Text) != "SELECT c1, `a 1` FROM t2 WHERE t2.3d = -? AND b IN (?, ?, ?, ?) LIMIT ?" {
		t.Errorf("%q", s.Text)
	}
	want := []Literal{
		{IntegerLiteral, []byte("12")}, {StringLiteral, []byte{}}, {StringLiteral, []byte("it's")},
		{DecimalLiteral, []byte(".5")}, {DoubleLiteral, []byte("1e-3")}, {IntegerLiteral, []byte("7")},
	}
	if !reflect.DeepEqual(s.Literals, want) {
		t.Errorf("%q", s.Literals)
	}
	if n := testing.AllocsPerRun(10, func() { s.Scan(text, Mode{}) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
	for _, unusual := range []string{"?", "@a", "x'1f'", "N'a'", "0x1f", "'a' /**/ 'b'", "'a", "/*! 1 */", "1; select 2"} {
		if s.Scan("select "+unusual, Mode{}) {
			t.Errorf("%s has the shape %s", unusual, s.Text)
		}
	}
}

// Whatever the tokens, the answer is a syntax error or a statement whose Text parses to the same tree.
func TestAnyTokensAreAnswered(t *testing.T) {
	starts := []string{"select", "select a from t", "create table t (a int", "create table t (a int)", "alter table t",
		"create index i on t (a)", "alter database", "create view v as select", "create procedure p() begin", "drop index", "check", "",
		"create view v as", "create view", "create definer =", "create trigger g before insert on t for each row", "show columns from t", "describe",
		"create table t (a", "alter table t add", "rename table", "("}
	pieces := strings.Fields(`( ) , ; . = - : ? ' ` + "`" + ` /* */ /*! /*!90000 -- 1 1e 0b1 'a' '1d' '\%' N'a' é @a a family add drop key constraint
		versions ttl partition by split at shards expire rows include local for update share of use index lock algorithm change end any
with check option default as enum references like where { } d date using`)
	rapid.Check(t, func(t *rapid.T) {
		for range 100 {
			text := rapid.SampledFrom(starts).Draw(t, "start") + " " +
				strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "pieces"), rapid.SampledFrom([]string{" ", ""}).Draw(t, "gap"))
			new(Shape).Scan(text, Mode{})
			if first, rest := Split(text, Mode{}); !strings.HasPrefix(text, first) || !strings.HasSuffix(text, rest) {
				t.Fatalf("%q splits into %q and %q", text, first, rest)
			}
			s, err := Parse(text, Mode{})
			if err != nil {
				if code(err) == 0 && !errors.Is(err, ast.ErrEmpty) {
					t.Fatalf("%q: %v", text, err)
				}
				continue
			}
			if again, err := Parse(s.Text, Mode{}); err != nil || s.Schema == nil && ast.String(again.AST) != ast.String(s.AST) {
				t.Fatalf("%q has the text %q: %v", text, s.Text, err)
			}
		}
	})
}
