package grammar

import ast "github.com/dolthub/vitess/go/vt/sqlparser"

// deleteAlias hides the alias in DELETE FROM t AS x, which vitess lacks, as the name of a partition.
// The user's text can name none.
func (p *parser) deleteAlias() {
	after := p.at + 1
	if p.at += 2; p.is(1, ".") {
		p.at += 2
	}
	p.at++
	start := p.at
	if p.accept("AS") || p.isName(0) && !p.is(0, "WHERE", "ORDER", "LIMIT", "USING", "PARTITION", "RETURNING") {
		alias := p.name()
		p.replace(start, "PARTITION ("+QuoteName(alias)+")")
	}
	p.at = after
}

func restoreAlias(d *ast.Delete) {
	if table, ok := d.TableExprs[0].(*ast.AliasedTableExpr); ok && len(d.Partitions) == 1 {
		table.As, d.Partitions = ast.NewTableIdent(d.Partitions[0].String()), nil
	}
}
