package main

import (
	"context"
	"fmt"
	"time"
)

// sameCost is the target of work that should cost the same in both tables, with room for noise.
var sameCost = target{under: 1.25}

// comparison is one kind of work, done on a table that should not make it dearer and on a baseline.
type comparison struct {
	name              string
	subject, baseline string
	target            target
	do                func(table string) error
}

// compare times comparisons, and returns a row of results for each.
func compare(o *options, comparisons ...comparison) ([][]string, error) {
	var rows [][]string
	for _, c := range comparisons {
		var subject, baseline []float64
		for range o.Rounds {
			micros, err := c.meanMicros(time.Duration(o.Seconds) * time.Second / 5)
			if err != nil {
				return nil, err
			}
			progress("%s: %.0f against %.0f µs", c.name, micros[c.subject], micros[c.baseline])
			subject, baseline = append(subject, micros[c.subject]), append(baseline, micros[c.baseline])
		}
		rows = append(rows, ratioRow(c.name, "µs", subject, baseline, c.target))
	}
	return rows, nil
}

// meanMicros repeats the work for a while, and returns its mean time on each table. The tables
// alternate with every statement, so that the machine's noise falls on both alike.
func (c comparison) meanMicros(length time.Duration) (map[string]float64, error) {
	micros, count := map[string]float64{}, 0
	for end := time.Now().Add(length); count == 0 || time.Now().Before(end); count++ {
		for _, table := range inTurn([]string{c.subject, c.baseline}, count) {
			began := time.Now()
			if err := c.do(table); err != nil {
				return nil, err
			}
			micros[table] += float64(time.Since(began)) / float64(time.Microsecond)
		}
	}
	for table := range micros {
		micros[table] /= float64(count)
	}
	return micros, nil
}

func ratioRow(name, unit string, subject, baseline []float64, t target) []string {
	row := []string{name, fmt.Sprintf("%.0f %s", median(subject), unit), fmt.Sprintf("%.0f %s", median(baseline), unit)}
	return append(row, t.judge(median(subject)/median(baseline))...)
}

// experiment is a suite that holds Cellar against itself.
type experiment struct {
	title string
	// subject and baseline head the two columns of results.
	subject, baseline string
	load              func() error
	measure           func() ([][]string, error)
}

func (e experiment) run(ctx context.Context, o *options, s *server) error {
	return s.turn(ctx, func() error {
		progress("loading: %s", e.title)
		if err := e.load(); err != nil {
			return err
		}
		if err := s.settle(ctx); err != nil {
			return err
		}
		rows, err := e.measure()
		if err != nil {
			return err
		}
		title := fmt.Sprintf("%s; one connection, medians of %d turns", e.title, o.Rounds)
		return printTable(title, append([][]string{{"", e.subject, e.baseline, "ratio", "target"}}, rows...))
	})
}
