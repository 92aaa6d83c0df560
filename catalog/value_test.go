package catalog

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"pgregory.net/rapid"
)

func cellOf(t rapid.TB, typ *Type, v any) []byte {
	t.Helper()
	converted, _, err := typ.SQL().Convert(emptyContext, v)
	if err != nil {
		t.Fatalf("converting %v to %s: %v", v, typ.SQL(), err)
	}
	cell, err := typ.AppendCell(emptyContext, nil, converted)
	if err != nil || cell == nil {
		t.Fatalf("cell of %v: %v, %v", v, cell, err)
	}
	return cell
}

var emptyContext = sql.NewEmptyContext()

// The hexadecimal here is file format, and the text is what MySQL prints.
func TestPinnedValues(t *testing.T) {
	members := []string{"a", "b", "c"}
	for _, c := range []struct {
		typ             Type
		value           any
		cell, key, text string
	}{
		{Type{Kind: KindTinyInt, Length: 1}, 0, "00", "80", "0"},
		{Type{Kind: KindSmallInt}, -1, "ff", "7f", "-1"},
		{Type{Kind: KindMediumInt}, 128, "0080", "8180", "128"},
		{Type{Kind: KindInt, Unsigned: true}, 128, "80", "8180", "128"},
		{Type{Kind: KindInt}, -129, "ff7f", "7e7f", "-129"},
		{Type{Kind: KindBigInt}, int64(math.MinInt64), "8000000000000000", "778000000000000000", "-9223372036854775808"},
		{HiddenKeyType, uint64(math.MaxUint64), "ffffffffffffffff", "88ffffffffffffffff", "18446744073709551615"},
		{Type{Kind: KindDecimal, Precision: 6, Scale: 3}, "-0.05", "ce", "7ece", "-0.050"},
		{Type{Kind: KindDecimal, Precision: 30, Scale: 1}, "-1e20", "c9ca36523a21600000", "76c9ca36523a21600000", "-100000000000000000000.0"},
		{Type{Kind: KindFloat}, 1234567.0, "4996b438", "c132d68700000000", "1234570"},
		{Type{Kind: KindDouble}, math.Copysign(0, -1), "8000000000000000", "8000000000000000", "-0"},
		{Type{Kind: KindDouble}, -1e15, "c30c6bf526340000", "3cf3940ad9cbffff", "-1e15"},
		{Type{Kind: KindBit, Length: 9}, 65, "41", "8141", "\x00A"},
		{Type{Kind: KindChar, Length: 3, Collation: DefaultCollation}, "a  ", "61", "5500", "a"},
		{Type{Kind: KindVarChar, Length: 3, Collation: DefaultCollation}, "", "", "00", ""},
		{Type{Kind: KindText, Length: 255, Collation: sql.Collation_utf8mb4_bin}, "a \t b ", "612009206220", "64210a236522", "a \t b "},
		{Type{Kind: KindBinary, Length: 3}, "\x01a", "016100", "010261010100", "\x01a\x00"},
		{Type{Kind: KindVarBinary, Length: 3}, "", "", "00", ""},
		{Type{Kind: KindBlob, Length: 65535}, "\xff", "ff", "ff00", "\xff"},
		{Type{Kind: KindEnum, Collation: DefaultCollation, Members: members}, "B", "02", "8102", "b"},
		{Type{Kind: KindSet, Collation: DefaultCollation, Members: members}, "c,a", "05", "8105", "a,c"},
		{Type{Kind: KindDate}, "1969-12-31", "ff", "7f", "1969-12-31"},
		{Type{Kind: KindDate}, "0000-00-00", "f50538", "7cf50538", "0000-00-00"},
		{Type{Kind: KindDatetime, Scale: 3}, "1970-01-01 00:00:01.5", "16e360", "8316e360", "1970-01-01 00:00:01.500"},
		{Type{Kind: KindTimestamp}, "1970-01-01 00:00:01", "0f4240", "830f4240", "1970-01-01 00:00:01"},
		{Type{Kind: KindTime, Scale: 1}, "-100:00:00.05", "ac2e526960", "7aac2e526960", "-100:00:00.1"},
		{Type{Kind: KindYear}, 2024, "07e8", "8207e8", "2024"},
		{Type{Kind: KindJSON}, "[1,2]", "5b312c20325d", "5b312c20325d00", "[1, 2]"},
	} {
		cell := cellOf(t, &c.typ, c.value)
		key, text := c.typ.AppendKey(nil, cell, 0), c.typ.AppendText(nil, cell)
		if hex.EncodeToString(cell) != c.cell || hex.EncodeToString(key) != c.key || string(text) != c.text {
			t.Errorf("%s %q: cell %x, key %x, text %q", c.typ.SQL(), c.value, cell, key, text)
		}
		value, err := c.typ.Value(cell)
		if err != nil || !bytes.Equal(cellOf(t, &c.typ, value), cell) {
			t.Errorf("%s %q comes back as %v, %v", c.typ.SQL(), c.value, value, err)
		}
		if want := c.typ.SQL().ValueType(); !reflect.TypeOf(value).AssignableTo(want) {
			t.Errorf("%s gives a %T, not a %s", c.typ.SQL(), value, want)
		}
		if back, err := TypeOf(c.typ.SQL()); err != nil || !back.Equal(&c.typ) {
			t.Errorf("%+v comes back as %+v, %v", c.typ, back, err)
		}
		buffer := make([]byte, 0, 100)
		if n := testing.AllocsPerRun(1, func() { c.typ.AppendText(c.typ.AppendKey(buffer, cell, 0), cell) }); n > 0 && len(cell) <= 8 {
			t.Errorf("%s allocates %v times", c.typ.SQL(), n)
		}
	}
}

func TestPinnedTypeJSON(t *testing.T) {
	const want = `{"kind":"enum","unsigned":true,"length":1,"precision":2,"scale":3,"collation":255,"members":["a"]}`
	typ := Type{KindEnum, true, 1, 2, 3, DefaultCollation, []string{"a"}}
	var back Type
	if got, _ := json.Marshal(typ); string(got) != want || json.Unmarshal(got, &back) != nil || !back.Equal(&typ) {
		t.Errorf("got %s, and back %+v", got, back)
	}
	if json.Unmarshal([]byte(`{"kind":"point"}`), &back) == nil {
		t.Error("an unknown kind was read")
	}
}

func TestPinnedSlots(t *testing.T) {
	// The XXH64 of "a" is d24ec4f1a98c6e5b.
	for _, slots := range []uint64{1, 7, 16, 1024} {
		if got, want := Slot([]byte("a"), int(slots)), int(0xd24ec4f1a98c6e5b%slots); got != want {
			t.Errorf("slot %d of %d, want %d", got, slots, want)
		}
	}
}

func TestTypesThatAreNotStored(t *testing.T) {
	for _, typ := range []sql.Type{types.PointType{}, types.VectorType{Dimensions: 2}, types.Null} {
		if _, err := TypeOf(typ); err == nil {
			t.Errorf("%s was accepted", typ)
		}
	}
}

func TestSameCells(t *testing.T) {
	varchar := func(n int64, c sql.CollationID) Type { return Type{Kind: KindVarChar, Length: n, Collation: c} }
	for _, c := range []struct {
		from, to Type
		same     bool
	}{
		{Type{Kind: KindInt}, Type{Kind: KindBigInt}, true},
		{Type{Kind: KindInt}, HiddenKeyType, false},
		{varchar(5, DefaultCollation), varchar(6, DefaultCollation), true},
		{varchar(5, DefaultCollation), varchar(6, sql.Collation_utf8mb4_bin), false},
		{Type{Kind: KindBinary, Length: 1}, Type{Kind: KindBinary, Length: 2}, false},
		{Type{Kind: KindDecimal, Precision: 5}, Type{Kind: KindDecimal, Precision: 40}, true},
		{Type{Kind: KindDecimal, Precision: 5}, Type{Kind: KindDecimal, Precision: 6, Scale: 1}, false},
		{Type{Kind: KindDatetime}, Type{Kind: KindDatetime, Scale: 6}, true},
		{Type{Kind: KindEnum, Members: []string{"a"}}, Type{Kind: KindEnum, Members: []string{"a", "b"}}, true},
		{Type{Kind: KindEnum, Members: []string{"a"}}, Type{Kind: KindEnum, Members: []string{"b", "a"}}, false},
	} {
		if c.from.SameCells(&c.to) != c.same || c.to.SameCells(&c.from) {
			t.Errorf("%+v and %+v", c.from, c.to)
		}
	}
}

// checkOrder holds keys and CompareCells to an order worked out another way.
func checkOrder(t *rapid.T, typ *Type, a, b []byte, want int) {
	keyA, keyB := typ.AppendKey(nil, a, 0), typ.AppendKey(nil, b, 0)
	if byKey, byCell := bytes.Compare(keyA, keyB), typ.CompareCells(a, b); byKey != want || byCell != want {
		t.Fatalf("%q and %q: keys %x and %x give %d, cells %d, want %d", a, b, keyA, keyB, byKey, byCell, want)
	}
	if want != 0 && (bytes.HasPrefix(keyA, keyB) || bytes.HasPrefix(keyB, keyA)) {
		t.Fatalf("one of %x and %x starts the other", keyA, keyB)
	}
	if typ.CompareCells(nil, a) != -1 || typ.CompareCells(a, nil) != 1 {
		t.Fatalf("NULL is not first")
	}
}

func ordered[V any](typ Type, values *rapid.Generator[V], compare func(a, b V) int) func(*testing.T) {
	return rapid.MakeCheck(func(t *rapid.T) {
		for range 10 {
			a, b := values.Draw(t, "a"), values.Draw(t, "b")
			cell := cellOf(t, &typ, a)
			checkOrder(t, &typ, cell, cellOf(t, &typ, b), compare(a, b))
			if back, err := typ.Value(cell); err != nil || compare(a, back.(V)) != 0 {
				t.Fatalf("%v comes back as %v, %v", a, back, err)
			}
		}
	})
}

var decimals = rapid.Custom(func(t *rapid.T) *apd.Decimal {
	// Near powers of two, where the cell changes length.
	n := new(apd.BigInt).Lsh(apd.NewBigInt(rapid.Int64Range(-3, 3).Draw(t, "n")), rapid.UintRange(0, 200).Draw(t, "shift"))
	return apd.NewWithBigInt(n.Add(n, apd.NewBigInt(rapid.Int64Range(-2, 2).Draw(t, "off"))), -4)
})

func TestKeysSortAsValues(t *testing.T) {
	instants := rapid.Map(rapid.Int64Range(-62e15, 25e16), func(n int64) time.Time { return time.UnixMicro(n).UTC() })
	days := rapid.Map(instants, func(v time.Time) time.Time { return v.Truncate(24 * time.Hour) })
	blobs := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 2, 0xff}), 0, 4)
	t.Run("signed", ordered(Type{Kind: KindBigInt}, rapid.Int64(), cmp.Compare))
	t.Run("unsigned", ordered(HiddenKeyType, rapid.Uint64(), cmp.Compare))
	t.Run("float", ordered(Type{Kind: KindFloat}, rapid.Float32(), cmp.Compare))
	t.Run("double", ordered(Type{Kind: KindDouble}, rapid.Float64(), cmp.Compare))
	t.Run("decimal", ordered(Type{Kind: KindDecimal, Precision: 65, Scale: 4}, decimals, (*apd.Decimal).Cmp))
	t.Run("date", ordered(Type{Kind: KindDate}, days, time.Time.Compare))
	t.Run("datetime", ordered(Type{Kind: KindDatetime, Scale: 6}, instants, time.Time.Compare))
	t.Run("blob", ordered(Type{Kind: KindBlob, Length: 255}, blobs, bytes.Compare))
}

func TestDecimalText(t *testing.T) {
	typ := Type{Kind: KindDecimal, Precision: 65, Scale: 4}
	rapid.Check(t, func(t *rapid.T) {
		d := decimals.Draw(t, "d")
		if got := typ.AppendText(nil, cellOf(t, &typ, d)); string(got) != d.Text('f') {
			t.Fatalf("%s prints as %s", d, got)
		}
	})
}

func TestDoubleText(t *testing.T) {
	for want, v := range map[string]float64{
		"100000000000000": 1e14, "1e15": 1e15, "1234567890123456.8": 1234567890123456.7, "1.234567890123456e15": 1234567890123456,
		"0.000000000000001": 1e-15, "1e-16": 1e-16, "-0.1": -0.1, "1.7976931348623157e308": math.MaxFloat64,
		"0.0000000000000012345678901234568": 1.2345678901234568e-15,
	} {
		if got := AppendDoubleText(nil, v); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestJSONKeepsItsNumbers(t *testing.T) {
	const want = `{"b": [1, 1.0, 1e100, 9007199254740993, 18446744073709551615, null], "aa": "\"\n\u0001é<"}`
	document, err := ParseJSON([]byte(`{"aa":"\"\n\u0001\u00e9<","b":[1,1.00,1e100,9007199254740993,18446744073709551615,null]}`))
	if got, _ := AppendJSONText(emptyContext, nil, document); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	for _, bad := range []string{"", "{", "1 2", "1e999", "[1]]"} {
		if _, err := ParseJSON([]byte(bad)); err == nil {
			t.Errorf("%q was read", bad)
		}
	}
	if _, err := ParseJSON([]byte(strings.Repeat("[", 200) + strings.Repeat("]", 200))); err == nil {
		t.Error("a document 200 deep was read")
	}
}

func TestJSONCellKeepsDecimals(t *testing.T) {
	const cell = `[1.50, 0.1, 1.0, 12345678901234567890123.456, 1e100]`
	document, err := (&Type{Kind: KindJSON}).Value([]byte(cell))
	if got, _ := AppendJSONText(emptyContext, nil, types.JSONDocument{Val: document}); err != nil || string(got) != cell {
		t.Errorf("got %s, %v", got, err)
	}
}
