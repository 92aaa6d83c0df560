package main

import (
	"context"
	"errors"
	"fmt"
)

// The small family holds a BIGINT and a tag, and the large one a hundred times their bytes.
const (
	smallTag   = "twelve bytes"
	largeBytes = 100 * (8 + len(smallTag))
)

func runFamilies(ctx context.Context, o *options, servers []*server) error {
	s, rows := servers[0], o.Rows/10
	const smallColumns, smallFamily = "(id INT PRIMARY KEY, n BIGINT, tag VARCHAR(20)", " FAMILY small (n, tag)"
	small := func(id int) string { return fmt.Sprintf("%d, 1, '%s'", id, smallTag) }
	both := func(id int) string { return fmt.Sprintf("%s, '%0*d'", small(id), largeBytes, id) }
	scan := func(table string) error {
		return s.expect(ctx, fmt.Sprintf("SELECT SUM(n) FROM %s WHERE tag <> ''", table), rows)
	}
	return experiment{
		title: fmt.Sprintf("A scan of a small family, in %d rows", rows), subject: "beside", baseline: "alone",
		load: func() error {
			err := s.exec(ctx,
				"CREATE TABLE alone "+smallColumns+")"+smallFamily,
				"CREATE TABLE beside_named "+smallColumns+", body BLOB)"+smallFamily+" FAMILY large (body)",
				"CREATE TABLE beside_default "+smallColumns+", body BLOB)"+smallFamily)
			if err != nil {
				return err
			}
			return errors.Join(s.insert(ctx, "alone", rows, small), s.insert(ctx, "beside_named", rows, both), s.insert(ctx, "beside_default", rows, both))
		},
		measure: func() ([][]string, error) {
			return compare(o,
				comparison{"a named family 100x as large", "beside_named", "alone", sameCost, scan},
				comparison{"a default family 100x as large", "beside_default", "alone", sameCost, scan})
		},
	}.run(ctx, o, s)
}
