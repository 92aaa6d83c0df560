package adapter

import (
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/session"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/sys"
	"cellar/sqlfront/write"
)

// maxViews bounds the views that one statement expands, which also ends a cycle of them.
const maxViews = 1000

// provider finds databases in the catalog that the session's transaction sees.
type provider struct {
	engine    *engine.Engine
	sys       sql.Database
	functions function.Registry
}

func (p *provider) catalog(ctx *sql.Context) *catalog.Catalog {
	if s, ok := ctx.Session.(*session.Session); ok {
		return s.Txn.Catalog()
	}
	return p.engine.Catalog()
}

func (p *provider) Database(ctx *sql.Context, name string) (sql.Database, error) {
	if strings.EqualFold(name, sys.Name) {
		return sys.OpenedTo(ctx, p.sys), nil
	}
	if d := p.catalog(ctx).Database(name); d != nil {
		return &database{p, d}, nil
	}
	return nil, sql.ErrDatabaseNotFound.New(name)
}

func (p *provider) HasDatabase(ctx *sql.Context, name string) bool {
	return strings.EqualFold(name, sys.Name) || p.catalog(ctx).Database(name) != nil
}

func (p *provider) AllDatabases(ctx *sql.Context) []sql.Database {
	all := []sql.Database{p.sys}
	for _, d := range p.catalog(ctx).Databases() {
		all = append(all, &database{p, d})
	}
	slices.SortFunc(all, func(a, b sql.Database) int { return strings.Compare(a.Name(), b.Name()) })
	return all
}

// database is read-only to the library: package ddl makes every schema change.
type database struct {
	*provider
	descriptor *catalog.Database
}

var (
	_ sql.CollatedDatabase        = (*database)(nil)
	_ sql.ViewDatabase            = (*database)(nil)
	_ sql.TriggerDatabase         = (*database)(nil)
	_ sql.StoredProcedureDatabase = (*database)(nil)
)

// errReadOnly answers the library's own schema changes, none of which is planned.
var errReadOnly = sqlerr.Unsupported("this schema change")

func (d *database) Name() string { return d.descriptor.Name }

func (d *database) GetTableNames(ctx *sql.Context) ([]string, error) {
	var names []string
	for _, t := range d.catalog(ctx).Tables(d.descriptor.ID) {
		names = append(names, t.Name)
	}
	slices.Sort(names)
	return names, nil
}

func (d *database) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	descriptor, cells := d.catalog(ctx).Table(d.descriptor.ID, name), false
	if descriptor == nil {
		descriptor, cells = cellsOwner(ctx, d.Name(), name), true
	}
	b := bindingOf(ctx)
	switch {
	case descriptor == nil && b != nil:
		b.missing = sqlerr.NoTable(d.Name(), name)
		return nil, false, nil
	case descriptor == nil:
		return nil, false, nil
	}
	t := newTable(d, descriptor, cells)
	if b == nil {
		t.describe(false, false)
		return describedTable{t}, true, nil
	}
	return t, true, b.open(ctx, t)
}

// open gives a table what the statement says about it, and keeps its definition from changing.
func (b *binding) open(ctx *sql.Context, t *table) error {
	s, r := session.Of(ctx), b.reference
	if !strings.EqualFold(r.name, t.Name()) {
		r = reference{}
	}
	t.locking, t.feedsWrite, t.usage = r.locking, b.writes, b.usage
	t.supplied, b.Supplied = b.Supplied, nil
	_, inserts := b.Statement.AST.(*ast.Insert)
	t.describe(b.writes, b.usage.Generation() && t.supplied == nil && (!inserts || !r.written))
	if v := s.Variables(); inserts && r.written && v.NoAutoValueOnZero && !v.Strict {
		// This is the mode of a dump, and MariaDB's hold the values of generated columns. They are computed again.
		for _, column := range t.schema {
			column.Generated = nil
		}
	}
	if err := t.takeHints(r.hints); err != nil {
		return err
	}
	if r.written {
		b.target = t
		_, updates := b.Statement.AST.(*ast.Update)
		if err := write.AddUsage(b.usage, s.Txn.Catalog(), t.descriptor, t.cells && updates); err != nil {
			return err
		}
	}
	if b.Dry {
		return nil
	}
	if err := s.Open(t.lock == engine.Exclusive); err != nil {
		return err
	}
	// Locking now finds a stale descriptor while the statement can still be planned again.
	return s.Use(ctx, t.descriptor, r.written)
}

func (d *database) GetCollation(*sql.Context) sql.CollationID {
	return columns.Collation(d.descriptor.Collation)
}

// findDefinition returns the position of the view, trigger or procedure of that name, or -1.
func findDefinition(definitions []catalog.Definition, name string) int {
	return slices.IndexFunc(definitions, func(d catalog.Definition) bool { return strings.EqualFold(d.Name, name) })
}

func (d *database) GetViewDefinition(ctx *sql.Context, name string) (sql.ViewDefinition, bool, error) {
	// The library asks this first about every name that is not that of a common table expression.
	if b := bindingOf(ctx); b != nil && b.reference.denied != nil {
		return sql.ViewDefinition{}, false, b.reference.denied
	}
	i := findDefinition(d.descriptor.Views, name)
	if i < 0 {
		return sql.ViewDefinition{}, false, nil
	}
	if b := bindingOf(ctx); b != nil {
		if b.views++; b.views > maxViews {
			return sql.ViewDefinition{}, false, sqlerr.New(sqlerr.ViewRecursion, "`%s`.`%s` contains view recursion", d.Name(), name)
		}
		b.viewDatabase = d.Name()
		if b.reference.alone && strings.EqualFold(b.reference.name, name) {
			return sql.ViewDefinition{}, false, sqlerr.Unsupported("writing through a view")
		}
	}
	return viewOf(d.descriptor.Views[i]), true, nil
}

func (d *database) AllViews(*sql.Context) ([]sql.ViewDefinition, error) {
	var views []sql.ViewDefinition
	for _, view := range d.descriptor.Views {
		views = append(views, viewOf(view))
	}
	return views, nil
}

func viewOf(d catalog.Definition) sql.ViewDefinition {
	return sql.ViewDefinition{Name: d.Name, TextDefinition: d.Query, CreateViewStatement: d.Statement, SqlMode: d.SQLMode}
}

func (d *database) GetTriggers(ctx *sql.Context) ([]sql.TriggerDefinition, error) {
	if b := bindingOf(ctx); b != nil && b.writes {
		return nil, nil // Package write fires them.
	}
	var triggers []sql.TriggerDefinition
	for _, t := range d.descriptor.Triggers {
		triggers = append(triggers, sql.TriggerDefinition{Name: t.Name, CreateStatement: t.Statement, CreatedAt: time.Unix(t.CreatedAt, 0), SqlMode: t.SQLMode})
	}
	return triggers, nil
}

func (d *database) GetStoredProcedure(_ *sql.Context, name string) (sql.StoredProcedureDetails, bool, error) {
	i := findDefinition(d.descriptor.Procedures, name)
	if i < 0 {
		return sql.StoredProcedureDetails{}, false, nil
	}
	return procedureOf(d.descriptor.Procedures[i]), true, nil
}

func (d *database) GetStoredProcedures(*sql.Context) ([]sql.StoredProcedureDetails, error) {
	var procedures []sql.StoredProcedureDetails
	for _, p := range d.descriptor.Procedures {
		procedures = append(procedures, procedureOf(p))
	}
	return procedures, nil
}

func procedureOf(d catalog.Definition) sql.StoredProcedureDetails {
	created := time.Unix(d.CreatedAt, 0)
	return sql.StoredProcedureDetails{Name: d.Name, CreateStatement: d.Statement, CreatedAt: created, ModifiedAt: created, SqlMode: d.SQLMode}
}

// The library reads definitions only through interfaces that can also change them.

func (*database) SetCollation(*sql.Context, sql.CollationID) error        { return errReadOnly }
func (*database) CreateView(*sql.Context, string, string, string) error   { return errReadOnly }
func (*database) DropView(*sql.Context, string) error                     { return errReadOnly }
func (*database) CreateTrigger(*sql.Context, sql.TriggerDefinition) error { return errReadOnly }
func (*database) DropTrigger(*sql.Context, string) error                  { return errReadOnly }
func (*database) DropStoredProcedure(*sql.Context, string) error          { return errReadOnly }
func (*database) SaveStoredProcedure(*sql.Context, sql.StoredProcedureDetails) error {
	return errReadOnly
}
