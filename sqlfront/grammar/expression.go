package grammar

import (
	"encoding/hex"
	"errors"
	"strings"
	"unicode/utf8"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// ParseQuery reads a query that has no parameters and no INTO.
func ParseQuery(text string, mode Mode) (ast.SelectStatement, error) {
	s, err := Parse(text, mode)
	if errors.Is(err, ast.ErrEmpty) {
		return nil, syntaxError(text, 0)
	} else if err != nil {
		return nil, err
	}
	query, ok := s.AST.(ast.SelectStatement)
	if !ok || s.Params > 0 || s.NoResult || query.GetInto() != nil {
		return nil, syntaxError(text, 0)
	}
	return query, nil
}

// ParseExpression reads one expression.
func ParseExpression(text string, mode Mode) (ast.Expr, error) {
	query, err := ParseQuery("SELECT ("+text+")", mode)
	if err != nil {
		return nil, err
	}
	if list, ok := query.(*ast.Select); ok && len(list.SelectExprs) == 1 && len(list.From) == 0 {
		switch e := list.SelectExprs[0].(*ast.AliasedExpr).Expr.(type) {
		case *ast.ParenExpr:
			return e.Expr, nil
		case *ast.Subquery:
			return e, nil
		}
	}
	return nil, syntaxError(text, 0)
}

// expressionFrom reads the tokens from first up to the position.
func (p *parser) expressionFrom(first int) ast.Expr {
	if first >= p.at {
		p.failHere()
	}
	if p.err != nil {
		return nil
	}
	e, err := ParseExpression(p.text[p.tokens[first].start:p.token(-1).end], p.mode)
	if err != nil {
		p.fail(err)
	}
	return e
}

func (p *parser) enclosedExpression() ast.Expr {
	start := p.at
	if !p.is(0, "(") {
		p.failHere()
	}
	p.skip()
	e := p.expressionFrom(start)
	if enclosed, ok := e.(*ast.ParenExpr); ok {
		return enclosed.Expr
	}
	return e
}

var stringEscaper = strings.NewReplacer(`\`, `\\`, `'`, `''`, "\x00", `\0`, "\n", `\n`, "\r", `\r`)

// QuoteString spells a string as SHOW CREATE does, in hexadecimal if it is not UTF-8.
func QuoteString(value string) string {
	if !utf8.ValidString(value) {
		return "0x" + strings.ToUpper(hex.EncodeToString([]byte(value)))
	}
	return "'" + stringEscaper.Replace(value) + "'"
}

// ExpressionText spells an expression on one table's columns as MySQL keeps it: names are quoted, and
// each operator has its own parentheses. The text reads the same under ANSI_QUOTES and PIPES_AS_CONCAT.
func ExpressionText(e ast.Expr) string {
	return ast.NewTrackedBuffer(formatExpression).WriteNode(e).String()
}

func formatExpression(buf *ast.TrackedBuffer, node ast.SQLNode) {
	switch e := node.(type) {
	case *ast.ParenExpr:
		buf.WriteNode(e.Expr)
	case *ast.ColName:
		buf.WriteString(QuoteName(e.Name.String()))
	case *ast.AliasedExpr:
		buf.WriteNode(e.Expr)
	case *ast.SQLVal:
		if e.Type == ast.StrVal {
			buf.WriteString(QuoteString(string(e.Val)))
		} else {
			e.Format(buf)
		}
	case *ast.FuncExpr:
		name := e.Name.Lowered()
		if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf || !isPlainWordByte(byte(r)) }) {
			name = QuoteName(name)
		}
		buf.WriteString(name + "(")
		for i, argument := range e.Exprs {
			if i > 0 {
				buf.WriteByte(',')
			}
			buf.WriteNode(argument)
		}
		buf.WriteByte(')')
	case ast.ValTuple:
		for i, item := range e {
			buf.Myprintf("%c%v", "(,"[min(i, 1)], item)
		}
		buf.WriteByte(')')
	case *ast.ComparisonExpr:
		if call, ok := e.Right.(*ast.FuncExpr); ok && call.Name.Lowered() == MemberOf && len(call.Exprs) == 1 {
			buf.Myprintf("(%v member of (%v))", e.Left, call.Exprs[0])
			return
		}
		spelled := *e
		if e.Operator == ast.NotEqualStr {
			spelled.Operator = "<>"
		}
		buf.WriteByte('(')
		spelled.Format(buf)
		buf.WriteByte(')')
	case *ast.UnaryExpr:
		if e.Operator[0] == '_' { // a string's character set
			buf.Myprintf("%s%v", strings.TrimSpace(e.Operator), e.Expr)
		} else {
			buf.Myprintf("%s(%v)", e.Operator, e.Expr)
		}
	case *ast.BinaryExpr, *ast.AndExpr, *ast.OrExpr, *ast.XorExpr, *ast.NotExpr,
		*ast.RangeCond, *ast.IsExpr, *ast.CollateExpr, *ast.CaseExpr:
		buf.WriteByte('(')
		e.Format(buf)
		buf.WriteByte(')')
	default:
		e.Format(buf)
	}
}
