// Package usage finds which columns, and which keys of their JSON objects, a statement can observe.
// Scans read nothing else, so one key of a million costs one cell.
//
// It goes by names alone, before they are bound. That may count a column of another table, which
// costs a read, but never misses one.
package usage

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/sqlfront/grammar"
)

// GenerationColumn is the column that ROW_GENERATION() is bound to. The library leaves a name that
// holds its prefix out of *, but refuses to bind one that starts with it.
const GenerationColumn = "ROW_GENERATION()" + sql.HiddenSystemColumnPrefix

// Usage is what the trees added to it observe. A nil Usage observes everything.
type Usage struct {
	parameters map[string]sql.Expression
	// whole holds the columns that are used as they are, and keys those that are only looked into.
	whole map[string]bool
	keys  map[string][]string
	// starred holds the tables under a *.
	starred    map[string]bool
	everything bool
	// explained holds the mentions that an enclosing expression has accounted for.
	explained map[*ast.ColName]bool
}

// New returns an empty Usage for a statement with these values for its placeholders.
func New(parameters map[string]sql.Expression) *Usage {
	return &Usage{
		parameters: parameters, whole: map[string]bool{}, keys: map[string][]string{},
		starred: map[string]bool{}, explained: map[*ast.ColName]bool{},
	}
}

// Add counts everything that a tree observes.
func (u *Usage) Add(tree ast.SQLNode) { grammar.Walk(tree, u.Visit) }

// AddColumn counts a column as observed whole.
func (u *Usage) AddColumn(name string) { u.whole[strings.ToLower(name)] = true }

// AddExpression counts what the text of a generated column or a check observes.
func (u *Usage) AddExpression(text string) error {
	statement, err := grammar.Parse("SELECT "+text, grammar.Mode{})
	if err == nil {
		u.Add(statement.AST)
	}
	return err
}

// Visit counts one node of a tree. Parents must come before their children.
func (u *Usage) Visit(node ast.SQLNode) {
	switch n := node.(type) {
	case *ast.ColName:
		if !u.explained[n] {
			u.AddColumn(n.Name.String())
		}
	case *ast.Select:
		u.stars(n)
	case *ast.JoinTableExpr:
		u.everything = u.everything || strings.HasPrefix(n.Join, "natural")
		for _, name := range n.Condition.Using {
			u.AddColumn(name.String())
		}
	case *ast.Update:
		for _, set := range n.Exprs {
			u.assignment(set, true)
		}
	case *ast.Insert:
		for _, set := range n.OnDup {
			u.assignment(set, false)
		}
	case ast.Expr:
		u.inspection(n)
	}
}

func (u *Usage) stars(query *ast.Select) {
	if !slices.ContainsFunc(query.SelectExprs, func(e ast.SelectExpr) bool { _, ok := e.(*ast.StarExpr); return ok }) {
		return
	}
	for _, mention := range Tables(query.From) {
		u.starred[strings.ToLower(mention.Expr.(ast.TableName).Name.String())] = true
	}
}

// Tables returns the named tables of a FROM list, leaving out those of its subqueries.
func Tables(from ast.TableExprs) []*ast.AliasedTableExpr {
	var mentions []*ast.AliasedTableExpr
	for _, table := range from {
		switch t := table.(type) {
		case *ast.AliasedTableExpr:
			if _, named := t.Expr.(ast.TableName); named {
				mentions = append(mentions, t)
			}
		case *ast.ParenTableExpr:
			mentions = append(mentions, Tables(t.Exprs)...)
		case *ast.JoinTableExpr:
			mentions = append(mentions, Tables(ast.TableExprs{t.LeftExpr, t.RightExpr})...)
		}
	}
	return mentions
}

// Column reports whether a column of the table of that name is observed at all.
func (u *Usage) Column(table, column string) bool {
	_, observed := u.Keys(table, column)
	return observed
}

// Keys reports whether a column is observed, and which keys of it. They are nil for the whole value.
func (u *Usage) Keys(table, column string) (keys []string, observed bool) {
	column = strings.ToLower(column)
	if u == nil || u.everything || u.whole[column] || u.starred[strings.ToLower(table)] {
		return nil, true
	}
	if keys, observed = u.keys[column]; observed {
		keys = append([]string{}, keys...)
		slices.Sort(keys)
	}
	return slices.Compact(keys), observed
}

// Generation reports whether ROW_GENERATION() is called.
func (u *Usage) Generation() bool { return u != nil && u.whole[strings.ToLower(GenerationColumn)] }

// Narrow returns those of the columns at positions that a scan of t must read, and the keys to read
// of the dynamic ones. Declared columns are all kept if allDeclared is set.
func (u *Usage) Narrow(t *catalog.Table, positions []int, allDeclared bool) (columns []int, qualifiers map[int][]string) {
	columns = make([]int, 0, len(positions))
	for _, position := range positions {
		keys, observed := u.Keys(t.Name, t.Columns[position].Name)
		dynamic := t.IsDynamic(position)
		if observed || allDeclared && !dynamic {
			columns = append(columns, position)
		}
		if dynamic && keys != nil {
			if qualifiers == nil {
				qualifiers = map[int][]string{}
			}
			qualifiers[position] = keys
		}
	}
	return columns, qualifiers
}
