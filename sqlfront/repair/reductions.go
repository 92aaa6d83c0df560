package repair

import (
	"math"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/scalar"
	"cellar/sqlfront/sqlerr"
)

func aggregateFunctions() []function {
	all := []function{
		{names: "count", least: 1, most: 1, build: plainOr("count", aggregating("count", defineCount))},
		{names: "min", least: 1, most: 1, build: plainOr("min", aggregating("min", defineBest(-1)))},
		{names: "max", least: 1, most: 1, build: plainOr("max", aggregating("max", defineBest(1)))},
		{names: "json_objectagg", least: 2, most: 2, build: aggregating("json_objectagg", defineCollection(objectOf))},
		{names: "group_concat", least: 2, most: many, build: newGroupConcat},
	}
	for names, define := range map[string]reductionDefinition{
		"sum":                   defineTotal(false),
		"avg":                   defineTotal(true),
		"bit_and":               defineBits(math.MaxUint64, bitOperators[ast.BitAndStr]),
		"bit_or":                defineBits(0, bitOperators[ast.BitOrStr]),
		"bit_xor":               defineBits(0, bitOperators[ast.BitXorStr]),
		"variance var_pop":      defineSpread(0, false),
		"var_samp":              defineSpread(1, false),
		"std stddev stddev_pop": defineSpread(0, true),
		"stddev_samp":           defineSpread(1, true),
		"json_arrayagg":         defineCollection(arrayOf),
	} {
		all = append(all, function{names: names, least: 1, most: 1, build: aggregating(strings.Fields(names)[0], define)})
	}
	return all
}

// folding is an accumulator made of two closures over one state.
type folding struct {
	step   func(a []value) error
	finish func(ctx *sql.Context) (any, error)
}

func (f folding) add(a []value) error                  { return f.step(a) }
func (f folding) result(ctx *sql.Context) (any, error) { return f.finish(ctx) }

type counter int64

func (c *counter) add([]value) error                { *c++; return nil }
func (c *counter) result(*sql.Context) (any, error) { return int64(*c), nil }

func defineCount(_ *sql.Context, args []operand) (reduction, error) {
	return reduction{typ: types.Int64, values: len(args), notNull: true, start: func() accumulator { return new(counter) }}, nil
}

// total is SUM or AVG. It adds integers as such for as long as they fit.
type total struct {
	average, approximate bool
	// open is set if no type says how many digits an average shows.
	open   bool
	count  int64
	small  int64
	exact  apd.Decimal
	double float64
}

func defineTotal(average bool) reductionDefinition {
	// A sum has room for as many rows as there can be.
	const rowDigits = 22
	return func(_ *sql.Context, args []operand) (reduction, error) {
		t := total{average: average, approximate: args[0].numberClass() == scalar.Approximate}
		typ := sql.Type(types.Float64)
		if whole, scale := scalar.WholeDigits(args[0].typ), scalar.ScaleOf(args[0].typ); !t.approximate {
			if typ = decimalType(whole+rowDigits, scale, args...); average {
				typ = decimalType(whole, scale+divisionDigits, args...)
			}
			t.open = !scalar.IsFixed(typ.(sql.DecimalType))
		}
		return reduction{typ: typ, values: 1, start: func() accumulator { fresh := t; return &fresh }}, nil
	}
}

func (t *total) add(a []value) error {
	if t.count++; t.approximate {
		t.double += a[0].double()
		return nil
	}
	if n, ok := scalar.Numeric(a[0].ctx, a[0].v, a[0].typ).(int64); ok && (t.small+n > t.small) == (n > 0) {
		t.small += n
		return nil
	}
	_, err := scalar.Decimals.Add(&t.exact, &t.exact, a[0].decimal())
	return err
}

func (t *total) result(*sql.Context) (any, error) {
	switch {
	case t.count == 0:
		return nil, nil
	case math.IsInf(t.double, 0) || math.IsNaN(t.double):
		return nil, overflow("DOUBLE", "sum")
	case t.approximate && t.average:
		return t.double / float64(t.count), nil
	case t.approximate:
		return t.double, nil
	}
	sum := addDecimals(&t.exact, apd.New(t.small, 0))
	if !t.average {
		return sum, nil
	}
	if t.open {
		return divide(sum, apd.New(t.count, 0)), nil
	}
	// An average keeps more digits than it shows, for whatever computes with it.
	return quotient(sum, apd.New(t.count, 0), scalar.MaxScale+1), nil
}

// defineBest is MAX if sign is 1, and MIN if it is -1. An ENUM goes by its text.
func defineBest(sign int) reductionDefinition {
	return func(ctx *sql.Context, args []operand) (reduction, error) {
		c, err := scalar.ComparatorOf(args[0].describe(ctx), args[0].describe(ctx), "max")
		return reduction{typ: args[0].typ, values: 1, start: func() accumulator {
			var best, prepared any
			return folding{func(a []value) error {
				if p := a[0].prepared(c); best == nil || sign*c.Compare(p, prepared) > 0 {
					best, prepared = a[0].as(a[0].typ), p
				}
				return nil
			}, func(*sql.Context) (any, error) { return best, nil }}
		}}, err
	}
}

func defineBits(empty uint64, op func(a, b uint64) uint64) reductionDefinition {
	return func(*sql.Context, []operand) (reduction, error) {
		return reduction{typ: types.Uint64, values: 1, notNull: true, start: func() accumulator {
			bits := empty
			return folding{
				func(a []value) error { bits = op(bits, bitsOf(a[0])); return nil },
				func(*sql.Context) (any, error) { return bits, nil },
			}
		}}, nil
	}
}

// defineSpread is a variance, or its root, by Welford's method. A sample loses one degree of freedom.
func defineSpread(lost float64, root bool) reductionDefinition {
	return func(*sql.Context, []operand) (reduction, error) {
		return reduction{typ: types.Float64, values: 1, start: func() accumulator {
			var count, mean, squares float64
			return folding{func(a []value) error {
				x, before := a[0].double(), mean
				count++
				mean += (x - before) / count
				squares += float64((x - before) * (x - mean))
				return nil
			}, func(*sql.Context) (any, error) {
				switch {
				case count <= lost:
					return nil, nil
				case root:
					return math.Sqrt(squares / (count - lost)), nil
				}
				return squares / (count - lost), nil
			}}
		}}, nil
	}
}

// defineCollection gives a JSON function the arguments of all the rows, end to end.
func defineCollection(collect func(a []value) (any, error)) reductionDefinition {
	return func(*sql.Context, []operand) (reduction, error) {
		return reduction{typ: types.JSON, start: func() accumulator {
			var all []value
			return folding{func(a []value) error { all = append(all, a...); return nil }, func(*sql.Context) (any, error) {
				if all == nil {
					return nil, nil
				}
				return collect(all)
			}}
		}}, nil
	}
}

// groupConcatCall respells GROUP_CONCAT as a plain aggregate. Its first argument is the layout: D or A
// for DISTINCT or ALL, then < or > for each sort key, a colon and the separator. The sort keys come last.
func groupConcatCall(e *ast.GroupConcatExpr) ast.Expr {
	layout, separator := "A", e.Separator.SeparatorString
	if e.Distinct != "" {
		layout = "D"
	}
	if e.Separator.DefaultSeparator {
		separator = ","
	}
	args := slices.Clone(e.Exprs)
	for _, order := range e.OrderBy {
		key := ast.SelectExpr(&ast.AliasedExpr{Expr: order.Expr})
		if literal, ok := order.Expr.(*ast.SQLVal); ok && literal.Type == ast.IntVal {
			if position, _ := scalar.ParseDouble(string(literal.Val)); position >= 1 && int(position) <= len(e.Exprs) {
				key = e.Exprs[int(position)-1]
			}
		}
		if args, layout = append(args, key), layout+"<"; order.Direction == ast.DescScr {
			layout = layout[:len(layout)-1] + ">"
		}
	}
	first := &ast.AliasedExpr{Expr: ast.NewStrVal([]byte(layout + ":" + separator))}
	return &ast.FuncExpr{Name: ast.NewColIdent("group_concat"), Exprs: slices.Concat(ast.SelectExprs{first}, args)}
}

func newGroupConcat(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	var layout string
	if literal, ok := args[0].(*expression.Literal); ok {
		layout, _ = literal.Value().(string)
	}
	flags, separator, ok := strings.Cut(layout, ":")
	if !ok || flags == "" || len(flags) >= len(args) {
		return nil, sql.ErrInvalidArgument.New("group_concat")
	}
	name := "group_concat"
	if layout != "A:," {
		name += "_" + strings.ReplaceAll(layout, "?", "%3f")
	}
	return aggregate{name: name, distinct: flags[0] == 'D', define: defineGroupConcat(flags[1:], separator)}.with(ctx, args[1:])
}

func defineGroupConcat(directions, separator string) reductionDefinition {
	type item struct {
		text string
		keys []any
	}
	return func(ctx *sql.Context, args []operand) (reduction, error) {
		values := len(args) - len(directions)
		merged, err := mergeCollations(ctx, "group_concat", args[:values])
		if err != nil {
			return reduction{}, err
		}
		setting, err := ctx.GetSessionVariable(ctx, "group_concat_max_len")
		limit, typ := value{ctx, setting, nil}.count(), scalar.StringType(math.MaxInt32, merged.Collation)
		sorters := make([]scalar.Comparator, len(directions))
		for i := range sorters {
			sorters[i] = scalar.Sorter(args[values+i].typ)
		}
		compare := func(a, b item) (order int) {
			for i := 0; i < len(sorters) && order == 0; i++ {
				if order = compareNullsFirst(sorters[i], a.keys[i], b.keys[i]); directions[i] == '>' {
					order = -order
				}
			}
			return order
		}
		return reduction{typ: typ, values: values, start: func() accumulator {
			var items []item
			return folding{func(a []value) error {
				var it item
				for i, v := range a {
					if i < values {
						it.text += v.text()
					} else if it.keys = append(it.keys, nil); v.v != nil {
						it.keys[i-values] = v.prepared(sorters[i-values])
					}
				}
				items = append(items, it)
				return nil
			}, func(ctx *sql.Context) (any, error) {
				if items == nil {
					return nil, nil
				}
				slices.SortStableFunc(items, compare)
				text := []byte(items[0].text)
				row := 1
				for ; row < len(items) && len(text) <= limit; row++ {
					text = append(append(text, separator...), items[row].text...)
				}
				if len(text) > limit {
					warn(ctx, sqlerr.GroupConcatCut, "Row %d was cut by GROUP_CONCAT()", row)
					if text = text[:limit]; merged.Collation != sql.Collation_binary {
						return strings.ToValidUTF8(string(text), ""), nil
					}
				}
				return convert(value{ctx, text, nil}, typ), nil
			}}
		}}, err
	}
}

func compareNullsFirst(c scalar.Comparator, a, b any) int {
	switch {
	case a != nil && b != nil:
		return c.Compare(a, b)
	case a != nil:
		return 1
	case b != nil:
		return -1
	}
	return 0
}
