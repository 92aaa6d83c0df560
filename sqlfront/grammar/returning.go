package grammar

import (
	"strconv"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// findReturning returns the RETURNING that ends an UPDATE or a DELETE. vitess reads it only after INSERT.
func (p *parser) findReturning() (keyword token, found bool) {
	if p.at = 0; !p.is(0, "UPDATE", "DELETE", "WITH") {
		return token{}, false
	}
	for ; !p.done(); p.at++ {
		if p.is(0, "RETURNING") && !p.is(-1, ".") {
			return p.token(0), true
		}
	}
	return token{}, false
}

// withReturning parses the statement before the keyword, and what follows it as a select list.
func (p *parser) withReturning(keyword token) (*Statement, error) {
	s, err := Parse(p.text[:keyword.start], p.mode)
	if err != nil {
		return nil, err
	}
	clause, err := Parse("SELECT"+p.text[keyword.end:], p.mode)
	if err != nil {
		return nil, err
	}
	list, ok := clause.AST.(*ast.Select)
	if !ok || ast.String(list) != ast.String(&ast.Select{SelectExprs: list.SelectExprs}) {
		return nil, syntaxError(p.text, int(keyword.start))
	}
	Walk(list, func(node ast.SQLNode) {
		if value, ok := node.(*ast.SQLVal); ok && value.Type == ast.ValArg {
			n, _ := strconv.Atoi(string(value.Val[min(len(":v"), len(value.Val)):])) // Only a ? has a number.
			value.Val = []byte(":v" + strconv.Itoa(s.Params+n))
		}
	})
	switch write := s.AST.(type) {
	case *ast.Insert:
		write.Returning = list.SelectExprs
	case *ast.Update:
		write.Returning = list.SelectExprs
	case *ast.Delete:
		write.Returning = list.SelectExprs
	default:
		return nil, syntaxError(p.text, int(keyword.start))
	}
	s.Text, s.Params = p.text, s.Params+clause.Params
	return s, nil
}
