package ddl_test

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"cellar/sqlfront/sqltest"
)

// client runs one of MySQL's or MariaDB's programs against a server, and returns what it prints.
func client(t *testing.T, program string, server *mysql.Config, input []byte, args ...string) []byte {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	host, port, _ := net.SplitHostPort(server.Addr)
	options := []string{"--no-defaults", "--protocol=tcp", "--host=" + host, "--port=" + port, "--user=" + server.User, "--default-character-set=utf8mb4"}
	if version, _ := exec.CommandContext(t.Context(), path, "--version").Output(); !bytes.Contains(version, []byte("MariaDB")) {
		options = append(options, "--get-server-public-key")
	}
	command := exec.CommandContext(t.Context(), path, append(options, args...)...)
	var complaints bytes.Buffer
	command.Env, command.Stdin, command.Stderr = append(os.Environ(), "MYSQL_PWD="+server.Passwd), bytes.NewReader(input), &complaints
	output, err := command.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("%s %v: %v\n%s", program, args, err, &complaints)
	}
	return output
}

func answers(t *testing.T, c *sqltest.Conn, queries ...string) string {
	t.Helper()
	c.Exec("USE cellar_shop")
	c.Exec("SET time_zone = '-05:00'")
	var all []string
	for _, query := range queries {
		answer := c.Query(query)
		if answer == "" || strings.Contains(answer, "ERROR ") {
			t.Fatalf("%s: %q", query, answer)
		}
		all = append(all, answer)
	}
	return strings.Join(all, "\n")
}

var (
	values = []string{
		"SELECT * FROM users ORDER BY id", "SELECT * FROM `an order` ORDER BY user", "SELECT * FROM kinds ORDER BY a",
		"SELECT * FROM best", "CALL total(1)",
	}
	settings = []string{
		"SHOW CREATE DATABASE cellar_shop", "SHOW CREATE TABLE users", "SHOW CREATE TABLE `an order`", "SHOW CREATE TABLE kinds",
		"SHOW CREATE VIEW scores", "SHOW CREATE VIEW best", "SHOW CREATE PROCEDURE total", "SELECT * FROM sys.families", "SELECT * FROM sys.indexes",
		"SELECT trigger_name, action_statement, sql_mode FROM information_schema.triggers",
		"SELECT id, _qualifier, HEX(_bytes) FROM users__cells WHERE _family = 'attrs'",
	}
)

// A dump makes the same database again in Cellar, and the same values in the MySQL that sqltest.OracleVariable names, if it names one.
func TestDumpsKeepSettingsAndValues(t *testing.T) {
	script, err := os.ReadFile("testdata/shop.sql")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ dumper, loader, options string }{
		{"mysqldump", "mysql", ""},
		{"mysqldump", "mysql", "--single-transaction --hex-blob --complete-insert --events"},
		{"mariadb-dump", "mariadb", ""},
		{"mariadb-dump", "mariadb", "--single-transaction --skip-extended-insert --events"},
	} {
		t.Run(c.dumper+" "+c.options, func(t *testing.T) {
			source, copied := sqltest.Start(t), sqltest.Start(t)
			client(t, c.loader, source.Config(), script)
			args := append(strings.Fields(c.options), "--routines", "--databases", "cellar_shop")
			dump := client(t, c.dumper, source.Config(), nil, args...)
			same := func(target *sqltest.Conn, queries []string) {
				t.Helper()
				if want, got := answers(t, source.Connect(), queries...), answers(t, target, queries...); got != want {
					t.Errorf("the copy has\n%s\nand the source\n%s\nafter\n%s", got, want, dump)
				}
			}
			for range 2 { // The second time, it replaces what is there.
				client(t, c.loader, copied.Config(), dump)
				same(copied.Connect(), values)
				same(copied.Connect(), settings)
			}
			if dsn := os.Getenv(sqltest.OracleVariable); dsn != "" {
				config, err := mysql.ParseDSN(dsn)
				if err != nil {
					t.Fatal(err)
				}
				if c.loader == "mariadb" { // MySQL refuses the values of generated columns, which this dump holds.
					source.Connect().Exec("ALTER TABLE cellar_shop.users MODIFY color VARCHAR(9)")
					dump = client(t, c.dumper, source.Config(), nil, args...)
				}
				oracle := sqltest.Connect(t, config)
				defer oracle.Exec("DROP DATABASE IF EXISTS cellar_shop")
				client(t, c.loader, config, bytes.ReplaceAll(dump, []byte("`root`@`%`"), []byte("CURRENT_USER")))
				same(oracle, values)
			}
		})
	}
}
