package repair

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	_ "github.com/dolthub/go-mysql-server/sql/variables" // fills sql.SystemVariables
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/scalar"
)

// twoWords is a table whose rows are equal under their collation, and only under it.
const twoWords = `(select 'a' collate utf8mb4_general_ci w union all select 'A ' collate utf8mb4_general_ci) t`

// faults has, for each file, a query and MySQL's answer.
var faults = []struct{ file, query, want string }{
	{"aggregate.go", "select count(distinct w) from " + twoWords, "1"},
	{"arithmetic.go", "select 9223372036854775807 + 1", "error"},
	{"calendar.go", "select makedate(2024, 60), year('62/2/18')", "2024-02-29 2062"},
	{"clauses.go", "select distinct z as c from (select 1 x, 2 y, 3 z union select 2, 2, 1) a order by 1", "1; 3"},
	{"cast.go", "select cast('2024-01-02 03:04:05.5' as datetime), cast(1e15 as char)", "2024-01-02 03:04:06 1e15"},
	{"choices.go", "select ifnull(1, 2.50), greatest('a' collate utf8mb4_general_ci, 'B')", "1.00 B"},
	{"clock.go", "select sec_to_time(3700)", "01:01:40"},
	{"comparison.go", "select count(*) from " + twoWords + " where w = 'a'", "2"},
	{"dateformat.go", "select str_to_date('202402 Sunday', '%X%V %W')", "2024-01-14"},
	{"files.go", "select load_file('doc.go') is null", "1"},
	{"functions.go", "select md5(1e15) = md5('1e15')", "1"},
	{"groupedwindows.go", "select rank() over (order by count(*)) from " + twoWords, "1"},
	{"grouping.go", "select count(*), @x from " + twoWords, "2 NULL"},
	{"in.go", "select count(*) from " + twoWords + " where w in ('A', 'b')", "2"},
	{"intervals.go", "select cast('2024-01-01' as date) + interval 1.5 second", "2024-01-01 00:00:01.5"},
	{"joins.go", "select x, y from (select 1 x) a left join lateral (select y from (select 2 y) b where y = x) c on true", "1 NULL"},
	{"json.go", "select json_set('{}', '$.a', 1.50, '$.b', x'ff')", `{"a": 1.50, "b": "base64:type15:/w=="}`},
	{"jsoncombine.go", `select json_value('{"a": "x"}', '$.a'), json_array_append('[]', '$', 1.50)`, "x [1.50]"},
	{"jsonpath.go", "select json_extract('[1, 2, 3]', '$[last]')", "3"},
	{"keys.go", "select count(*) from " + twoWords + " group by w", "2"},
	{"like.go", "select count(*) from (select 1e15 x) t where x like '1e15'", "1"},
	{"literals.go", "select 0x10 + 1, b'1000001'", "17 A"},
	{"numbers.go", "select abs(-9223372036854775808)", "error"},
	{"quantifiers.go", "select 2 > `any subquery`((select 1 union select 3))", "1"},
	{"rollup.go", "select x, count(*) from (select 5 x) t group by x, `with rollup`()", "5 1; NULL 1"},
	{"random.go", "select rand(3) from " + twoWords, "0.9057697559760601; 0.37307905813034536"},
	{"reductions.go", "select sum(x), avg(x) from (select 9007199254740993 x) t", "9007199254740993 9007199254740993.0000"},
	{"regexp.go", "select regexp_instr('ééa', 'a')", "3"},
	{"setoperations.go", "select 3 union select 1 union select 2 order by 1 limit 1, 1", "2"},
	{"text.go", "select lpad('é', 3, 'ü')", "üüé"},
	{"unions.go", "select 1 union all select 2.5", "1.0; 2.5"},
	{"windows.go", "select count(*) over (order by w) from " + twoWords, "2; 2"},
}

// TestRepairsAreStillNeeded fails for a file once the library gives MySQL's answer without it.
func TestRepairsAreStillNeeded(t *testing.T) {
	for _, fault := range faults {
		t.Run(fault.file, func(t *testing.T) {
			if got := answer(t, fault.query, true); got != fault.want {
				t.Errorf("repaired, %s gives %q, want %q", fault.query, got, fault.want)
			}
			if answer(t, fault.query, false) == fault.want {
				t.Errorf("the library now answers %s rightly: see how much of %s can go", fault.query, fault.file)
			}
		})
	}
}

type provider struct {
	sql.DatabaseProvider
	repaired bool
}

func (p provider) Function(_ *sql.Context, _, name string) (sql.Function, bool) {
	f, ok := Function(name)
	return f, ok && p.repaired
}

func answer(t *testing.T, query string, repaired bool) string {
	t.Helper()
	ctx := sql.NewEmptyContext()
	tree, err := ast.Parse(query)
	if err != nil {
		t.Fatal(err)
	}
	node, rows, err := run(ctx, tree, repaired)
	if err != nil {
		return "error"
	}
	var lines []string
	for _, row := range rows {
		var values []string
		for i, column := range node.Schema(ctx) {
			if row[i] == nil {
				values = append(values, "NULL")
			} else {
				values = append(values, scalar.Text(ctx, row[i], column.Type))
			}
		}
		lines = append(lines, strings.Join(values, " "))
	}
	return strings.Join(lines, "; ")
}

func run(ctx *sql.Context, tree ast.Statement, repaired bool) (node sql.Node, _ []sql.Row, err error) {
	a := analyzer.NewDefault(provider{sql.NewDatabaseProvider(), repaired})
	builder := planbuilder.New(ctx, a.Catalog, nil)
	var flags *sql.QueryFlags
	if repaired {
		Analyzer(a)
		node, flags, err = Bind(ctx, builder, tree, "")
	} else {
		node, flags, err = builder.BindOnly(tree, "", nil)
	}
	if err == nil {
		node, err = a.Analyze(ctx, node, nil, flags)
	}
	if err == nil && repaired {
		node, err = Plan(ctx, node)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("planning: %w", err)
	}
	iterator, err := a.ExecBuilder.Build(ctx, node, nil)
	if err != nil {
		return nil, nil, err
	}
	rows, err := sql.RowIterToRows(ctx, iterator)
	return node, rows, err
}

func TestBindLeavesTheTreeAsItWas(t *testing.T) {
	tree, err := ast.Parse("select -x + 1, cast(x as char) from (select 0x31 x union select 2) t where x between 1 and 2")
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := run(sql.NewEmptyContext(), tree, true); err != nil {
		t.Fatal(err)
	}
	_ = ReplaceExpressions(tree, func(e ast.Expr) (ast.Expr, error) {
		if _, left := e.(ast.InjectedExpr); left {
			t.Errorf("%s is still replaced", ast.String(e))
		}
		return nil, nil
	})
}
