package engine_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"cellar/catalog"
	"cellar/engine"
)

func TestMain(m *testing.M) {
	// The flags still override these.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "60", "rapid.steps": "150", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// machine does the same random things to an engine and to the model.
type machine struct {
	*fixture
	txn *engine.Txn
	// model has the open transaction's writes, and committed does not.
	model, committed *model
}

func TestEngineEqualsModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &machine{fixture: newFixture(t, rapid.SampledFrom([]int{0, 3}).Draw(t, "slots"))}
		m.txn = m.NewTxn()
		m.model = &model{rows: map[rowKey]*modelRow{}, retention: map[string]catalog.Retention{}}
		for _, f := range m.table().Families {
			m.model.retention[f.Name] = f.Retention
		}
		m.committed = m.model.clone()
		t.Cleanup(func() { m.txn.Rollback() })
		t.Repeat(map[string]func(*rapid.T){
			"": m.compare, "insert": m.insert, "update": m.update, "update again": m.update, "delete": m.delete,
			"put": m.put, "put again": m.put, "put more": m.put, "delete cell": m.deleteCell,
			"wait": m.wait, "end": m.end, "alter": m.alter, "maintain": m.maintain,
		})
		m.finish()
		m.must(m.CheckFiles())
	})
}

var (
	small      = rapid.IntRange(-1, 2)
	qualifiers = rapid.SampledFrom([]string{"", "a", "ab", "b"})
	lifetimes  = rapid.SampledFrom([]time.Duration{0, 0, 2 * time.Second, 5 * time.Second})
	keyOf      = rapid.Custom(func(t *rapid.T) rowKey { return rowKey{small.Draw(t, "user"), rapid.IntRange(0, 1).Draw(t, "item")} })
)

func (m *machine) now() int64 { return m.micros.Load() }

// moment draws a whole second near the present, so that versions meet often.
func (m *machine) moment(t *rapid.T) int64 {
	return (m.now()/1e6 + rapid.Int64Range(-6, 4).Draw(t, "seconds")) * 1e6
}

func (m *machine) value(t *rapid.T, position int) []byte {
	n := small.Draw(t, "value")
	switch {
	case n < 0:
		return nil
	case position == attrs:
		return fmt.Append(nil, n)
	case position == until:
		return catalog.AppendInt(nil, m.moment(t))
	}
	return number(n)
}

func (m *machine) cellName(t *rapid.T) cellName {
	position := rapid.SampledFrom([]int{attrs, score, attrs, score, color, serial, until}).Draw(t, "column")
	if position == attrs {
		return cellName{attrs, qualifiers.Draw(t, "qualifier")}
	}
	return declared(position)
}

// someRow draws the key of a row that exists.
func (m *machine) someRow(t *rapid.T) rowKey {
	if len(m.model.rows) == 0 {
		t.Skip("no rows")
	}
	return rapid.SampledFrom(m.model.keys()).Draw(t, "row")
}

// settle keeps a write that the model took, unless it broke a key, as the engine must have noticed.
func (m *machine) settle(next *model, clash bool, err error) {
	m.t.Helper()
	_, refused := errors.AsType[*engine.DuplicateError](err)
	if clash = clash || next.serialsClash(); clash != refused || err != nil && !refused {
		m.t.Fatalf("got error %v; the model has a clash: %v", err, clash)
	}
	if !clash {
		m.model = next
	}
}

func (m *machine) insert(t *rapid.T) {
	key, next := keyOf.Draw(t, "key"), m.model.clone()
	clash := next.rows[key] != nil
	row := &modelRow{m.now(), map[cellName][]version{}}
	for range 4 {
		if name := m.cellName(t); row.cells[name] == nil {
			row.set(name, m.value(t, name.position), m.now())
		}
	}
	next.rows[key] = row
	m.settle(next, clash, m.txn.Insert(ctx, m.table(), next.row(key, nil)))
}

func (m *machine) update(t *rapid.T) {
	key, next := m.someRow(t), m.model.clone()
	name := m.cellName(t)
	scan := lookup(key.row(), engine.Exclusive)
	if rapid.Bool().Draw(t, "partial") {
		scan.Qualifiers = map[int][]string{attrs: {name.qualifier}}
	}
	m.txn.StartStatement()
	old, err := m.txn.Scan(m.table(), scan).Next(ctx)
	m.must(err)
	next.rows[key].set(name, m.value(t, name.position), m.now())
	target, clash := key, false
	if rapid.IntRange(0, 4).Draw(t, "move") == 4 {
		target = keyOf.Draw(t, "target")
	}
	if target != key {
		clash = next.rows[target] != nil
		next.rows[target], next.rows[key].written = next.rows[key], m.now()
		delete(next.rows, key)
	}
	changed, err := m.txn.Update(ctx, m.table(), old, next.row(target, scan.Qualifiers[attrs]))
	if want := next.rows[target].written == m.now(); err == nil && changed != want {
		t.Fatalf("changed is %v", changed)
	}
	m.settle(next, clash, err)
}

func (m *machine) delete(t *rapid.T) {
	key := keyOf.Draw(t, "key")
	found, err := m.txn.Delete(ctx, m.table(), key.row())
	if m.must(err); found != (m.model.rows[key] != nil) {
		t.Fatalf("found is %v", found)
	}
	delete(m.model.rows, key)
}

func (m *machine) put(t *rapid.T) {
	key, next := keyOf.Draw(t, "key"), m.model.clone()
	if next.rows[key] == nil {
		next.rows[key] = &modelRow{cells: map[cellName][]version{}}
	}
	var puts []engine.Put
	name := m.cellName(t)
	// The row's expiry is judged between writes, not between the puts of one.
	expiry := next.expiry
	next.expiry = catalog.RowExpiry{}
	for range rapid.IntRange(1, 4).Draw(t, "puts") {
		p := engine.Put{Column: name.position, Qualifier: name.qualifier, Value: m.value(t, name.position)}
		if rapid.Bool().Draw(t, "versioned") {
			p.Version = new(m.moment(t))
		}
		if name.position >= score && rapid.IntRange(0, 3).Draw(t, "expiring") == 3 {
			p.ExpiresAt = m.moment(t) + 4e6
		}
		puts = append(puts, p)
		next.rows[key].put(name, p.Version, version{value: p.Value, expiresAt: p.ExpiresAt}, m.now())
		next.expire(m.now())
	}
	next.expiry = expiry
	_, err := m.txn.PutCells(ctx, m.table(), key.row(), puts)
	m.settle(next, false, err)
}

func (m *machine) deleteCell(t *rapid.T) {
	key, next, name := m.someRow(t), m.model.clone(), m.cellName(t)
	row, number := next.rows[key], m.moment(t)
	if versions := row.cells[name]; len(versions) > 0 && rapid.IntRange(0, 3).Draw(t, "miss") < 3 {
		number = rapid.SampledFrom(versions).Draw(t, "version").number
	}
	place := slices.IndexFunc(row.cells[name], func(v version) bool { return v.number == number })
	if place >= 0 {
		row.cells[name], row.written = slices.Delete(row.cells[name], place, place+1), m.now()
	}
	named := engine.Put{Column: name.position, Qualifier: name.qualifier, Version: &number}
	found, err := m.txn.DeleteCells(ctx, m.table(), key.row(), []engine.Put{named, named})
	if err == nil && found != min(place+1, 1) {
		t.Fatalf("found is %v", found)
	}
	m.settle(next, false, err)
}

func (m *machine) wait(t *rapid.T) {
	m.pass(time.Duration(rapid.IntRange(1, 3).Draw(t, "seconds")) * time.Second)
}

func (m *machine) finish() {
	m.must(m.txn.Commit(ctx))
	m.committed = m.model.clone()
}

func (m *machine) end(t *rapid.T) {
	if rapid.IntRange(0, 3).Draw(t, "rollback") < 3 {
		m.finish()
		return
	}
	m.txn.Rollback()
	m.model = m.committed.clone()
}

func (m *machine) alter(t *rapid.T) {
	m.finish()
	m.must(m.fixture.alter(func(next *catalog.Table) {
		switch rapid.IntRange(0, 5).Draw(t, "what") {
		case 0, 1, 2:
			f := &next.Families[rapid.IntRange(0, 2).Draw(t, "family")]
			f.Versions, f.TTL = rapid.IntRange(1, 5).Draw(t, "versions"), lifetimes.Draw(t, "ttl")
			if f.MinVersions = rapid.IntRange(0, min(f.Versions, 2)).Draw(t, "least"); f.ID == 0 {
				f.MinVersions = max(f.MinVersions, 1) // Its columns are indexed.
			}
			m.model.retention[f.Name] = f.Retention
		case 3:
			if next.Expiry = (catalog.RowExpiry{After: 2 * lifetimes.Draw(t, "after")}); rapid.IntRange(0, 2).Draw(t, "at") == 2 {
				next.Expiry = catalog.RowExpiry{At: next.Columns[until].ID}
			}
			m.model.expiry = next.Expiry
		case 4:
			next.Partitioning = partitioning(rapid.IntRange(0, 4).Draw(t, "slots"))
		case 5:
			next.Indexes[rapid.IntRange(0, 1).Draw(t, "index")].Space = 0
		}
	}, nil))
	m.committed = m.model.clone()
}

func (m *machine) maintain(t *rapid.T) {
	m.finish()
	switch rapid.IntRange(0, 3).Draw(t, "what") {
	case 0:
		m.must(m.txn.Optimize(ctx, m.table()))
	case 1:
		problems, err := m.txn.Check(ctx, m.table())
		if m.must(err); problems != nil {
			t.Fatalf("%v", problems)
		}
	case 2:
		m.crash()
		m.txn = m.NewTxn()
	case 3:
		m.must(m.Close())
		m.open()
		m.txn = m.NewTxn()
	}
}

func ranges(t *rapid.T, parts int, cell func() []byte) (all []engine.Range) {
	bound := func() engine.Bound {
		return engine.Bound{Kind: engine.BoundKind(rapid.IntRange(0, 2).Draw(t, "bound")), Cell: cell()}
	}
	for range rapid.IntRange(0, 3).Draw(t, "ranges") {
		var r engine.Range
		for range rapid.IntRange(0, parts).Draw(t, "equal") {
			r.Equal = append(r.Equal, cell())
		}
		if len(r.Equal) < parts {
			r.Low, r.High = bound(), bound()
		}
		all = append(all, r)
	}
	return all
}

func (m *machine) compare(t *rapid.T) {
	m.pass(time.Millisecond)
	m.model.expire(m.now())
	m.committed.expire(m.now())
	m.compareRows(engine.Scan{}, []int{user, item})
	m.compareCells(engine.CellFilter{})

	way := rapid.IntRange(-1, 1).Draw(t, "index")
	scan := engine.Scan{
		Reverse: rapid.Bool().Draw(t, "reverse"), Unordered: rapid.Bool().Draw(t, "unordered"), Limit: rapid.IntRange(0, 2).Draw(t, "limit"),
		Columns: append([]int{user, item}, rapid.SliceOfN(rapid.IntRange(color, attrs), 0, 2).Draw(t, "columns")...),
		Lock:    engine.LockMode(rapid.IntRange(0, 2).Draw(t, "lock")),
	}
	if rapid.Bool().Draw(t, "partial") {
		scan.Qualifiers = map[int][]string{attrs: append([]string{}, rapid.SliceOfN(qualifiers, 0, 2).Draw(t, "qualifiers")...)}
	}
	positions := []int{user, item}
	if way >= 0 {
		scan.Index, positions = &m.table().Indexes[way], []int{color + way}
	}
	scan.Ranges = ranges(t, len(positions), func() []byte { return m.value(t, color) })
	m.compareRows(scan, positions)

	filter := engine.CellFilter{
		Families:   rapid.SampledFrom([][]string{nil, {"attrs"}, {"stats", "default"}}).Draw(t, "families"),
		Qualifiers: ranges(t, 1, func() []byte { return []byte(qualifiers.Draw(t, "qualifier")) }), Reverse: scan.Reverse,
	}
	if rapid.Bool().Draw(t, "from") {
		filter.MinVersion = new(m.moment(t))
	}
	if rapid.Bool().Draw(t, "to") {
		filter.MaxVersion = new(m.moment(t))
	}
	m.compareCells(filter)
}

func (m *machine) compareRows(scan engine.Scan, positions []int) {
	got, err := m.read(m.txn, scan)
	want := m.model.scan(scan, positions)
	if m.must(err); scan.Unordered {
		slices.Sort(got)
		slices.Sort(want)
	}
	if !slices.Equal(got, want) {
		m.t.Fatalf("scan %+v\n got %q\nwant %q", scan, got, want)
	}
}

func (m *machine) compareCells(filter engine.CellFilter) {
	var got []string
	for cursor := m.txn.ScanCells(m.table(), engine.Scan{}, filter); ; {
		c, err := cursor.Next(ctx)
		if m.must(err); c == nil {
			break
		}
		key := rowKey{int(catalog.Int(c.Row[user])), int(catalog.Int(c.Row[item]))}
		got = append(got, printVersion(key, cellName{c.Position, c.Qualifier}, version{c.Version, c.ExpiresAt, c.Value}))
	}
	if want := m.model.cells(filter); !slices.Equal(got, want) {
		m.t.Fatalf("cells %+v\n got %q\nwant %q", filter, got, want)
	}
}
