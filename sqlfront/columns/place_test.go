package columns

import (
	"bytes"
	"cmp"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	_ "github.com/dolthub/go-mysql-server/sql/variables" // fills sql.SystemVariables

	"cellar/catalog"
)

var columnTypes = []catalog.Type{
	{Kind: catalog.KindTinyInt, Unsigned: true}, {Kind: catalog.KindBigInt}, {Kind: catalog.KindBigInt, Unsigned: true},
	{Kind: catalog.KindDecimal, Precision: 30, Scale: 2}, {Kind: catalog.KindFloat}, {Kind: catalog.KindDouble},
	{Kind: catalog.KindBit, Length: 9}, {Kind: catalog.KindYear},
	{Kind: catalog.KindVarChar, Length: 30, Collation: catalog.DefaultCollation},
	{Kind: catalog.KindChar, Length: 30, Collation: sql.Collation_utf8mb4_general_ci},
	{Kind: catalog.KindVarBinary, Length: 30}, {Kind: catalog.KindBinary, Length: 3},
	{Kind: catalog.KindEnum, Members: []string{"ss", "a", "1"}, Collation: catalog.DefaultCollation},
	{Kind: catalog.KindSet, Members: []string{"ss", "a"}, Collation: catalog.DefaultCollation},
	{Kind: catalog.KindDate}, {Kind: catalog.KindDatetime, Scale: 1}, {Kind: catalog.KindTimestamp}, {Kind: catalog.KindTime},
}

var constants = []string{
	"0", "1", "-1", "255", "257", "2020", "1.5", "-1.005", "254.5", "0.1", "0.1e0", "1e0", "1e30", "1/3", "0x61",
	"9007199254740992", "9007199254740993", "9007199254740992e0", "-9223372036854775808", "18446744073709551615", "18446744073709551616",
	"''", "'1'", "'1.5x'", "'1e400'", "'a'", "'A '", "'a\t'", "'ß'", "'ss,a'", "'a,ss'", "'A' collate utf8mb4_bin", "binary 'a'",
	"'2020/1/2'", "'2020-01-02 00:00:00.04'", "20200102", "cast('2020-01-02 10:00:00' as datetime)", "'-1:00:00.5'", "cast('10:00' as time)",
	"'2020-10-25 02:30:00'", "'2020-10-25 02:30:00+01:00'", "'2020-03-29 02:30:00'", "'2020-03-29 03:00:00'", "cast('1' as json)",
}

// TestPlacesAgreeWithComparisons stores every constant in every type, and compares it with every other:
// through the filter's comparison, and through keys.
func TestPlacesAgreeWithComparisons(t *testing.T) {
	ctx, compiler := sql.NewEmptyContext(), NewCompiler()
	must(t, ctx.SetSessionVariable(ctx, "time_zone", "Europe/Berlin"))
	evaluate := func(text string) (any, sql.Expression) {
		e, err := compiler.Compile(ctx, nil, text)
		must(t, err)
		v, err := e.Eval(ctx, nil)
		must(t, err)
		return v, e
	}
	for _, typ := range columnTypes {
		table := &catalog.Table{Columns: []catalog.Column{{Name: "c", Type: typ}}}
		var cells [][]byte
		for _, text := range constants {
			v, e := evaluate(text)
			cell, err := Store(ctx, &table.Columns[0], v, e.Type(ctx), 1, true)
			must(t, err)
			cells = append(cells, cell)
		}
		placed := 0
		for _, text := range constants {
			v, e := evaluate(text)
			p, ok := PlaceResult(ctx, &typ, v, e)
			if !ok {
				continue
			}
			placed++
			order, err := compiler.Compile(ctx, table, "(c > "+text+") - (c < "+text+")")
			must(t, err)
			for _, cell := range cells {
				row, err := Values(ctx, table, [][]byte{cell})
				must(t, err)
				result, err := order.Eval(ctx, row)
				must(t, err)
				if got, want := p.order(&typ, cell), int(result.(int64)); got != want && (!p.Unordered || got == 0 || want == 0) {
					t.Errorf("%s %q against %s: keys give %d, the comparison %d", typ.Kind, typ.AppendText(nil, cell), text, got, want)
				}
			}
			ctx.ClearWarnings()
		}
		if placed < 5 {
			t.Errorf("an index on %s serves only %d of the constants", typ.Kind, placed)
		}
	}
}

// order compares a cell with the placed value, by keys alone.
func (p Placement) order(t *catalog.Type, cell []byte) int {
	against := func(bound []byte) int { return bytes.Compare(t.AppendKey(nil, cell, 0), t.AppendKey(nil, bound, 0)) }
	switch {
	case p.Exact:
		return against(p.Floor)
	case p.Floor == nil:
		return cmp.Or(against(p.Ceiling), 1)
	}
	return cmp.Or(against(p.Floor), -1)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
