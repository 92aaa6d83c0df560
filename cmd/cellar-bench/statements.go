package main

import (
	"context"
	"fmt"
	"strings"
)

// batchRows is how many rows a loading statement holds.
const batchRows = 1000

func failed(statement string, err error) error {
	if err != nil {
		return fmt.Errorf("%.120s: %w", statement, err)
	}
	return nil
}

func (s *server) exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := s.db.ExecContext(ctx, statement); err != nil {
			return failed(statement, err)
		}
	}
	return nil
}

// change runs a statement that must affect a given number of rows. Like expect, it keeps a wrong
// answer from passing for a fast one.
func (s *server) change(ctx context.Context, statement string, want int) error {
	result, err := s.db.ExecContext(ctx, statement)
	if err != nil {
		return failed(statement, err)
	}
	got, err := result.RowsAffected()
	if err == nil && got != int64(want) {
		err = fmt.Errorf("affected %d rows, not %d", got, want)
	}
	return failed(statement, err)
}

// expect runs a query whose answer must be one given number.
func (s *server) expect(ctx context.Context, query string, want int) error {
	var got int
	err := s.db.QueryRowContext(ctx, query).Scan(&got)
	if err == nil && got != want {
		err = fmt.Errorf("got %d, not %d", got, want)
	}
	return failed(query, err)
}

// readColumn runs a query of one column, and returns how many rows it has and the last one's value.
func (s *server) readColumn(ctx context.Context, query string) (count int, last string, err error) {
	rows, err := s.db.QueryContext(ctx, query)
	if err != nil {
		return 0, "", failed(query, err)
	}
	defer func() { _ = rows.Close() }() // Err tells of any failure.
	for ; rows.Next(); count++ {
		if err := rows.Scan(&last); err != nil {
			return 0, "", failed(query, err)
		}
	}
	return count, last, failed(query, rows.Err())
}

// insert adds rows in batches. values returns the values of a row, numbered from 0, as SQL.
func (s *server) insert(ctx context.Context, into string, count int, values func(int) string) error {
	for first := 0; first < count; first += batchRows {
		var rows []string
		for i := first; i < min(first+batchRows, count); i++ {
			rows = append(rows, values(i))
		}
		if err := s.change(ctx, "INSERT INTO "+into+" VALUES ("+strings.Join(rows, "),(")+")", len(rows)); err != nil {
			return err
		}
	}
	return nil
}
