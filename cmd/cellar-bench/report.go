package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
)

// progress goes to the error stream, which leaves the output to the results.
func progress(format string, values ...any) { fmt.Fprintf(os.Stderr, format+"\n", values...) }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// inTurn returns the order of a round. Each round begins with the next item, so that none is
// always first or last.
func inTurn[T any](items []T, round int) []T {
	first := round % len(items)
	return slices.Concat(items[first:], items[:first])
}

// target bounds a ratio on one side. The zero value is no target.
type target struct{ atLeast, under float64 }

// judge returns the two cells of a table that show a ratio beside the target.
func (t target) judge(ratio float64) []string {
	var text string
	switch {
	case t.atLeast != 0:
		text = fmt.Sprintf("at least %gx", t.atLeast)
	case t.under != 0:
		text = fmt.Sprintf("under %gx", t.under)
	}
	if ratio < t.atLeast || (t.under != 0 && ratio >= t.under) {
		text += ": MISSED"
	}
	return []string{fmt.Sprintf("%.2fx", ratio), text}
}

// printTable prints rows, of which the first names the columns, under a title.
func printTable(title string, rows [][]string) error {
	var text strings.Builder
	for _, row := range rows {
		text.WriteString(strings.Join(row, "\t") + "\n")
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprintf(w, "\n%s\n%s", title, &text); err != nil {
		return err
	}
	return w.Flush()
}

func versionsOf(servers []*server) string {
	var versions []string
	for _, s := range servers {
		versions = append(versions, s.name+" "+s.version)
	}
	return strings.Join(versions, ", ")
}
