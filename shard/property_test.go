package shard_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cellar/shard"
	"cellar/shard/keys"
	"cellar/shard/ops"
)

// contents is the plain twin of a node: whole keys and their values.
type contents map[string]string

// reader is a transaction that stays open, with what it must go on seeing.
type reader struct {
	txn  *shard.Txn
	at   keys.Timestamp
	sees contents
}

type machine struct {
	*fixture
	committed contents
	readers   []reader
}

func TestNodeEqualsSortedMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// The small budget has flushes happen by themselves, beside the test.
		m := &machine{fixture: newFixture(t, rapid.SampledFrom([]int64{64 << 10, 16 << 20}).Draw(t, "budget")), committed: contents{}}
		t.Repeat(map[string]func(*rapid.T){
			"": m.compareAll, "write": m.write, "write again": m.write, "fill": m.fill, "snapshot": m.snapshot, "release": m.release,
			"deliver": m.deliver, "maintain": m.maintain,
		})
		m.must(m.Check())
	})
}

var (
	lowRows  = rapid.StringMatching(`[a-c][a-c]`)
	highRows = rapid.StringMatching(`[m-o][a-c]`)
	anyRows  = rapid.OneOf(lowRows, highRows)
	families = rapid.SampledFrom([]keys.Family{0, 7})
	values   = rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(rapid.StringMatching(`[x-z]`).Draw(t, "letter"), rapid.SampledFrom([]int{0, 1, 2, 300, 5000}).Draw(t, "length"))
	})
)

func (c contents) apply(op ops.Op) {
	if c[string(op.Key)] = string(op.Value); op.Delete {
		delete(c, string(op.Key))
	}
}

// write runs a transaction in one shard, with a rollback to a savepoint and reads of its own writes.
func (m *machine) write(t *rapid.T) {
	side := rapid.SampledFrom([]*rapid.Generator[string]{lowRows, highRows}).Draw(t, "shard")
	txn := m.Begin()
	var writes []ops.Op
	for range rapid.IntRange(1, 8).Draw(t, "writes") {
		op := ops.Op{Key: keys.New(rows, families.Draw(t, "family"), []byte(side.Draw(t, "row"))), Value: []byte(values.Draw(t, "value"))}
		if op.Delete = rapid.IntRange(0, 2).Draw(t, "delete") == 2; side == lowRows && rapid.IntRange(0, 3).Draw(t, "defer") == 3 {
			op.Origin, op.Key = op.Key, keys.New(derived, 0, op.Key[keys.PrefixLen:])
			op.Value = op.Value[:min(len(op.Value), 2)] // An outbox counts against the budget until it is delivered.
		}
		txn.Write(op)
		if writes = append(writes, op); rapid.IntRange(0, 5).Draw(t, "undo") == 5 {
			writes = writes[:rapid.IntRange(0, len(writes)).Draw(t, "savepoint")]
			txn.RollbackTo(len(writes))
		}
		seen, view := maps.Clone(m.committed), shard.View{At: txn.Snapshot(), Writes: rapid.IntRange(0, len(writes)).Draw(t, "view")}
		for _, op := range writes[:view.Writes] {
			seen.apply(op)
		}
		m.compare(t, txn, view, rows, seen)
	}
	if rapid.IntRange(0, 7).Draw(t, "rollback") == 7 {
		txn.Rollback()
		return
	}
	m.must(txn.Commit(ctx))
	for _, op := range writes {
		m.committed.apply(op)
	}
}

// fill writes or deletes enough keys for several chunks of a scan and several pages of a file.
func (m *machine) fill(t *rapid.T) {
	txn, row, remove := m.Begin(), anyRows.Draw(t, "row"), rapid.Bool().Draw(t, "delete")
	for i, step := 0, rapid.IntRange(1, 3).Draw(t, "step"); i < 150; i += step {
		op := ops.Op{Key: key(fmt.Sprint(row, i)), Value: fmt.Append(nil, step), Delete: remove}
		txn.Write(op)
		m.committed.apply(op)
	}
	m.must(txn.Commit(ctx))
}

func (m *machine) snapshot(t *rapid.T) {
	if len(m.readers) == 3 {
		t.Skip("enough readers")
	}
	txn := m.Begin()
	m.readers = append(m.readers, reader{txn, txn.Snapshot(), maps.Clone(m.committed)})
}

func (m *machine) release(t *rapid.T) {
	if len(m.readers) == 0 {
		t.Skip("no readers")
	}
	i := rapid.IntRange(0, len(m.readers)-1).Draw(t, "reader")
	m.readers[i].txn.Rollback()
	m.readers = slices.Delete(m.readers, i, i+1)
}

// deliver empties the outbox in any order, which must leave every snapshot as if nothing had been late.
func (m *machine) deliver(t *rapid.T) {
	outbox := m.Outboxes()[0]
	if pending, _ := outbox.Backlog(derived); pending > 0 {
		records, err := outbox.Next(ctx, 1<<30)
		m.must(err)
		for _, record := range rapid.Permutation(records).Draw(t, "order") {
			var writes []ops.Op
			for r := ops.Read(record.Writes); r.Next(); {
				writes = append(writes, ops.Op{Key: r.Op.Key, Value: r.Op.Value, Delete: r.Op.Delete, At: record.At})
			}
			if m.must(m.Deliver(ctx, writes)); rapid.IntRange(0, 3).Draw(t, "flush") == 3 {
				m.must(m.Flush())
			}
		}
		if rapid.Bool().Draw(t, "acknowledged") {
			outbox.Delivered(records[len(records)-1].At)
		}
	}
	m.compareViews(t, derived)
}

func (m *machine) maintain(t *rapid.T) {
	switch rapid.IntRange(0, 4).Draw(t, "what") {
	case 0, 1:
		m.must(m.Flush())
	case 2:
		m.must(m.Compact(ctx))
	case 3:
		m.crash()
	case 4:
		m.stop()
	}
	if m.Node == nil {
		m.readers = nil
		m.open()
	}
}

func (m *machine) compareAll(t *rapid.T) { m.compareViews(t, rows) }

func (m *machine) compareViews(t *rapid.T, space keys.Space) {
	m.compare(t, m.Begin(), shard.View{At: keys.Latest}, space, m.committed)
	for _, r := range m.readers {
		m.compare(t, r.txn, shard.View{At: r.at}, space, r.sees)
	}
}

// compare checks a get and a scan.
func (m *machine) compare(t *rapid.T, txn *shard.Txn, view shard.View, space keys.Space, want contents) {
	span := keys.Span{Space: space}
	if space == rows {
		span.Family = families.Draw(t, "family")
	}
	one := keys.New(space, span.Family, []byte(anyRows.Draw(t, "row")))
	got, err := txn.Get(ctx, nil, one, view)
	m.must(err)
	if value, found := want[string(one)]; got.Found != found || found && string(got.Bytes) != value {
		t.Fatalf("%q holds %.20q (%v), want %.20q (%v)", one, got.Bytes, got.Found, value, found)
	}

	bounds := rapid.OneOf(rapid.Just(""), rapid.Just("m"), anyRows)
	span.Start, span.End = []byte(bounds.Draw(t, "start")), []byte(bounds.Draw(t, "end"))
	var expected []string
	prefix := span.Prefix()
	for whole := range want {
		row, ok := strings.CutPrefix(whole, string(prefix[:]))
		if ok && row >= string(span.Start) && (len(span.End) == 0 || row < string(span.End)) {
			expected = append(expected, row)
		}
	}
	slices.Sort(expected)
	reverse := rapid.Bool().Draw(t, "reverse")
	if reverse {
		slices.Reverse(expected)
	}
	var it shard.Iterator
	txn.Scan(&it, span, reverse, view, rapid.IntRange(0, 3).Draw(t, "expected"))
	for i := 0; ; i++ {
		found, err := it.Next(ctx)
		if m.must(err); !found && i == len(expected) {
			return
		}
		if !found || i == len(expected) || string(it.Key) != expected[i] || string(it.Value) != want[string(prefix[:])+expected[i]] {
			t.Fatalf("key %d of the scan is %q=%.20q (%v), want the keys %q", i, it.Key, it.Value, found, expected)
		}
	}
}
