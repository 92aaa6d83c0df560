package record

import (
	"encoding/hex"
	"reflect"
	"testing"

	"cellar/catalog"
)

// These bytes are file format.
func TestRecordsKeepTheirBytes(t *testing.T) {
	header := Header{Written: 9000, Base: 5}
	cells := []Cell{
		{Present: true, Value: []byte("ab"), Version: 5},
		{Present: true, Value: []byte{}, Version: 4, ExpiresAt: 20},
		{Present: true, Version: 9, Older: Older{Count: 2, Oldest: -1, FirstExpiry: 30, LastExpiry: 31}},
	}
	packed := AppendHeader(nil, header)
	for i := range cells {
		packed = AppendCell(packed, catalog.ColumnID(i+1), header.Base, &cells[i])
	}
	for want, got := range map[string][]byte{
		"282300000000000008" + "02036162" + "0501030128" + "0700050802143c3e": packed,
		"01030828":         AppendLone(nil, &cells[1]),
		"7ffffffffffffffe": AppendVersionKey(nil, 1),
		"8000000000000000": AppendVersionKey(nil, -1),
	} {
		if hex.EncodeToString(got) != want {
			t.Errorf("got %x, want %s", got, want)
		}
	}
	var r Reader
	r.Reset(packed)
	for i, want := range cells {
		if !r.Next() || r.Header != header || int(r.ID) != i+1 || !reflect.DeepEqual(r.Cell, want) || !reflect.DeepEqual(Lone(AppendLone(nil, &want)), want) {
			t.Fatalf("read %+v, want %+v", r, want)
		}
	}
	if r.Next() {
		t.Fatal("read a cell too many")
	}
}
