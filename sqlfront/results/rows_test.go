package results

import (
	"testing"
	"time"

	"cellar/catalog"
)

func TestCellsAreSentWithoutAllocating(t *testing.T) {
	row, cell := make([]byte, 0, 64), catalog.AppendInt(nil, 12345)
	for _, kind := range []catalog.Kind{catalog.KindInt, catalog.KindDecimal, catalog.KindDate, catalog.KindTime, catalog.KindDatetime, catalog.KindTimestamp} {
		typ := &catalog.Type{Kind: kind}
		if n := testing.AllocsPerRun(10, func() { appendBinaryCell(appendTextCell(row, typ, cell, time.UTC), typ, cell, time.UTC) }); n > 0 {
			t.Errorf("a %s takes %v allocations", kind, n)
		}
	}
}
