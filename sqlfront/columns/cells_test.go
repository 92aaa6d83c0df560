package columns

import (
	"bytes"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
)

// TestEveryFormOfACellLeadsBack holds Cell, FromText and FromJSON to be the inverses of Value, Text and JSON.
func TestEveryFormOfACellLeadsBack(t *testing.T) {
	ctx, compiler := sql.NewEmptyContext(), NewCompiler()
	must(t, ctx.SetSessionVariable(ctx, "time_zone", "+05:30"))
	for _, typ := range columnTypes {
		c := &catalog.Column{Name: "c", Type: typ}
		for _, text := range append(constants, "0xff00") {
			e, err := compiler.Compile(ctx, nil, text)
			must(t, err)
			v, err := e.Eval(ctx, nil)
			must(t, err)
			cell, err := Store(ctx, c, v, e.Type(ctx), 1, false)
			if err != nil {
				continue
			}
			check := func(form string, back []byte, err error) {
				if err != nil || back == nil || !bytes.Equal(back, cell) {
					t.Errorf("%s %s as %s came back as %x, want %x: %v", typ.Kind, text, form, back, cell, err)
				}
			}
			v, err = Value(ctx, &typ, cell)
			must(t, err)
			back, err := Cell(ctx, &typ, v)
			check("a value", back, err)

			v, err = JSON(ctx, &typ, cell)
			must(t, err)
			back, err = FromJSON(ctx, c, v)
			check("JSON", back, err)

			if typ.Kind != catalog.KindFloat { // whose text has only six digits
				printed, err := Text(ctx, &typ, cell)
				must(t, err)
				back, err = FromText(ctx, c, printed, false)
				check("text", back, err)
			}
		}
	}
}

func TestDynamicCellsHoldAnyBytes(t *testing.T) {
	ctx, c := sql.NewEmptyContext(), &catalog.Column{Name: "f", Type: catalog.Type{Kind: catalog.KindJSON}}
	for _, text := range []string{"", "\"é\x00\\", "\xff\x00", "base64:type15:/w==", "[1]"} {
		cell, err := FromText(ctx, c, []byte(text), true)
		must(t, err)
		if back, err := Text(ctx, &c.Type, cell); err != nil || back == nil || string(back) != text {
			t.Errorf("%q came back from %s as %q: %v", text, cell, back, err)
		}
	}
}
