package grammar

import (
	"slices"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// arms returns the SELECTs whose lists make up a query's result, each with the common tables that it sees.
func arms(query ast.SelectStatement, with *ast.With) []ast.Select {
	within := func(inner *ast.With) *ast.With {
		if inner == nil {
			return with
		} else if with == nil {
			return inner
		}
		return &ast.With{Ctes: slices.Concat(with.Ctes, inner.Ctes), Recursive: with.Recursive || inner.Recursive}
	}
	switch q := query.(type) {
	case *ast.Select:
		return []ast.Select{{With: within(q.With), SelectExprs: q.SelectExprs, From: q.From}}
	case *ast.ParenSelect:
		return arms(q.Select, with)
	case *ast.SetOp:
		return slices.Concat(arms(q.Left, within(q.With)), arms(q.Right, within(q.With)))
	}
	return nil
}

// marker stands for the token at a position. vitess's tree has no positions, so a token is found by
// parsing the text again with a marker in its place.
func marker(token int) string { return "`*" + strconv.Itoa(token) + "`" }

func markedToken(name string) (token int, ok bool) {
	digits, marked := strings.CutPrefix(name, "*")
	token, err := strconv.Atoi(digits)
	return token, marked && err == nil
}

// edited returns the text with some tokens replaced.
func (p *parser) edited(replacements map[int]string) string {
	var text strings.Builder
	copied := int32(0)
	for i, t := range p.tokens {
		if replacement, ok := replacements[i]; ok {
			text.WriteString(p.text[copied:t.start] + replacement)
			copied = t.end
		}
	}
	return text.String() + p.text[copied:]
}

// ExpandStars replaces each * in the result of a query with the columns that columnsOf gives it, as
// table and name, so that the query keeps its columns when its tables change.
func ExpandStars(text string, mode Mode, columnsOf func(ast.SelectStatement) ([]Name, error)) (string, error) {
	p, err := newParser(text, mode)
	if err != nil {
		return "", err
	}
	markers := map[int]string{}
	for p.at = 0; !p.done(); p.at++ {
		if p.is(0, "*") && p.is(-1, "SELECT", "ALL", "DISTINCT", "DISTINCTROW", "STRAIGHT_JOIN", "SQL_NO_CACHE", ",", ".") {
			markers[p.at] = " " + marker(p.at) + " "
		}
	}
	query, err := ParseQuery(p.text, mode)
	if err != nil {
		return "", err
	}
	marked, err := ParseQuery(p.edited(markers), mode)
	if err != nil {
		return "", err
	}
	lists, markedArms := map[int]string{}, arms(marked, nil)
	for i, arm := range arms(query, nil) {
		for j, item := range arm.SelectExprs {
			column, isMarked := markedArms[i].SelectExprs[j].(*ast.AliasedExpr)
			if _, isStar := item.(*ast.StarExpr); !isStar || !isMarked {
				continue
			}
			names, err := columnsOf(&ast.Select{With: arm.With, SelectExprs: ast.SelectExprs{item}, From: arm.From})
			if err != nil {
				return "", err
			}
			p.at, _ = markedToken(column.Expr.(*ast.ColName).Name.String())
			spelled := make([]string, len(names))
			for n, name := range names {
				spelled[n] = name.String()
			}
			lists[p.at] = strings.Join(spelled, ",")
			for ; p.is(-1, "."); p.at -= 2 {
				lists[p.at-1], lists[p.at-2] = "", ""
			}
		}
	}
	return p.edited(lists), nil
}

func tableMentions(query ast.SelectStatement) (names []Name, common []string) {
	Walk(query, func(node ast.SQLNode) {
		switch n := node.(type) {
		case *ast.CommonTableExpr:
			common = append(common, strings.ToLower(n.As.String()))
		case *ast.AliasedTableExpr:
			if name, ok := n.Expr.(ast.TableName); ok {
				names = append(names, Name{name.DbQualifier.String(), name.Name.String()})
			}
		}
	})
	return names, append(common, "dual")
}

// Tables names the tables and views that a query reads.
func Tables(query ast.SelectStatement) []Name {
	names, common := tableMentions(query)
	return slices.DeleteFunc(names, func(n Name) bool { return n.Database == "" && slices.Contains(common, strings.ToLower(n.Name)) })
}

// QualifyTables gives a database to each table of a query that names none.
func QualifyTables(text string, mode Mode, database string) (string, error) {
	p, err := newParser(text, mode)
	if err != nil {
		return "", err
	}
	query, err := ParseQuery(p.text, mode)
	if err != nil {
		return "", err
	}
	tables, markers := Tables(query), map[int]string{}
	for p.at = 0; !p.done(); p.at++ {
		named := func(n Name) bool { return n.Database == "" && n.Name == p.nameAt(0) }
		if p.isName(0) && p.is(-1, "FROM", "JOIN", "STRAIGHT_JOIN", "TABLE", ",", "(") && !p.is(1, ".", "(") && slices.ContainsFunc(tables, named) {
			markers[p.at] = marker(p.at)
		}
	}
	marked, err := ParseQuery(p.edited(markers), mode)
	if err != nil {
		return "", err
	}
	qualified := map[int]string{}
	for _, name := range Tables(marked) {
		if token, ok := markedToken(name.Name); ok && markers[token] != "" {
			p.at = token
			qualified[token] = Name{database, p.nameAt(0)}.String()
		}
	}
	return p.edited(qualified), nil
}
