package adapter

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/engine"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/repair"
	"cellar/sqlfront/usage"
	"cellar/sqlfront/write"
)

// The library drops locking clauses and index hints while it binds a statement. But just before it
// resolves a table it hands the table's AuthInformation to the authorization handler, untouched. So
// each mention of a table gets a reference in Extra, which the handler leaves for the database to find.

// reference is what a statement says about one mention of a table.
type reference struct {
	name  string
	hints []grammar.IndexHint
	locking
	// privileges are those that the mention needs.
	privileges []sql.PrivilegeType
	// written is set for a table that the statement may change, and alone if it names no other.
	written, alone bool
	// view is the view in whose definition the mention stands. It is locked as the view is.
	view *grammar.View
}

// locking is what a scan does about other transactions.
type locking struct {
	lock engine.LockMode
	wait engine.WaitPolicy
}

// binding is the state of planning one statement. Tables that are resolved without one, as
// information_schema resolves them, are only described: they take no lock.
type binding struct {
	Request
	writes bool
	usage  *usage.Usage
	// reference is the one that was authorized last.
	reference reference
	views     int
	// target is the table that was opened last for writing.
	target *table
	// missing is the error for the last table that was not found.
	missing error
	// overwriteDenied is set if the account may insert into the statement's target but not update it.
	overwriteDenied error
}

type bindingKey struct{}

func bindingOf(ctx context.Context) *binding {
	b, _ := ctx.Value(bindingKey{}).(*binding)
	return b
}

// annotator attaches references to the tables of one tree, which may have had others before.
type annotator struct {
	statement  *grammar.Statement
	references map[*ast.AliasedTableExpr]*reference
	err        error
}

// prepare readies a tree for binding, and counts what it observes.
func (b *binding) prepare(statement *grammar.Statement) error {
	a := annotator{statement: statement, references: map[*ast.AliasedTableExpr]*reference{}}
	generation := false
	grammar.Walk(statement.AST, func(node ast.SQLNode) {
		a.visit(node)
		b.usage.Visit(node)
		if call, ok := node.(*ast.FuncExpr); ok && isGeneration(call) {
			generation = true
		}
	})
	if a.err != nil {
		return a.err
	}
	if insert, ok := statement.AST.(*ast.Insert); ok {
		if _, fromQuery := insert.Rows.(ast.SelectStatement); fromQuery && insert.OnDup != nil {
			if err := repair.ReplaceExpressions(insert.OnDup, bindProposed); err != nil {
				return err
			}
		}
	}
	if generation {
		b.usage.AddColumn(usage.GenerationColumn)
		return repair.ReplaceExpressions(statement.AST, bindGeneration)
	}
	return nil
}

func isGeneration(e ast.Expr) bool {
	call, ok := e.(*ast.FuncExpr)
	return ok && len(call.Exprs) == 0 && call.Qualifier.IsEmpty() && call.Name.EqualString("row_generation")
}

// bindGeneration makes ROW_GENERATION() a column, which is ambiguous unless there is one table.
func bindGeneration(e ast.Expr) (ast.Expr, error) {
	if isGeneration(e) {
		return ast.NewColName(usage.GenerationColumn), nil
	}
	return nil, nil
}

// proposedValue is VALUES(column), by the column's name.
type proposedValue string

func (v proposedValue) String() string { return "values(" + string(v) + ")" }

func (v proposedValue) WithResolvedChildren(ctx context.Context, _ []any) (any, error) {
	target := bindingOf(ctx).target
	if target == nil {
		return nil, plan.ErrInsertIntoNotSupported.New()
	}
	return write.Proposed(target.schema[:len(target.shape.Columns)], string(v))
}

func bindProposed(e ast.Expr) (ast.Expr, error) {
	if call, ok := e.(*ast.ValuesFuncExpr); ok {
		return ast.InjectedExpr{Expression: proposedValue(call.Name.Name.String()), Auth: ast.AuthInformation{AuthType: ast.AuthType_IGNORE}}, nil
	}
	return nil, nil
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
		a.requireDistinct(usage.Tables(n.From))
		a.lockTables(n)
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

// requireDistinct refuses a FROM list that has one name twice, which the library would join.
func (a *annotator) requireDistinct(mentions []*ast.AliasedTableExpr) {
	if len(mentions) < 2 {
		return
	}
	seen := map[string]bool{}
	for _, m := range mentions {
		table := m.Expr.(ast.TableName)
		name := cmp.Or(m.As.String(), table.Name.String())
		key := strings.ToLower(name)
		if m.As.IsEmpty() {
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
	a.requireDistinct(mentions)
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

// parser prepares the definitions of views, which the library parses by itself.
type parser struct{ sql.Parser }

func (p parser) ParseWithOptions(ctx context.Context, query string, delimiter rune, multi bool, options ast.ParserOptions) (ast.Statement, string, string, error) {
	b := bindingOf(ctx)
	if b == nil {
		b = &binding{usage: usage.New(nil)}
	}
	statement, err := grammar.Parse(query, grammar.Mode{ANSIQuotes: options.AnsiQuotes, PipesAsConcat: options.PipesAsConcat})
	if err != nil {
		return nil, query, "", err
	}
	if _, isView := statement.Schema.(*grammar.View); !isView {
		return p.Parser.ParseWithOptions(ctx, query, delimiter, multi, options)
	}
	return statement.AST, statement.Text, "", b.prepare(statement)
}
