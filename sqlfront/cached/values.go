package cached

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/wire"
)

// maxDecimalDigits keeps lifted decimals well inside what a DECIMAL holds.
const maxDecimalDigits = 30

// liftLiterals makes the shape's literals the statement's parameters, unless one is unusual.
func (c *Cache) liftLiterals() bool {
	c.params = c.params[:0]
	for _, literal := range c.shape.Literals {
		p := wire.Param{Kind: wire.ParamString, Bytes: literal.Value}
		usual := false
		switch literal.Kind {
		case grammar.IntegerLiteral:
			n, err := strconv.ParseInt(string(literal.Value), 10, 64)
			p, usual = wire.Param{Kind: wire.ParamInt, Int: n}, err == nil
		case grammar.DecimalLiteral:
			p.Kind, usual = wire.ParamDecimal, len(literal.Value) <= maxDecimalDigits
		case grammar.StringLiteral:
			usual = utf8.Valid(literal.Value)
		case grammar.DoubleLiteral:
		}
		if !usual {
			return false
		}
		c.params = append(c.params, p)
	}
	return true
}

// operand is a value in a statement: a parameter, perhaps after a minus sign, or else a constant.
type operand struct {
	// param is -1 for a constant.
	param    int
	negated  bool
	constant wire.Param
}

func operandOf(e ast.Expr) (operand, bool) {
	o := operand{param: -1}
	switch e := e.(type) {
	case *ast.NullVal:
		return o, true
	case ast.BoolVal:
		if o.constant.Kind = wire.ParamInt; e {
			o.constant.Int = 1
		}
		return o, true
	case *ast.UnaryExpr:
		o, ok := operandOf(e.Expr)
		ok = ok && e.Operator == ast.UMinusStr && o.param >= 0 && !o.negated
		o.negated = true
		return o, ok
	case *ast.SQLVal:
		var err error
		switch e.Type {
		case ast.ValArg:
			o.param, err = strconv.Atoi(strings.TrimPrefix(string(e.Val), ":v"))
			o.param--
			return o, err == nil
		case ast.IntVal:
			o.constant.Kind = wire.ParamInt
			o.constant.Int, err = strconv.ParseInt(string(e.Val), 10, 64)
			return o, err == nil
		case ast.StrVal:
			o.constant = wire.Param{Kind: wire.ParamString, Bytes: append([]byte{}, e.Val...)}
			return o, utf8.Valid(e.Val)
		default:
		}
	}
	return o, false
}

// value reports false for a minus sign before anything but a plain number.
func (o *operand) value(params []wire.Param) (wire.Param, bool) {
	if o.param < 0 {
		return o.constant, true
	}
	p := params[o.param]
	switch {
	case !o.negated:
	case p.Kind == wire.ParamInt && p.Int != math.MinInt64:
		p.Int = -p.Int
	case p.Kind == wire.ParamDecimal && bytes.ContainsAny(p.Bytes, "123456789") && !bytes.ContainsAny(p.Bytes, "+- "):
		p.Bytes = slices.Concat([]byte("-"), p.Bytes)
	default:
		return p, false
	}
	return p, true
}

// count reads a LIMIT or an OFFSET.
func (o *operand) count(params []wire.Param) (int64, bool) {
	p, ok := o.value(params)
	return p.Int, ok && !o.negated && p.Kind == wire.ParamInt && p.Int >= 0
}

// integerCell returns the cell of a number that is in the range of an integer type, or nil.
func (c *Cache) integerCell(t *catalog.Type, n int64) []byte {
	if least, greatest := t.IntegerRange(); n < least || n > 0 && uint64(n) > greatest {
		return nil
	}
	return c.numberCell(n, t.Unsigned)
}

func (c *Cache) numberCell(n int64, unsigned bool) []byte {
	start := len(c.cells)
	if unsigned {
		c.cells = catalog.AppendUint(c.cells, uint64(n))
	} else {
		c.cells = catalog.AppendInt(c.cells, n)
	}
	return slices.Clip(c.cells[start:])
}

// plainCell returns a value as a cell if that takes no conversion at all, and otherwise nil.
func (c *Cache) plainCell(t *catalog.Type, p *wire.Param) []byte {
	switch {
	case p.Kind == wire.ParamInt && t.Kind.IsInteger():
		return c.integerCell(t, p.Int)
	case p.Kind == wire.ParamString && t.Kind.IsText() && int64(len(p.Bytes)) <= t.Length &&
		t.Collation.CharacterSet() == sql.CharacterSet_utf8mb4 && !bytes.HasSuffix(p.Bytes, []byte(" ")) && utf8.Valid(p.Bytes):
		return p.Bytes
	}
	return nil
}

// compared returns the cell that compares with a column's cells as a value does, or nil if there is none.
func (c *Cache) compared(t *catalog.Type, p *wire.Param) []byte {
	if cell := c.plainCell(t, p); cell != nil || p.Kind == wire.ParamNull {
		return cell
	}
	ctx, literal := c.context(), c.Literal(*p)
	value, _ := literal.Eval(ctx, nil) // A literal cannot fail.
	placement, ok := columns.Place(ctx, t, value, literal.Type(ctx))
	if !ok || !placement.Exact || placement.Unordered || c.Session.WarningCount() > 0 {
		return nil
	}
	return placement.Floor
}

// scaled returns a number times ten to the scale, if that is a whole number of a modest size.
func scaled(p *wire.Param, scale int) (int64, bool) {
	const maxDigits = 18
	if p.Kind == wire.ParamInt && scale == 0 {
		return p.Int, true
	}
	text := string(p.Bytes)
	if p.Kind == wire.ParamInt {
		text = strconv.FormatInt(p.Int, 10)
	} else if p.Kind != wire.ParamDecimal || scale == 0 {
		return 0, false
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if len(fraction) > scale || len(whole)+scale > maxDigits || strings.ContainsAny(fraction, "+-") {
		return 0, false
	}
	n, err := strconv.ParseInt(whole+fraction+strings.Repeat("0", scale-len(fraction)), 10, 64)
	return n, err == nil
}

// sum returns the cell of an integer or a DECIMAL plus a value, or nil unless the sum is exact and fits.
func (c *Cache) sum(t *catalog.Type, cell []byte, p *wire.Param, subtract bool) []byte {
	// Neither side is so large that the sum could overflow.
	const maxBytes, maxAmount = 7, 1 << 62
	amount, ok := scaled(p, t.Scale)
	if !ok || cell == nil || len(cell) > maxBytes || amount > maxAmount || amount < -maxAmount {
		return nil
	}
	if subtract {
		amount = -amount
	}
	switch {
	case t.Kind != catalog.KindDecimal && t.Unsigned:
		return c.integerCell(t, int64(catalog.Uint(cell))+amount)
	case t.Kind != catalog.KindDecimal:
		return c.integerCell(t, catalog.Int(cell)+amount)
	}
	n, limit := catalog.Int(cell)+amount, int64(math.Pow10(min(t.Precision, 18)))
	if t.Unsigned || n <= -limit || n >= limit {
		return nil
	}
	return c.numberCell(n, false)
}
