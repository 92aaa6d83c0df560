package engine_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cellar/catalog"
	"cellar/engine"
)

// model is the rules of cells, written as plainly as they can be: every cell is a list of versions,
// and whatever expires is removed on the spot.
type model struct {
	rows map[rowKey]*modelRow
	// retention goes by family.
	retention map[string]catalog.Retention
	expiry    catalog.RowExpiry
}

type rowKey struct{ user, item int }

func (k rowKey) row() engine.Row { return rowOf(k.user, k.item) }

type modelRow struct {
	written int64
	// cells holds the versions, the highest first.
	cells map[cellName][]version
}

type cellName struct {
	position  int
	qualifier string
}

func (n cellName) family() string {
	switch n.position {
	case score:
		return "stats"
	case attrs:
		return "attrs"
	}
	return catalog.DefaultFamily
}

func declared(position int) cellName { return cellName{position, columnNames[position]} }

type version struct {
	number, expiresAt int64
	value             []byte
}

func (m *model) clone() *model {
	c := &model{rows: map[rowKey]*modelRow{}, retention: maps.Clone(m.retention), expiry: m.expiry}
	for key, row := range m.rows {
		c.rows[key] = &modelRow{row.written, map[cellName][]version{}}
		for name, versions := range row.cells {
			c.rows[key].cells[name] = slices.Clone(versions)
		}
	}
	return c
}

func (m *model) expire(now int64) {
	for key, row := range m.rows {
		for name, versions := range row.cells {
			r := m.retention[name.family()]
			for i, v := range versions {
				tooOld := r.TTL != 0 && v.number+r.TTL.Microseconds() <= now
				if i >= r.Versions || v.expiresAt != 0 && v.expiresAt <= now || tooOld && i >= r.MinVersions || r.Versions == 1 && v.value == nil {
					row.cells[name] = versions[:i]
					break
				}
			}
		}
		at := row.value(declared(until))
		if m.expiry.After != 0 && row.written+m.expiry.After.Microseconds() <= now || m.expiry.At != 0 && at != nil && catalog.Int(at) <= now {
			delete(m.rows, key)
		}
	}
}

func (r *modelRow) value(name cellName) []byte {
	if versions := r.cells[name]; len(versions) > 0 {
		return versions[0].value
	}
	return nil
}

func (r *modelRow) put(name cellName, number *int64, v version, now int64) {
	versions := r.cells[name]
	if v.number = now; number != nil {
		v.number = *number
	} else if len(versions) > 0 {
		v.number = max(now, versions[0].number+1)
	}
	versions = append(slices.DeleteFunc(versions, func(old version) bool { return old.number == v.number }), v)
	slices.SortFunc(versions, func(a, b version) int { return cmp.Compare(b.number, a.number) })
	r.cells[name], r.written = versions, now
}

// set is what an INSERT or an UPDATE does to a cell.
func (r *modelRow) set(name cellName, value []byte, now int64) {
	if printCell(attrs, r.value(name)) != printCell(attrs, value) {
		r.put(name, nil, version{value: value}, now)
	}
}

func (m *model) keys() []rowKey {
	return slices.SortedFunc(maps.Keys(m.rows), func(a, b rowKey) int { return cmp.Or(a.user-b.user, a.item-b.item) })
}

func (m *model) serialsClash() bool {
	seen := map[string]bool{}
	for _, row := range m.rows {
		if value := row.value(declared(serial)); value != nil {
			if seen[string(value)] {
				return true
			}
			seen[string(value)] = true
		}
	}
	return false
}

// row returns what the table shows, with the dynamic family cut down to some qualifiers unless nil.
func (m *model) row(key rowKey, only []string) engine.Row {
	row, stored := key.row(), m.rows[key]
	for position := color; position < attrs; position++ {
		row[position] = stored.value(declared(position))
	}
	members := map[string][]byte{}
	for name := range stored.cells {
		if value := stored.value(name); name.position == attrs && value != nil {
			members[name.qualifier] = value
		}
	}
	if len(members) > 0 {
		maps.DeleteFunc(members, func(qualifier string, _ []byte) bool { return only != nil && !slices.Contains(only, qualifier) })
		row[attrs] = object(members)
	}
	return row
}

func object(members map[string][]byte) []byte {
	var printed []string
	for _, qualifier := range slices.SortedFunc(maps.Keys(members), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }) {
		printed = append(printed, fmt.Sprintf("%q: %s", qualifier, members[qualifier]))
	}
	return []byte("{" + strings.Join(printed, ", ") + "}")
}

func printVersion(key rowKey, name cellName, v version) string {
	return fmt.Sprintf("%v %s:%s@%d=%s until %d", key, name.family(), name.qualifier, v.number, printCell(name.position, v.value), v.expiresAt)
}

func (m *model) cells(filter engine.CellFilter) (cells []string) {
	for _, key := range m.keys() {
		names := slices.SortedFunc(maps.Keys(m.rows[key].cells), func(a, b cellName) int {
			return cmp.Or(cmp.Compare(a.family(), b.family()), cmp.Compare(a.qualifier, b.qualifier))
		})
		if filter.Reverse {
			slices.Reverse(names)
		}
		for _, name := range names {
			if filter.Families != nil && !slices.Contains(filter.Families, name.family()) ||
				!inRanges(filter.Qualifiers, [][]byte{[]byte(name.qualifier)}, func(a, b []byte) int { return cmp.Compare(string(a), string(b)) }) {
				continue
			}
			for _, v := range m.rows[key].cells[name] {
				if (filter.MinVersion == nil || v.number >= *filter.MinVersion) && (filter.MaxVersion == nil || v.number <= *filter.MaxVersion) {
					cells = append(cells, printVersion(key, name, v))
				}
			}
		}
	}
	return cells
}

func compareNumbers(a, b []byte) int {
	if a == nil || b == nil {
		return len(a) - len(b)
	}
	return cmp.Compare(catalog.Int(a), catalog.Int(b))
}

func inRanges(ranges []engine.Range, parts [][]byte, compare func(a, b []byte) int) bool {
	within := func(b engine.Bound, next int, side int) bool {
		if b.Kind == engine.Unbounded {
			return true
		}
		order := compare(parts[next], b.Cell) * side
		return order > 0 || order == 0 && b.Kind == engine.Included
	}
	return ranges == nil || slices.ContainsFunc(ranges, func(r engine.Range) bool {
		next := len(r.Equal)
		return slices.CompareFunc(parts[:next], r.Equal, compare) == 0 && within(r.Low, next, 1) && within(r.High, next, -1)
	})
}

// scan answers a Scan through the index on the columns at positions.
func (m *model) scan(scan engine.Scan, positions []int) (printed []string) {
	parts := func(row engine.Row) (cells [][]byte) {
		for _, position := range positions {
			cells = append(cells, row[position])
		}
		return cells
	}
	var rows []engine.Row
	for _, key := range m.keys() {
		if row := m.row(key, scan.Qualifiers[attrs]); inRanges(scan.Ranges, parts(row), compareNumbers) {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b engine.Row) int { return slices.CompareFunc(parts(a), parts(b), compareNumbers) })
	if scan.Reverse {
		slices.Reverse(rows)
	}
	for _, row := range rows {
		printed = append(printed, printRow(row, scan.Columns))
	}
	return printed
}
