package sqltest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
)

// Conn is one connection. A statement with arguments goes by the binary protocol.
type Conn struct {
	*sql.Conn
	t  testing.TB
	db *sql.DB
}

// Connect opens a connection that closes when the test ends.
func Connect(t testing.TB, config *mysql.Config) *Conn {
	t.Helper()
	db := Open(t, config)
	conn, err := db.Conn(context.Background())
	check(t, err)
	c := &Conn{conn, t, db}
	t.Cleanup(c.Close)
	return c
}

// Close hangs up.
func (c *Conn) Close() {
	// The connection may be closed or broken already.
	_ = c.Conn.Close()
	check(c.t, c.db.Close())
}

// Exec runs a statement that must succeed.
func (c *Conn) Exec(statement string, args ...any) sql.Result {
	c.t.Helper()
	result, err := c.ExecContext(context.Background(), statement, args...)
	if err != nil {
		c.t.Fatalf("%.300s: %v", statement, err)
	}
	return result
}

// Query returns a statement's rows, a line each with tabs between the values, or its error as the mysql client prints it.
func (c *Conn) Query(statement string, args ...any) string { return c.answer(false, statement, args) }

// Want fails the test unless Query returns want.
func (c *Conn) Want(want, statement string, args ...any) {
	c.t.Helper()
	if got := c.Query(statement, args...); got != want {
		c.t.Fatalf("%.300s %v\n got: %.1000s\nwant: %.1000s", statement, args, got, want)
	}
}

func (c *Conn) answer(withNames bool, statement string, args []any) string {
	lines, err := c.lines(withNames, statement, args)
	if err != nil {
		lines = append(lines, describe(err))
	}
	return strings.Join(lines, "\n")
}

func (c *Conn) lines(withNames bool, statement string, args []any) (lines []string, err error) {
	rows, err := c.QueryContext(context.Background(), statement, args...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for more := true; more; more = rows.NextResultSet() {
		names, err := rows.Columns()
		if err != nil {
			return lines, err
		}
		if withNames && len(names) > 0 {
			lines = append(lines, strings.Join(names, "\t"))
		}
		for rows.Next() {
			line, err := scanLine(rows, len(names))
			if err != nil {
				return lines, err
			}
			lines = append(lines, line)
		}
	}
	return lines, rows.Err()
}

func scanLine(rows *sql.Rows, width int) (string, error) {
	values, targets := make([]sql.NullString, width), make([]any, width)
	for i := range values {
		targets[i] = &values[i]
	}
	err := rows.Scan(targets...)
	texts := make([]string, width)
	for i, value := range values {
		if texts[i] = value.String; !value.Valid {
			texts[i] = "NULL"
		}
	}
	return strings.Join(texts, "\t"), err
}

func describe(err error) string {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return fmt.Sprintf("ERROR %d (%s): %s", e.Number, e.SQLState[:], e.Message)
	}
	return "ERROR: connection lost"
}
