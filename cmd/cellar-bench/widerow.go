package main

import (
	"context"
	"fmt"
	"math/rand/v2"
)

const (
	narrowQualifiers = 10
	// pageCells is the size of a page, and of the row that paging through the wide one is held against.
	pageCells = 1000
)

// wideRow is three tables of one row each, which differ in how many qualifiers it has.
type wideRow struct {
	*server
	widths map[string]int
	writes int
}

func runWideRow(ctx context.Context, o *options, servers []*server) error {
	w := &wideRow{server: servers[0], widths: map[string]int{"wide": o.Rows, "narrow": narrowQualifiers, "page": pageCells}}
	return experiment{
		title: fmt.Sprintf("A row of %d qualifiers", o.Rows), subject: "wide row", baseline: "narrow row",
		load: func() error { return w.load(ctx) },
		measure: func() ([][]string, error) {
			rows, err := w.compareCells(ctx, o)
			if err != nil {
				return nil, err
			}
			row, err := w.compareMemory(ctx, o)
			return append(rows, row), err
		},
	}.run(ctx, o, w.server)
}

func qualifier(n int) string { return fmt.Sprintf("q%09d", n) }

func (w *wideRow) load(ctx context.Context) error {
	for table, width := range w.widths {
		if err := w.exec(ctx, "CREATE TABLE "+table+" (id INT PRIMARY KEY) FAMILY attrs DYNAMIC"); err != nil {
			return err
		}
		err := w.insert(ctx, table+"__cells (id, _family, _qualifier, _value)", width, func(n int) string {
			return fmt.Sprintf("1, 'attrs', '%s', '%d'", qualifier(n), n)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *wideRow) compareCells(ctx context.Context, o *options) ([][]string, error) {
	against := func(name string, do func(table string, cell int) error) comparison {
		return comparison{name, "wide", "narrow", target{under: 3}, func(table string) error { return do(table, rand.N(w.widths[table])) }}
	}
	write := func(format string) func(string, int) error {
		return func(table string, cell int) error {
			w.writes++ // A new value each time, so that no write is skipped.
			return w.change(ctx, fmt.Sprintf(format, table, qualifier(cell), w.writes), 1)
		}
	}
	// Reads come first, while each cell still holds its own number.
	return compare(o,
		against("->> of one key", func(table string, cell int) error {
			return w.expect(ctx, fmt.Sprintf("SELECT attrs->>'$.%s' FROM %s WHERE id = 1", qualifier(cell), table), cell)
		}),
		against("JSON_SET of one key", write("UPDATE %s SET attrs = JSON_SET(attrs, '$.%s', 'v%d') WHERE id = 1")),
		against("put", write("INSERT INTO %s__cells (id, _family, _qualifier, _value) VALUES (1, 'attrs', '%s', 'v%d')")),
	)
}

// compareMemory reads as many cells from either row, in a new process each time, so that both make
// the same garbage and only what is held differs.
func (w *wideRow) compareMemory(ctx context.Context, o *options) ([]string, error) {
	peaks := map[string][]float64{}
	for round := range o.Rounds {
		for _, table := range inTurn([]string{"wide", "page"}, round) {
			if err := w.restart(ctx); err != nil {
				return nil, err
			}
			var peak uint64
			for read := 0; read < o.Rows; read += w.widths[table] {
				passPeak, err := w.pageThrough(ctx, table)
				if err != nil {
					return nil, err
				}
				peak = max(peak, passPeak)
			}
			progress("paging: %s %d MiB", table, peak>>20)
			peaks[table] = append(peaks[table], float64(peak>>20))
		}
	}
	return ratioRow("peak memory while paging", "MiB", peaks["wide"], peaks["page"], sameCost), nil
}

// pageThrough reads a whole row, and returns the most memory that the server had after any page.
func (w *wideRow) pageThrough(ctx context.Context, table string) (peak uint64, err error) {
	const page = "SELECT CONCAT(_qualifier, _value) FROM %s__cells WHERE id = 1 AND _family = 'attrs' AND _qualifier > '%s' ORDER BY _qualifier LIMIT %d"
	after := ""
	for left := w.widths[table]; left > 0; left -= pageCells {
		count, last, err := w.readColumn(ctx, fmt.Sprintf(page, table, after, pageCells))
		if err != nil {
			return 0, err
		}
		if want := min(left, pageCells); count != want {
			return 0, fmt.Errorf("the page of %s after %q has %d cells, not %d", table, after, count, want)
		}
		memory, err := w.memory()
		if err != nil {
			return 0, err
		}
		after, peak = last[:len(qualifier(0))], max(peak, memory)
	}
	return peak, nil
}
