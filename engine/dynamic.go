package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"unicode/utf8"

	"cellar/catalog"
	"cellar/engine/record"
	"cellar/shard"
)

// dynamicColumn shows a dynamic family's cells as one JSON object.
type dynamicColumn struct {
	family *family
	// qualifiers is all that is read, if partial.
	qualifiers []string
	partial    bool

	members []member
	// printed holds the members' text, and object the answer.
	printed, object []byte
	cells           shard.Iterator
	key, value      []byte
}

// member is a qualifier and its value, which stand printed from start to end.
type member struct{ qualifierLen, start, end int }

func newDynamicColumn(f *family, qualifiers []string, partial bool) dynamicColumn {
	return dynamicColumn{family: f, qualifiers: slices.Compact(slices.Sorted(slices.Values(qualifiers))), partial: partial}
}

// read returns a row's object, or nil if the family has no cell with a value.
func (d *dynamicColumn) read(ctx context.Context, t *Txn, of *table, rowKey []byte, view shard.View) ([]byte, error) {
	d.members, d.printed = d.members[:0], d.printed[:0]
	for _, qualifier := range d.qualifiers {
		d.key = append(of.appendKey(d.key[:0], d.family.Bucket, rowKey), qualifier...)
		stored, err := t.cells.Get(ctx, d.value[:0], d.key, view)
		if err != nil {
			return nil, err
		}
		if d.value = stored.Bytes; stored.Found {
			d.add(qualifier, d.shown(t, stored.Bytes))
		}
	}
	if len(d.members) > 0 {
		return d.print(), nil
	}
	expected := 0
	if d.partial {
		expected = 1
	}
	for t.cells.Scan(&d.cells, of.rowSpan(d.family.Bucket, rowKey), false, view, expected); ; {
		found, err := d.cells.Next(ctx)
		switch {
		case err != nil || !found && len(d.members) == 0:
			return nil, err
		case !found:
			return d.print(), nil
		}
		if value := d.shown(t, d.cells.Value); !d.partial {
			d.add(string(d.cells.Key[len(rowKey):]), value)
		} else if value != nil {
			return d.print(), nil
		}
	}
}

func (d *dynamicColumn) shown(t *Txn, lone []byte) []byte {
	if cell := record.Lone(lone); t.shows(d.family, &cell) {
		return cell.Value
	}
	return nil
}

func (d *dynamicColumn) add(qualifier string, value []byte) {
	if value != nil {
		start := len(d.printed)
		d.printed = append(append(catalog.AppendJSONString(d.printed, qualifier), ": "...), value...)
		d.members = append(d.members, member{len(qualifier), start, len(d.printed)})
	}
}

// print orders the members as MySQL does: by length, and then as they came, bytewise.
func (d *dynamicColumn) print() []byte {
	slices.SortFunc(d.members, func(a, b member) int { return cmp.Or(a.qualifierLen-b.qualifierLen, a.start-b.start) })
	d.object = append(d.object[:0], '{')
	for i, m := range d.members {
		if i > 0 {
			d.object = append(d.object, ", "...)
		}
		d.object = append(d.object, d.printed[m.start:m.end]...)
	}
	d.object = append(d.object, '}')
	return d.object
}

// diffObjects calls visit with each key that differs between two values of a dynamic column,
// and its new value, which is nil if the key is gone.
func diffObjects(f *family, before, after []byte, visit func(qualifier string, value []byte) error) error {
	if bytes.Equal(before, after) {
		return nil
	}
	old, err := membersOf(f, before)
	if err != nil {
		return err
	}
	changed, err := membersOf(f, after)
	if err != nil {
		return err
	}
	for qualifier, value := range old {
		if now, kept := changed[qualifier]; !kept {
			changed[qualifier] = nil
		} else if bytes.Equal(now, value) {
			delete(changed, qualifier)
		}
	}
	for _, qualifier := range slices.Sorted(maps.Keys(changed)) {
		if err := visit(qualifier, changed[qualifier]); err != nil {
			return err
		}
	}
	return nil
}

func membersOf(f *family, object []byte) (map[string]json.RawMessage, error) {
	members := map[string]json.RawMessage{}
	if object == nil {
		return members, nil
	}
	if !bytes.HasPrefix(object, []byte("{")) {
		return nil, cellErrorf("Column '%s' is a dynamic family, so it takes only a JSON object or NULL", f.Name)
	}
	return members, json.Unmarshal(object, &members)
}

func checkDynamicCell(f *family, qualifier string, value []byte) error {
	switch {
	case !utf8.ValidString(qualifier):
		return cellErrorf("A qualifier in family '%s' is not valid UTF-8", f.Name)
	case utf8.RuneCountInString(qualifier) > MaxQualifierLength:
		return cellErrorf("Qualifier '%.32s...' in family '%s' is too long: the limit is %d characters", qualifier, f.Name, MaxQualifierLength)
	case len(value) > MaxDynamicCellBytes:
		return cellErrorf("The value of qualifier '%.64s' in family '%s' is too large: it has %d bytes as JSON, and the limit is %d",
			qualifier, f.Name, len(value), MaxDynamicCellBytes)
	}
	return nil
}
