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

// compare times comparisons over alternating rounds, and returns a row of results for each.
func compare(o *options, comparisons ...comparison) ([][]string, error) {
	var rows [][]string
	for _, c := range comparisons {
		micros := map[string][]float64{}
		for round := range o.Rounds {
			for _, table := range inTurn([]string{c.subject, c.baseline}, round) {
				mean, err := meanMicros(time.Duration(o.Seconds)*time.Second/10, func() error { return c.do(table) })
				if err != nil {
					return rows, err
				}
				progress("%s: %s %.0f µs", c.name, table, mean)
				micros[table] = append(micros[table], mean)
			}
		}
		rows = append(rows, ratioRow(c.name, "µs", micros[c.subject], micros[c.baseline], c.target))
	}
	return rows, nil
}

func ratioRow(name, unit string, subject, baseline []float64, t target) []string {
	row := []string{name, fmt.Sprintf("%.0f %s", median(subject), unit), fmt.Sprintf("%.0f %s", median(baseline), unit)}
	return append(row, t.judge(median(subject)/median(baseline))...)
}

// meanMicros repeats work for a while, at least once, and returns its mean time.
func meanMicros(length time.Duration, work func() error) (float64, error) {
	began := time.Now()
	for count := 1; ; count++ {
		if err := work(); err != nil {
			return 0, err
		}
		if elapsed := time.Since(began); elapsed >= length {
			return float64(elapsed.Microseconds()) / float64(count), nil
		}
	}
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
