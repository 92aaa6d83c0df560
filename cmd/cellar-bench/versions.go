package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
)

const keptVersions = 100

func runVersions(ctx context.Context, o *options, servers []*server) error {
	s, rows := servers[0], o.Rows/keptVersions
	against := func(name string, do func(table string) error) comparison {
		return comparison{name, "old", "fresh", sameCost, do}
	}
	readOne := func(expression string) func(string) error {
		return func(table string) error {
			return s.expect(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE id = %d", expression, table, rand.N(rows)), keptVersions)
		}
	}
	scan := func(expression string) func(string) error {
		return func(table string) error {
			return s.expect(ctx, fmt.Sprintf("SELECT COUNT(*) FROM %s WHERE %s = %d", table, expression, keptVersions), rows)
		}
	}
	return experiment{
		title: fmt.Sprintf("Current reads of %d rows", rows), subject: fmt.Sprint(keptVersions, " versions"), baseline: "1 version",
		load: func() error {
			return errors.Join(loadVersions(ctx, s, "old", rows, keptVersions), loadVersions(ctx, s, "fresh", rows, 1))
		},
		measure: func() ([][]string, error) {
			return compare(o,
				against("one declared cell", readOne("n")), against("one dynamic cell", readOne("attrs->'$.n'")),
				against("a scan of declared cells", scan("n")), against("a scan of dynamic cells", scan("attrs->'$.n'")))
		},
	}.run(ctx, o, s)
}

// loadVersions makes a table in which two cells of each row have counted up to keptVersions, in a
// given number of versions.
func loadVersions(ctx context.Context, s *server, table string, rows, versions int) error {
	const create = "CREATE TABLE %s (id INT PRIMARY KEY, n INT) FAMILY counts (n) VERSIONS %d FAMILY attrs DYNAMIC VERSIONS %[2]d"
	if err := s.exec(ctx, fmt.Sprintf(create, table, keptVersions)); err != nil {
		return err
	}
	first := keptVersions - versions + 1
	err := s.insert(ctx, table+" (id, n, attrs)", rows, func(id int) string { return fmt.Sprintf(`%d, %d, '{"n": %[2]d}'`, id, first) })
	for n := first + 1; n <= keptVersions && err == nil; n++ {
		err = s.change(ctx, fmt.Sprintf("UPDATE %s SET n = %d, attrs = JSON_SET(attrs, '$.n', %[2]d)", table, n), rows)
	}
	if err != nil {
		return err
	}
	return s.expect(ctx, fmt.Sprintf("SELECT COUNT(*) FROM %s__cells WHERE _qualifier = 'n'", table), 2*rows*versions)
}
