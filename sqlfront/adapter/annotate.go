package adapter

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/engine"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/usage"
)

// annotator attaches references to the tables of one tree, which may have had others before.
type annotator struct {
	statement  *grammar.Statement
	references map[*ast.AliasedTableExpr]*reference
	parameters map[string]sql.Expression
	// common holds the names of the common table expressions.
	common []string
	err    error
}

func (a *annotator) visit(node ast.SQLNode) {
	switch n := node.(type) {
	case *ast.AliasedExpr:
		if isGeneration(n.Expr) && n.As.IsEmpty() {
			n.As = ast.NewColIdent(n.InputExpression)
		}
	case *ast.AliasedTableExpr:
		if _, named := n.Expr.(ast.TableName); named {
			a.referenceOf(n)
		}
	case *ast.Select:
		a.requireDistinct(usage.Tables(n.From), false)
		a.lockTables(n)
	case *ast.CommonTableExpr:
		a.common = append(a.common, strings.ToLower(n.As.String()))
	case *ast.Limit:
		a.clamp(n.Offset)
		a.clamp(n.Rowcount)
	case *ast.Default:
		if n.ColName != "" {
			a.err = sqlerr.Unsupported("DEFAULT(column)")
		}
	case *ast.SetOp:
		if last, ok := n.Right.(*ast.Select); ok && n.Lock != nil && n.Lock.Type != "" {
			last.Lock = n.Lock
		}
	case *ast.Insert:
		r := &reference{name: n.Table.Name.String(), written: true, alone: true, privileges: []sql.PrivilegeType{sql.PrivilegeType_Insert}}
		if n.Action == ast.ReplaceStr {
			r.privileges = append(r.privileges, sql.PrivilegeType_Delete)
		} else if len(n.OnDup) > 0 {
			r.privileges = append(r.privileges, sql.PrivilegeType_Update)
		}
		r.lock, n.Auth.Extra = engine.Exclusive, r
	case *ast.Update:
		var targets []string
		reads := readsRows(n.Where, n.OrderBy)
		for _, set := range n.Exprs {
			targets = append(targets, set.Name.Qualifier.Name.String())
			grammar.Walk(set.Expr, func(node ast.SQLNode) {
				_, isColumn := node.(*ast.ColName)
				reads = reads || isColumn
			})
		}
		a.markTargets(n.TableExprs, targets, sql.PrivilegeType_Update, reads)
	case *ast.Delete:
		var targets []string
		for _, name := range n.Targets {
			targets = append(targets, name.Name.String())
		}
		a.markTargets(n.TableExprs, targets, sql.PrivilegeType_Delete, readsRows(n.Where, n.OrderBy))
		if n.Where == nil {
			// Without a condition the library looks for a way to TRUNCATE, and fails if no database is selected.
			n.Where = ast.NewWhere(ast.WhereStr, ast.BoolVal(true))
		}
	}
}

// readsRows reports whether a write chooses its rows by what they hold, which takes the SELECT privilege.
func readsRows(where *ast.Where, order ast.OrderBy) bool {
	if where == nil {
		return order != nil
	}
	_, constant := where.Expr.(ast.BoolVal)
	return !constant || order != nil
}

func (a *annotator) referenceOf(mention *ast.AliasedTableExpr) *reference {
	if r := a.references[mention]; r != nil {
		return r
	}
	r := &reference{name: mention.Expr.(ast.TableName).Name.String(), privileges: []sql.PrivilegeType{sql.PrivilegeType_Select}}
	r.view, _ = a.statement.Schema.(*grammar.View)
	for _, hint := range a.statement.Hints {
		if isCalled(mention, hint.Table) {
			r.hints = append(r.hints, hint)
		}
	}
	a.references[mention], mention.Auth.Extra = r, r
	return r
}

// maxLimit stands for any larger LIMIT or OFFSET, whose sum would overflow in the library.
const maxLimit = 1 << 61

func (a *annotator) clamp(e ast.Expr) {
	number, ok := e.(*ast.SQLVal)
	if !ok {
		return
	}
	text, name := string(number.Val), strings.TrimPrefix(string(number.Val), ":")
	parameter, bound := a.parameters[name].(*expression.Literal)
	if bound {
		text = fmt.Sprint(parameter.Value())
	}
	switch n, _ := strconv.ParseUint(text, 10, 64); { // Too large a number gives the largest.
	case n <= maxLimit:
	case bound:
		a.parameters[name] = expression.NewLiteral(int64(maxLimit), types.Int64)
	default:
		number.Val = strconv.AppendInt(nil, maxLimit, 10)
	}
}

// requireDistinct refuses a FROM list that has one name twice, which the library would join. In a write
// it would also confuse tables of one name in two databases.
func (a *annotator) requireDistinct(mentions []*ast.AliasedTableExpr, writes bool) {
	if len(mentions) < 2 {
		return
	}
	seen := map[string]bool{}
	for _, m := range mentions {
		table := m.Expr.(ast.TableName)
		name := cmp.Or(m.As.String(), table.Name.String())
		key := strings.ToLower(name)
		if m.As.IsEmpty() && !writes {
			key = strings.ToLower(table.String())
		}
		if seen[key] {
			a.err = sql.ErrDuplicateAliasOrTable.New(name)
		}
		seen[key] = true
	}
}

// markTargets marks the tables that are changed. No name, or an empty one, may mean any.
func (a *annotator) markTargets(from ast.TableExprs, names []string, privilege sql.PrivilegeType, reads bool) {
	mentions := usage.Tables(from)
	a.requireDistinct(mentions, true)
	for _, m := range mentions {
		if len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return name == "" || isCalled(m, name) }) {
			continue
		}
		r := a.referenceOf(m)
		r.lock, r.written, r.alone = engine.Exclusive, true, len(mentions) == 1
		if r.privileges = []sql.PrivilegeType{privilege}; reads || !r.alone {
			r.privileges = append(r.privileges, sql.PrivilegeType_Select)
		}
	}
}

// lockTables applies FOR UPDATE or FOR SHARE to the tables of one query block.
func (a *annotator) lockTables(query *ast.Select) {
	clause, ok := grammar.LockOf(query.Lock)
	if !ok {
		return
	}
	l := locking{lock: engine.Shared}
	if clause.Exclusive {
		l.lock = engine.Exclusive
	}
	if clause.NoWait {
		l.wait = engine.NoWait
	} else if clause.SkipLocked {
		l.wait = engine.SkipLocked
	}
	for _, m := range usage.Tables(query.From) {
		if len(clause.Tables) == 0 || slices.ContainsFunc(clause.Tables, func(t ast.TableName) bool { return isCalled(m, t.Name.String()) }) {
			a.referenceOf(m).locking = l
		}
	}
}

func isCalled(m *ast.AliasedTableExpr, name string) bool {
	if !m.As.IsEmpty() {
		return strings.EqualFold(m.As.String(), name)
	}
	return strings.EqualFold(m.Expr.(ast.TableName).Name.String(), name)
}
