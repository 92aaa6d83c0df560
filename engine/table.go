package engine

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/catalog"
	"cellar/indexes"
	"cellar/shard/keys"
)

// Row has a cell for each column of a table, and nil for NULL. The cell of a dynamic family is the
// text of its JSON object.
type Row [][]byte

const (
	anchorBucket keys.Family = 0
	// slotLen is the length of the slot that starts an entity table's row keys.
	slotLen = 2
)

// table is a descriptor with everything that reads and writes would otherwise work out each time.
type table struct {
	*catalog.Table
	state   *spaceState
	lockKey []byte

	shape   catalog.KeyShape
	indexes []*indexes.Index
	// families is in order of name.
	families []*family
	// packs lists the table's packed records, the anchor first.
	packs []pack
	// places goes by column position, and positions by column id, with -1 for a dropped column.
	places    []place
	positions []int
	// expiryColumn is the position of the column at whose time a row expires, or -1.
	expiryColumn int
}

// family is a family with its columns.
type family struct {
	*catalog.Family
	retention
	// columns holds the positions of the columns, but not the key's, in order of name.
	columns []int
	// pack is the family's position in packs, unless it is dynamic.
	pack int
}

// pack is one of a row's packed records.
type pack struct {
	bucket keys.Family
	// family is nil for an anchor that has only the key cells.
	family *family
	// indexed is set if any index reads the family.
	indexed bool
}

// place is where a column is stored.
type place struct {
	// family is nil for a column of the key.
	family  *family
	indexed bool
}

// spaceState is what the versions of a table share for as long as its rows stay in one space.
type spaceState struct {
	autoIncrement *counter
	// cellsExpire is set once any cell has been given an expiry of its own.
	cellsExpire atomic.Bool
}

func (e *Engine) newSpaceState(space keys.Space) *spaceState {
	state := &spaceState{autoIncrement: e.newCounter(uint32(space))}
	e.states.Store(space, state)
	return state
}

func resolve(descriptor *catalog.Table, state *spaceState) *table {
	t := &table{
		Table: descriptor, state: state, lockKey: nameKey(descriptor.Database, descriptor.Name), shape: descriptor.KeyShape(),
		packs: []pack{{bucket: anchorBucket}}, places: make([]place, len(descriptor.Columns)),
		positions: slices.Repeat([]int{-1}, int(descriptor.LastColumnID)+1), expiryColumn: -1,
	}
	if t.Expiry.At != 0 {
		t.expiryColumn = t.Position(t.Expiry.At)
	}
	for i := range t.Columns {
		t.positions[t.Columns[i].ID], t.places[i].indexed = i, t.Indexed(t.Columns[i].ID)
	}
	for i := range t.Families {
		t.addFamily(&t.Families[i])
	}
	slices.SortFunc(t.families, func(a, b *family) int { return cmp.Compare(a.Name, b.Name) })
	for i := range t.Indexes {
		t.indexes = append(t.indexes, indexes.New(descriptor, &t.Indexes[i], t.slotLen()))
	}
	return t
}

func (t *table) addFamily(descriptor *catalog.Family) {
	f := &family{Family: descriptor, retention: retentionOf(descriptor.Retention)}
	t.families = append(t.families, f)
	indexed := false
	for i, c := range t.Columns {
		if c.Family == f.ID && !t.InKey(c.ID) {
			f.columns, t.places[i].family = append(f.columns, i), f
			indexed = indexed || t.places[i].indexed
		}
	}
	slices.SortFunc(f.columns, func(a, b int) int { return cmp.Compare(t.Columns[a].Name, t.Columns[b].Name) })
	if f.Dynamic {
		return
	}
	if f.Bucket != anchorBucket {
		f.pack, t.packs = len(t.packs), append(t.packs, pack{})
	}
	t.packs[f.pack] = pack{f.Bucket, f, indexed}
}

// history returns the bucket of the family's older versions.
func (f *family) history() keys.Family { return f.Bucket + 1 }

func (t *table) slotLen() int {
	if t.Partitioning.Slots == 0 {
		return 0
	}
	return slotLen
}

// index returns the resolved form of one of the table's indexes, or nil.
func (t *table) index(descriptor *catalog.Index) *indexes.Index {
	for _, x := range t.indexes {
		if x.Space == descriptor.Space {
			return x
		}
	}
	return nil
}

// buckets returns those of the table's space that are in use.
func (t *table) buckets() []keys.Family {
	buckets := []keys.Family{anchorBucket}
	for _, f := range t.families {
		buckets = append(buckets, f.Bucket, f.history())
	}
	slices.Sort(buckets)
	return slices.Compact(buckets)
}

// prefixes returns all that the table stores under, its indexes included.
func (t *table) prefixes() (prefixes []keys.Prefix) {
	for _, bucket := range t.buckets() {
		prefixes = append(prefixes, keys.Span{Space: t.Space, Family: bucket}.Prefix())
	}
	for _, x := range t.indexes {
		prefixes = append(prefixes, keys.Span{Space: x.Space}.Prefix())
	}
	return prefixes
}

// appendKey appends the key that a row has in a bucket.
func (t *table) appendKey(dst []byte, bucket keys.Family, rowKey []byte) []byte {
	return append(keys.AppendPrefix(dst, t.Space, bucket), rowKey...)
}

// rowSpan returns all the keys that a row has in a bucket.
func (t *table) rowSpan(bucket keys.Family, rowKey []byte) keys.Span {
	return keys.Span{Space: t.Space, Family: bucket, Start: rowKey, End: keys.PrefixEnd(rowKey)}
}

// encodeRowKey returns a row's key, with its slot, in the memory of buffer.
func (t *table) encodeRowKey(buffer []byte, row Row) ([]byte, error) {
	key := append(buffer[:0], make([]byte, t.slotLen())...)
	for i, part := range t.shape.Parts {
		if row[part.Position] == nil {
			return key, &NullError{t.Columns[part.Position].Name}
		}
		if key = t.shape.AppendPart(key, i, row[part.Position]); i+1 == t.Partitioning.Columns {
			binary.BigEndian.PutUint16(key, uint16(catalog.Slot(key[slotLen:], t.Partitioning.Slots)))
		}
	}
	return key, checkKeyLength(key)
}

func checkKeyLength(key []byte) error {
	if len(key) > MaxKeyBytes {
		return fmt.Errorf("a key of %d bytes is %w: the limit is %d", len(key), ErrTooLarge, MaxKeyBytes)
	}
	return nil
}

func (t *table) rowsExpire() bool { return t.Expiry != catalog.RowExpiry{} }

// rowDeadline returns when a row expires, given its anchor's time and its expiry column, if it has one.
func (t *table) rowDeadline(written keys.Timestamp, at []byte) (micros int64, expires bool) {
	switch {
	case t.Expiry.After != 0:
		return int64(written/1000) + t.Expiry.After.Microseconds(), true
	case at != nil:
		// The zero date, which a lenient write leaves for a bad one, is no time at all.
		deadline := t.Columns[t.expiryColumn].Type.Time(at)
		return deadline.UnixMicro(), !deadline.Equal(types.ZeroTime)
	}
	return 0, false
}

func (s *schema) clone() *schema {
	return &schema{catalog: s.catalog.Clone(), tables: maps.Clone(s.tables)}
}

// setTable adds or replaces the table with an id, or with nil removes it.
func (s *schema) setTable(id catalog.ID, t *table) {
	if t == nil {
		s.catalog.SetTable(id, nil)
		delete(s.tables, id)
		return
	}
	s.catalog.SetTable(id, t.Table)
	s.tables[id] = t
}
