package grammar

import (
	"strconv"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// restore makes vitess's tree say what the user's text did.
func (p *parser) restore(s *source) {
	if len(s.marks) == 0 {
		return
	}
	Walk(p.out.AST, func(node ast.SQLNode) {
		switch node := node.(type) {
		case *ast.Select:
			node.Lock = p.restoredLock(node.Lock)
		case *ast.Delete:
			restoreAlias(node)
		case *ast.SetOp:
			node.Lock = p.restoredLock(node.Lock)
		case *ast.AliasedExpr:
			p.restoreName(node, s)
		case *ast.DDL:
			p.restoreBody(node, s)
		}
	})
}

func (p *parser) restoredLock(marker *ast.Lock) *ast.Lock {
	if marker == nil || len(marker.Tables) != 1 {
		return marker
	}
	n, err := strconv.Atoi(marker.Tables[0].Name.String())
	if err != nil || n >= len(p.out.Locks) {
		return marker
	}
	return p.out.Locks[n].clause()
}

// span returns the tokens that lie between two of vitess's positions, which may be a byte off.
func (p *parser) span(s *source, start, end int) []token {
	first := p.tokenAfter(s.original(start))
	last := p.tokenAfter(s.original(min(end, len(s.text))))
	if first < last && p.text[p.tokens[first].start] == ',' {
		first++
	}
	return p.tokens[first:max(first, last)]
}

// restoreName gives a result column the name that the user wrote.
func (p *parser) restoreName(column *ast.AliasedExpr, s *source) {
	if column.InputExpression == "" || len(s.marks) == 0 {
		return
	}
	if value, ok := column.Expr.(*ast.SQLVal); ok && value.Type == ast.StrVal {
		column.InputExpression = string(value.Val)
	} else if tokens := p.span(s, column.StartParsePos, column.EndParsePos); len(tokens) > 0 {
		column.InputExpression = p.text[tokens[0].start:tokens[len(tokens)-1].end]
	}
}

// restoreBody points at the body of a view, trigger, procedure or event in the user's text.
func (p *parser) restoreBody(ddl *ast.DDL, s *source) {
	if ddl.SubStatementPositionEnd <= ddl.SubStatementPositionStart || len(s.marks) == 0 {
		return
	}
	if ddl == p.out.AST && ddl.ProcedureSpec == nil && p.bodyStart > 0 {
		ddl.SubStatementPositionStart, ddl.SubStatementPositionEnd = p.bodyStart, len(p.text)
		return
	}
	ddl.SubStatementPositionStart = min(max(s.original(ddl.SubStatementPositionStart), p.bodyStart), len(p.text))
	ddl.SubStatementPositionEnd = max(ddl.SubStatementPositionStart, min(s.original(ddl.SubStatementPositionEnd), len(p.text)))
}
