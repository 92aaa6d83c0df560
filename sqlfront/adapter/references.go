package adapter

import (
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/engine"
)

// The library drops locking clauses and index hints while it binds a statement. But just before it
// resolves a table it hands the table's AuthInformation to the authorization handler, untouched. So
// each mention of a table gets a reference in Extra, which the handler leaves for the database to find.

// reference is what a statement says about one mention of a table.
type reference struct {
	name  string
	hints *ast.IndexHints
	reading
	// written is set for the one table of an INSERT, UPDATE or DELETE.
	written bool
	// inView marks a mention in a view's definition, which is read as the view is.
	inView bool
}

// reading says which version of the rows a scan sees, and what it locks.
type reading struct {
	lock engine.LockMode
	wait engine.WaitPolicy
	// feedsWrite share-locks the rows under REPEATABLE READ, as InnoDB does for the sources of a write.
	feedsWrite bool
	ownWrites  engine.OwnWrites
}

// annotate attaches references to the tables of a statement.
func annotate(node ast.SQLNode, outer reference) {
	_ = ast.Walk(func(node ast.SQLNode) (bool, error) {
		inner := reference{inView: outer.inView, reading: outer.reading}
		switch n := node.(type) {
		case *ast.AliasedTableExpr:
			if name, ok := n.Expr.(ast.TableName); ok && n.Auth.Extra == nil {
				inner.name, inner.hints = name.Name.String(), n.Hints
				n.Auth.Extra = &inner
			}
		case *ast.Select:
			if n.Lock != nil {
				lockTables(n.From, n.Lock, outer)
			}
		case *ast.SetOp:
			if last, ok := n.Right.(*ast.Select); ok && n.Lock != nil && n.Lock.Type != "" {
				last.Lock = n.Lock
			}
			annotate(n.With, outer)
		case *ast.Explain:
			annotate(n.Statement, outer)
		case *ast.Insert, *ast.Update, *ast.Delete:
			if !outer.feedsWrite {
				inner.feedsWrite = true
				annotateWrite(n, inner)
				annotate(n, inner)
				return false, nil
			}
		case *ast.DDL:
			switch {
			case n.ViewSpec != nil:
				annotate(n.ViewSpec.ViewExpr, reference{inView: true})
			case n.TriggerSpec != nil:
				annotate(n.TriggerSpec.Body, reference{reading: reading{ownWrites: engine.UpToNow}})
			}
		}
		return true, nil
	}, node)
}

func annotateWrite(statement ast.SQLNode, base reference) {
	var tables ast.TableExprs
	// targets names the tables that are changed. An empty name may mean any.
	var targets []string
	switch n := statement.(type) {
	case *ast.Insert:
		base.name, base.written = n.Table.Name.String(), true
		n.Auth.Extra = &base
	case *ast.Update:
		tables = n.TableExprs
		for _, set := range n.Exprs {
			targets = append(targets, set.Name.Qualifier.Name.String())
		}
	case *ast.Delete:
		tables = n.TableExprs
		for _, name := range n.Targets {
			targets = append(targets, name.Name.String())
		}
		if n.Where == nil {
			// Without a condition the library looks for a way to TRUNCATE, and fails if no database is selected.
			n.Where = ast.NewWhere(ast.WhereStr, ast.BoolVal(true))
		}
	}
	mentions := mentionsIn(tables)
	for _, m := range mentions {
		if len(targets) == 0 || slices.ContainsFunc(targets, func(name string) bool { return name == "" || isCalled(m, name) }) {
			r := base
			r.name, r.hints = m.Expr.(ast.TableName).Name.String(), m.Hints
			r.lock, r.written = engine.Exclusive, len(mentions) == 1
			m.Auth.Extra = &r
		}
	}
}

// lockTables applies FOR UPDATE or FOR SHARE to the tables of one query block.
func lockTables(from ast.TableExprs, lock *ast.Lock, base reference) {
	if lock.Type == "" {
		return
	}
	base.lock, base.inView = engine.Shared, false
	if strings.HasPrefix(lock.Type, ast.ForUpdateStr) {
		base.lock = engine.Exclusive
	}
	if strings.HasSuffix(lock.Type, " nowait") {
		base.wait = engine.NoWait
	} else if strings.HasSuffix(lock.Type, " skip locked") {
		base.wait = engine.SkipLocked
	}
	for _, m := range mentionsIn(from) {
		if len(lock.Tables) == 0 || slices.ContainsFunc(lock.Tables, func(t ast.TableName) bool { return isCalled(m, t.Name.String()) }) {
			r := base
			r.name, r.hints = m.Expr.(ast.TableName).Name.String(), m.Hints
			m.Auth.Extra = &r
		}
	}
}

// mentionsIn returns the named tables of a FROM list, leaving out those of its subqueries.
func mentionsIn(from ast.TableExprs) []*ast.AliasedTableExpr {
	var mentions []*ast.AliasedTableExpr
	_ = ast.Walk(func(node ast.SQLNode) (bool, error) {
		if m, ok := node.(*ast.AliasedTableExpr); ok {
			if _, named := m.Expr.(ast.TableName); named {
				mentions = append(mentions, m)
			}
		}
		_, nested := node.(*ast.Subquery)
		return !nested, nil
	}, from)
	return mentions
}

func isCalled(m *ast.AliasedTableExpr, name string) bool {
	if !m.As.IsEmpty() {
		return strings.EqualFold(m.As.String(), name)
	}
	return strings.EqualFold(m.Expr.(ast.TableName).Name.String(), name)
}

// Qualify gives the database to each table of a statement that names none, and reports whether any did.
func Qualify(statement ast.SQLNode, database string) (changed bool) {
	qualify := func(name ast.TableName) ast.TableName {
		if name.DbQualifier.IsEmpty() && !strings.EqualFold(name.Name.String(), "dual") {
			name.DbQualifier, changed = ast.NewTableIdent(database), true
		}
		return name
	}
	_ = ast.Walk(func(node ast.SQLNode) (bool, error) {
		switch n := node.(type) {
		case *ast.AliasedTableExpr:
			if name, ok := n.Expr.(ast.TableName); ok {
				n.Expr = qualify(name)
			}
		case *ast.Insert:
			n.Table = qualify(n.Table)
		case *ast.SetOp:
			changed = Qualify(n.With, database) || changed
		case *ast.DDL:
			if n.TriggerSpec != nil {
				n.Table = qualify(n.Table)
				changed = Qualify(n.TriggerSpec.Body, database) || changed
			}
		}
		return true, nil
	}, statement)
	return changed
}

// parser prepares the statements that the library parses by itself: the definitions of views and triggers.
type parser struct{ sql.Parser }

func (p parser) ParseWithOptions(ctx context.Context, query string, delimiter rune, multi bool, options ast.ParserOptions) (ast.Statement, string, string, error) {
	statement, parsed, rest, err := p.Parser.ParseWithOptions(ctx, query, delimiter, multi, options)
	if err != nil {
		return nil, parsed, rest, err
	}
	// The library looks for a trigger's tables in the current database, and skips it if they are not there.
	if b := bindingOf(ctx); b != nil && b.triggerDatabases[query] != "" {
		Qualify(statement, b.triggerDatabases[query])
	}
	annotate(statement, reference{})
	return statement, parsed, rest, nil
}

// authorizer picks up references, and checks t's privileges for t__cells.
type authorizer struct{ sql.AuthorizationHandler }

func (a authorizer) HandleAuth(ctx *sql.Context, state sql.AuthorizationQueryState, auth ast.AuthInformation) error {
	b := bindingOf(ctx)
	if r, ok := auth.Extra.(*reference); ok && b != nil {
		outer := b.reference.reading
		if b.reference = *r; r.inView {
			b.reference.reading = outer
		}
	}
	if auth.TargetType == ast.AuthTargetType_SingleTableIdentifier && len(auth.TargetNames) == 2 && auth.AuthType == ast.AuthType_SELECT {
		database := auth.TargetNames[0]
		if database == "" {
			database = ctx.GetCurrentDatabase()
		}
		if t := cellsOwner(ctx, database, auth.TargetNames[1]); t != nil {
			auth.TargetNames = []string{database, t.Name}
		}
	}
	err := a.AuthorizationHandler.HandleAuth(ctx, state, auth)
	if b != nil && b.denied == nil {
		b.denied = err
	}
	return err
}

func (a authorizer) CheckTable(ctx *sql.Context, state sql.AuthorizationQueryState, database, schema, name string) error {
	if t := cellsOwner(ctx, database, name); t != nil {
		name = t.Name
	}
	return a.AuthorizationHandler.CheckTable(ctx, state, database, schema, name)
}

// binding is the state of planning one statement. Tables that are resolved without one, as
// information_schema resolves them, are only described: they take no lock.
type binding struct {
	purpose Purpose
	// reference is the one that was authorized last.
	reference reference
	tables    map[catalog.ID]bool
	// triggerDatabases maps the text of each trigger that was handed out to its database.
	triggerDatabases map[string]string
	views            int
	// missing is the error for the last table that was not found.
	missing error
	// denied is the first refusal, which the library ignores in the bodies of triggers.
	denied error
}

type bindingKey struct{}

func bindingOf(ctx context.Context) *binding {
	b, _ := ctx.Value(bindingKey{}).(*binding)
	return b
}
