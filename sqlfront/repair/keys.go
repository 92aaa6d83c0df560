package repair

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/sqlfront/scalar"
)

// The library sorts by a type's Compare, and groups and joins by hashing values as it prints them.
// Here it is given types that compare as keys do, and keys to hash.

// sortedType is a type whose values compare as keys do.
type sortedType struct {
	plainType
	comparator scalar.Comparator
}

// plainType is embedded under this name since the interface has a method named Type.
type plainType = sql.Type

func (t sortedType) Compare(ctx context.Context, a, b any) (int, error) {
	if hasNull, order := types.CompareNulls(a, b); hasNull {
		return order, nil
	}
	session, _ := ctx.(*sql.Context)
	x, _ := t.comparator.Prepare(session, a, t.plainType)
	y, _ := t.comparator.Prepare(session, b, t.plainType)
	return t.comparator.Compare(x, y), nil
}

// sortedText is a sortedType that still reads as a string type.
type sortedText struct {
	sql.StringType
	sorted sortedType
}

func (t sortedText) Compare(ctx context.Context, a, b any) (int, error) {
	return t.sorted.Compare(ctx, a, b)
}

// sortKey returns e with a type that sorts rightly. A column stays one, so that an index can serve.
func sortKey(ctx *sql.Context, e sql.Expression) sql.Expression {
	o := operandOf(ctx, e)
	sorted := sortedType{o.typ, scalar.Sorter(o.typ)}
	var typ sql.Type = sorted
	switch t := o.typ.(type) {
	case sortedType, sortedText:
		return e
	case sql.StringType:
		typ = sortedText{t, sorted}
	default:
		if o.class != scalar.Document {
			return e
		}
	}
	if field, ok := e.(*expression.GetField); ok {
		return withType(ctx, field, typ)
	}
	return retyped{e, typ}
}

func withType(ctx *sql.Context, f *expression.GetField, typ sql.Type) sql.Expression {
	return expression.NewGetFieldWithTable(f.Index(), int(f.TableId()), typ, f.Database(), f.Table(), f.Name(), f.IsNullable(ctx)).WithId(f.Id())
}

type retyped struct {
	sql.Expression
	typ sql.Type
}

func (r retyped) Type(*sql.Context) sql.Type { return r.typ }
func (r retyped) Children() []sql.Expression { return []sql.Expression{r.Expression} }

func (r retyped) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return retyped{children[0], r.typ}, nil
}

func sortConditions(ctx *sql.Context, conditions sql.SortConditions) sql.SortConditions {
	var repaired sql.SortConditions
	for _, condition := range conditions {
		condition.Expr = sortKey(ctx, condition.Expr)
		repaired = append(repaired, condition)
	}
	return repaired
}

// alike pairs each type with itself.
func alike(ctx *sql.Context, expressions ...sql.Expression) pairings {
	p := make(pairings, len(expressions))
	for i, e := range expressions {
		t := operandOf(ctx, e).typ
		p[i] = pairing{scalar.Sorter(t), t, t}
	}
	return p
}

func alikeColumns(ctx *sql.Context, schema sql.Schema) pairings {
	fields := make([]sql.Expression, len(schema))
	for i, c := range schema {
		fields[i] = expression.NewGetField(i, c.Type, c.Name, true)
	}
	return alike(ctx, fields...)
}

// key returns the key of a value or a row of one side.
func (p pairings) key(ctx *sql.Context, v any, right bool) string {
	var values [4]any
	var space [64]byte
	prepared, _ := p.prepare(ctx, values[:0], v, right)
	return string(p.appendKey(space[:0], prepared))
}

// rowKey skips the columns of outer queries, which precede a subquery's own.
func (p pairings) rowKey(ctx *sql.Context, row sql.Row) string {
	return p.key(ctx, []any(row[max(len(row)-len(p), 0):]), false)
}

// keyOf is the key of an expression's value, or of the whole row if there is no expression.
type keyOf struct {
	of      sql.Expression
	columns pairings
	right   bool
}

// keyType has no collation or conversion, so the library hashes a key's bytes as they are.
var keyType sql.Type = sortedType{plainType: types.LongBlob}

func (k keyOf) Resolved() bool               { return true }
func (k keyOf) Type(*sql.Context) sql.Type   { return keyType }
func (k keyOf) IsNullable(*sql.Context) bool { return false }

func (k keyOf) String() string {
	if k.of == nil {
		return "*"
	}
	return k.of.String()
}

func (k keyOf) Children() []sql.Expression {
	if k.of == nil {
		return nil
	}
	return []sql.Expression{k.of}
}

func (k keyOf) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	if len(children) > 0 {
		k.of = children[0]
	}
	return k, nil
}

func (k keyOf) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	if k.of == nil {
		return k.columns.rowKey(ctx, row), nil
	}
	v, err := k.of.Eval(ctx, row)
	return k.columns.key(ctx, v, k.right), err
}

func groupByKeys(ctx *sql.Context, n *plan.GroupBy) sql.Node {
	if len(n.GroupByExprs) == 0 {
		return nil
	}
	key := keyOf{of: expression.Tuple(n.GroupByExprs), columns: alike(ctx, n.GroupByExprs...)}
	return plan.NewGroupBy(n.SelectDeps, []sql.Expression{key}, n.Child)
}

func distinctRows(ctx *sql.Context, child sql.Node) sql.Node {
	return plan.NewDistinct(child, keyOf{columns: alikeColumns(ctx, child.Schema(ctx))})
}

func hashByKeys(ctx *sql.Context, n *plan.HashLookup) (sql.Node, error) {
	if _, done := n.LeftProbeKey.(keyOf); done {
		return nil, nil
	}
	columns, err := pair(ctx, "=", n.LeftProbeKey, n.RightEntryKey)
	lookup := *n
	lookup.LeftProbeKey, lookup.RightEntryKey = keyOf{n.LeftProbeKey, columns, false}, keyOf{n.RightEntryKey, columns, true}
	lookup.CompareType = types.LongBlob
	return &lookup, err
}
