package repair

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/sqlfront/scalar"
)

// choiceFunctions return one of their arguments, in a type that suits them all.
var choiceFunctions = []function{
	{names: "if", least: 3, most: 3, define: defineCase(false)},
	{names: "ifnull", least: 2, most: 2, define: defineCoalesce},
	{names: "coalesce", least: 1, most: many, define: defineCoalesce},
	{names: "nullif", least: 2, most: 2, define: defineNullIf},
	{names: "greatest", least: 2, most: many, define: defineExtreme(1)},
	{names: "least", least: 2, most: many, define: defineExtreme(-1)},
}

// mergeCollations returns the collation in which the arguments meet as text.
func mergeCollations(ctx *sql.Context, operation string, args []operand) (merged scalar.Operand, err error) {
	merged = scalar.Operand{Collation: connectionCollation(ctx), Claim: scalar.Numerical}
	for _, arg := range args {
		if o := arg.describe(ctx); o.Claim < scalar.Numerical {
			if merged, err = scalar.Merge(merged, o, operation); err != nil {
				return merged, err
			}
		}
	}
	return merged, nil
}

// commonType returns the type that holds the values of all the arguments.
func commonType(ctx *sql.Context, operation string, args []operand) (scalar.Operand, error) {
	common, err := mergeCollations(ctx, operation, args)
	var first sql.Type
	var whole, scale int
	var length int64
	same, classes := true, map[scalar.Class]bool{}
	for _, arg := range args {
		if arg.class == scalar.Null {
			continue
		}
		if first == nil {
			first = arg.typ
		}
		same = same && first.Equals(arg.typ) && scalar.ScaleOf(first) == scalar.ScaleOf(arg.typ)
		whole, scale, length = max(whole, scalar.WholeDigits(arg.typ)), max(scale, scalar.ScaleOf(arg.typ)), max(length, scalar.TextLength(arg.typ))
		if arg.class == scalar.Unsigned && scalar.WholeDigits(arg.typ) < scalar.WholeDigits(types.Int64) {
			arg.class = scalar.Signed
		}
		classes[arg.class] = true
	}
	all := func(is func(scalar.Class) bool) bool {
		for class := range classes {
			if !is(class) {
				return false
			}
		}
		return true
	}
	switch {
	case first == nil:
		common.Type = types.Null
	case same && !all(scalar.Class.IsString):
		common.Type = first
	case all(scalar.Class.IsInteger) && len(classes) == 1:
		common.Type = integerType(classes[scalar.Unsigned])
	case all(scalar.Class.IsNumber) && classes[scalar.Approximate]:
		common.Type = types.Float64
	case all(scalar.Class.IsNumber):
		common.Type = decimalType(whole, scale, args...)
	case classes[scalar.Time] && len(classes) == 1:
		common.Type = scalar.TimeType(scale)
	case all(scalar.Class.IsTemporal):
		common.Type = scalar.DatetimeType(scale)
	default:
		common.Type = scalar.StringType(length, common.Collation)
	}
	return common, err
}

// as returns a value, which may be NULL, in a type that commonType chose.
func (v value) as(common sql.Type) any {
	if v.v == nil || scalar.ClassOf(common).HasDate() && scalar.ClassOf(v.typ).HasDate() {
		return v.v
	}
	return convert(v, common)
}

func caseOperator(hasSubject bool, whens int, hasElse bool) builder {
	layout := "CASE"
	if hasSubject {
		layout += " ?"
	}
	if layout += strings.Repeat(" WHEN ? THEN ?", whens); hasElse {
		layout += " ELSE ?"
	}
	return calling(layout+" END", defineCase(hasSubject))
}

// defineCase takes a subject if there is one, pairs of a condition and a result, and perhaps a last result.
func defineCase(hasSubject bool) definition {
	return func(ctx *sql.Context, args []operand) (body, error) {
		var subject operand
		if hasSubject {
			subject, args = args[0], args[1:]
		}
		var results []operand
		var comparators []scalar.Comparator
		for i, arg := range args {
			if i%2 == 1 || i == len(args)-1 {
				results = append(results, arg)
			} else if hasSubject {
				c, err := scalar.ComparatorOf(subject.describe(ctx), arg.describe(ctx), "case")
				if err != nil {
					return body{}, err
				}
				comparators = append(comparators, c)
			}
		}
		common, err := commonType(ctx, "case", results)
		return body{typ: common.Type, eval: func(ctx *sql.Context, row sql.Row) (_ any, err error) {
			var s value
			if hasSubject {
				if s, err = subject.value(ctx, row); err != nil {
					return nil, err
				}
			}
			for i, result := range results {
				if i < len(args)/2 {
					condition, err := args[2*i].value(ctx, row)
					if err != nil {
						return nil, err
					}
					if hasSubject && !areEqual(comparators[i], s, condition) || !hasSubject && !condition.isTrue() {
						continue
					}
				}
				v, err := result.value(ctx, row)
				if result.class.IsInteger() && scalar.ClassOf(common.Type) == scalar.Exact && v.v != nil {
					// MySQL prints the integer as it is.
					return scalar.Numeric(ctx, v.v, v.typ), err
				}
				return v.as(common.Type), err
			}
			return nil, nil
		}}.claiming(common), err
	}
}

func (v value) prepared(c scalar.Comparator) any {
	prepared, _ := c.Prepare(v.ctx, v.v, v.typ)
	return prepared
}

func areEqual(c scalar.Comparator, a, b value) bool {
	return a.v != nil && b.v != nil && c.Compare(a.prepared(c), b.prepared(c)) == 0
}

func defineCoalesce(ctx *sql.Context, args []operand) (body, error) {
	common, err := commonType(ctx, "coalesce", args)
	return body{typ: common.Type, notNull: !args[len(args)-1].IsNullable(ctx), eval: func(ctx *sql.Context, row sql.Row) (any, error) {
		for _, arg := range args {
			if v, err := arg.value(ctx, row); v.v != nil || err != nil {
				return v.as(common.Type), err
			}
		}
		return nil, nil
	}}.claiming(common), err
}

func defineNullIf(ctx *sql.Context, args []operand) (body, error) {
	c, err := scalar.ComparatorOf(args[0].describe(ctx), args[1].describe(ctx), "nullif")
	return lenient(args[0].typ, args, func(a []value) (any, error) {
		if areEqual(c, a[0], a[1]) {
			return nil, nil
		}
		return a[0].v, nil
	}).claiming(args[0].describe(ctx)), err
}

// defineExtreme picks the greatest argument if sign is 1, and the least if it is -1.
func defineExtreme(sign int) definition {
	return func(ctx *sql.Context, args []operand) (body, error) {
		common, err := commonType(ctx, "greatest", args)
		c := scalar.Sorter(common.Type)
		var dates sql.Type
		for _, arg := range args {
			if arg.class.HasDate() && c.As == scalar.String && (dates == nil || arg.class == scalar.Datetime) {
				dates = arg.typ
			}
		}
		if dates != nil {
			c = scalar.Sorter(dates)
		}
		return strict(common.Type, args, func(a []value) (any, error) {
			best := a[0]
			for _, v := range a[1:] {
				if sign*c.Compare(v.prepared(c), best.prepared(c)) > 0 {
					best = v
				}
			}
			if dates != nil {
				best.v, best.typ = best.as(dates), dates
			}
			return best.as(common.Type), nil
		}).claiming(common), err
	}
}
