package catalog

import (
	"bytes"
	"slices"
	"testing"
	"unicode"

	"github.com/cespare/xxhash/v2"
	"github.com/dolthub/go-mysql-server/sql"
	"pgregory.net/rapid"
)

func implementedCollations() []sql.CollationID {
	var ids []sql.CollationID
	all := sql.NewCollationsIterator()
	for c, ok := all.Next(); ok; c, ok = all.Next() {
		if c.Sorter != nil {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// A change here means that stored keys no longer match: go-mysql-server's weights are file format.
func TestPinnedWeights(t *testing.T) {
	common := []sql.CollationID{
		DefaultCollation, sql.Collation_utf8mb4_general_ci, sql.Collation_utf8mb4_unicode_ci, sql.Collation_utf8mb4_bin,
	}
	hash := xxhash.New()
	var key []byte
	for _, id := range implementedCollations() {
		c := CollationOf(id)
		for r := rune(0); r <= unicode.MaxRune; r++ {
			key = c.AppendKey(key[:0], []byte(string(r)))
			_, _ = hash.Write(key)
			if r > 0x3000 && !slices.Contains(common, id) {
				r += 100
			}
		}
	}
	if got := hash.Sum64(); got != 0x81d7af70fc13b009 {
		t.Errorf("the weights hash to %#x", got)
	}
}

func TestLeadBytesSuffice(t *testing.T) {
	for _, id := range implementedCollations() {
		runs := CollationOf(id).runs
		for i := range runs[1:] {
			if runs[i].lead >= runs[i+1].lead {
				t.Errorf("%s needs more than 255 lead bytes", id)
			}
		}
	}
}

// The orders are MySQL's.
func TestTextOrder(t *testing.T) {
	for _, c := range []struct {
		collation sql.CollationID
		a, b      string
		want      int
	}{
		{DefaultCollation, "Straße", "STRASSE", 0},
		{DefaultCollation, "e\u0301\x00", "É", 0},
		{DefaultCollation, "한", "\u1112\u1161\u11ab", 0},
		{DefaultCollation, "æb", "aec", -1},
		{DefaultCollation, "a", "a ", -1},
		{DefaultCollation, "_", "1", -1},
		{DefaultCollation, "😀", "😁", -1},
		{sql.Collation_utf8mb4_0900_as_cs, "a", "A", -1},
		{sql.Collation_utf8mb4_unicode_ci, "ß ", "ss", 0},
		{sql.Collation_utf8mb4_unicode_ci, "e\u0301a", "ea", 0},
		{sql.Collation_utf8mb4_general_ci, "ß", "s  ", 0},
		{sql.Collation_utf8mb4_general_ci, "a\t", "a", -1},
		{sql.Collation_utf8mb4_bin, "a", "a b", -1},
		{sql.Collation_latin1_swedish_ci, "z", "Å", -1},
		{sql.Collation_binary, "\xfe", "\xff", -1},
	} {
		if got := CollationOf(c.collation).Compare([]byte(c.a), []byte(c.b)); got != c.want {
			t.Errorf("%s: %q and %q give %d", c.collation, c.a, c.b, got)
		}
	}
}

// plainWeights spells a text out, padded with spaces if the collation says so.
func plainWeights(id sql.CollationID, text string) []int32 {
	var weights []int32
	for _, r := range text {
		expansion, listed := CollationOf(id).expansions.of(r)
		if !listed {
			expansion = string(r)
		}
		for _, r := range expansion {
			weights = append(weights, id.Sorter()(r))
		}
	}
	for id.PadAttribute() == "PAD SPACE" && len(weights) < 200 {
		weights = append(weights, id.Sorter()(' '))
	}
	return weights
}

func TestTextKeysSortAsWeights(t *testing.T) {
	character := rapid.OneOf(rapid.RuneFrom([]rune("  \t\x00aAsßé\u0301\u00a0z~")), rapid.RuneFrom([]rune(" \ta")), rapid.Rune())
	texts := rapid.StringOfN(character, 0, 4, -1)
	for _, id := range implementedCollations() {
		if id == sql.Collation_binary || id.CharacterSet().MaxLength() > 1 && id.CharacterSet() != sql.CharacterSet_utf8mb4 {
			continue
		}
		typ := Type{Kind: KindText, Collation: id}
		rapid.Check(t, func(t *rapid.T) {
			start := texts.Draw(t, "start")
			a, b := start+texts.Draw(t, "a"), start+texts.Draw(t, "b")
			checkOrder(t, &typ, append([]byte{}, a...), append([]byte{}, b...), slices.Compare(plainWeights(id, a), plainWeights(id, b)))
		})
	}
}

func TestKeyPrefix(t *testing.T) {
	text, blob := Type{Kind: KindText, Collation: DefaultCollation}, Type{Kind: KindBlob}
	if got := text.AppendKey(nil, []byte("éßc"), 2); !bytes.Equal(got, text.AppendKey(nil, []byte("ess"), 2)) || len(got) != 3 {
		t.Errorf("text: %x", got)
	}
	if got := blob.AppendKey(nil, []byte("éa"), 2); string(got) != "é\x00" {
		t.Errorf("blob: %x", got)
	}
}
