package results_test

import (
	"fmt"
	"strings"
	"testing"

	"cellar/sqlfront/sqltest"
)

// samples has a type, a value as MySQL prints it, and the type as a driver sees it.
var samples = [][3]string{
	{"TINYINT", "-128", "TINYINT"},
	{"SMALLINT UNSIGNED", "65535", "UNSIGNED SMALLINT"},
	{"MEDIUMINT", "-8388608", "MEDIUMINT"},
	{"INT UNSIGNED", "4294967295", "UNSIGNED INT"},
	{"BIGINT", "-9223372036854775808", "BIGINT"},
	{"BIGINT UNSIGNED", "18446744073709551615", "UNSIGNED BIGINT"},
	{"DECIMAL(30,3)", "-123456789012345678901234.500", "DECIMAL(30,3)"},
	{"FLOAT", "-1.5", "FLOAT"},
	{"DOUBLE", "0.1", "DOUBLE"},
	{"BIT(16)", "ab", "BIT"},
	{"YEAR", "2155", "YEAR"},
	{"CHAR(3)", "é", "CHAR"},
	{"VARCHAR(300)", strings.Repeat("x", 300), "VARCHAR"},
	{"TEXT", "text", "TEXT"},
	{"VARBINARY(3)", "ab", "VARBINARY"},
	{"BLOB", "blob", "BLOB"},
	{"ENUM('a','b')", "b", "ENUM"},
	{"SET('a','b')", "a,b", "SET"},
	{"DATE", "1962-02-18", "DATE"},
	{"DATETIME", "2020-01-02 00:00:00", "DATETIME"},
	{"DATETIME(3)", "9999-12-31 23:59:59.120", "DATETIME"},
	{"TIMESTAMP", "2020-01-02 03:04:05", "TIMESTAMP"},
	{"TIME", "00:00:00", "TIME"},
	{"TIME(1)", "-837:59:58.5", "TIME"},
	{"JSON", `{"a": [1, 2.5]}`, "JSON"},
}

// TestEveryTypeArrivesAlike reads a row by its key and through a plan, as text and as a prepared statement.
func TestEveryTypeArrivesAlike(t *testing.T) {
	server := sqltest.Start(t)
	c, db := server.Connect(), sqltest.Open(t, server.Config())
	c.Exec("SET time_zone = '+05:30'")
	for i, sample := range samples {
		table := fmt.Sprint("t", i)
		c.Exec("CREATE TABLE " + table + " (id INT PRIMARY KEY, c " + sample[0] + ")")
		c.Exec("INSERT INTO "+table+" VALUES (1, ?), (2, NULL)", sample[1])
		for _, query := range []string{"SELECT c FROM " + table + " WHERE id = ", "SELECT c FROM " + table + " WHERE id + 0 = "} {
			c.Want(sample[1], query+"1")
			c.Want(sample[1], query+"?", 1)
			c.Want("NULL", query+"?", 2)

			rows, err := db.QueryContext(t.Context(), query+"1")
			if err != nil {
				t.Fatal(err)
			}
			columns, err := rows.ColumnTypes()
			rows.Close()
			if err != nil {
				t.Fatal(err)
			}
			name := columns[0].DatabaseTypeName()
			if precision, scale, _ := columns[0].DecimalSize(); name == "DECIMAL" {
				name += fmt.Sprintf("(%d,%d)", precision, scale)
			}
			if name != sample[2] {
				t.Errorf("%s1: a %s arrives as %s", query, sample[0], name)
			}
		}
	}
}

// TestComputedValuesArriveInBinary gives the operators placeholders, whose types are unknown at PREPARE.
func TestComputedValuesArriveInBinary(t *testing.T) {
	c := sqltest.Start(t).Connect()
	c.Exec("CREATE TABLE t (id INT PRIMARY KEY, p DECIMAL(5,2), j JSON)")
	c.Exec("INSERT INTO t VALUES (1, 1.01, JSON_OBJECT('a', ?))", []byte{0xff})
	for _, test := range []struct {
		expression, want string
		args             []any
	}{
		{"? - 300", "-100", []any{200}},
		{"? / 3", "0.3333", []any{1}},
		{"-ROUND(?, ?)", "-1.3", []any{1.26, 1}},
		{"p * ?", "2.02", []any{2}},
		{"p = ?", "0", []any{"1.005"}},
		{"? IN (?, 'b')", "1", []any{"A", "a"}},
		{"(id, ?) < (?, 3)", "1", []any{2, 1}},
		{"COALESCE(?, ?)", "x", []any{nil, "x"}},
		{"IF(id, ?, p)", "7", []any{7}},
		{"CONCAT(?, CAST(? AS CHAR))", "a1", []any{"a", 1}},
		{"? LIKE ?", "1", []any{"ab", "A%"}},
		{"DATE(?) + INTERVAL ? HOUR", "1962-02-18 05:00:00", []any{"1962/2/18", 5}},
		{"SEC_TO_TIME(?)", "-25:00:00", []any{-90000}},
		{"SUM(?)", "5", []any{5}},
		{"LAG(id, ?, ?) OVER ()", "9", []any{1, 9}},
		{"JSON_EXTRACT(j, ?)", `"base64:type15:/w=="`, []any{"$.a"}},
		{"JSON_SET('{}', ?, ?)", `{"a": 9007199254740993}`, []any{"$.a", 9007199254740993}},
	} {
		if got := c.Query("SELECT "+test.expression+" FROM t", test.args...); got != test.want {
			t.Errorf("%s with %v gives %s, want %s", test.expression, test.args, got, test.want)
		}
	}
}
