package adapter

import (
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/columns"
	"cellar/sqlfront/session"
	"cellar/sqlfront/sqlerr"
)

// maxViews bounds the views that one statement expands, which also ends a cycle of them.
const maxViews = 1000

// provider finds databases in the catalog that the session's transaction sees.
type provider struct {
	engine   *engine.Engine
	compiler *columns.Compiler
}

func (p *provider) catalog(ctx *sql.Context) *catalog.Catalog {
	if s, ok := ctx.Session.(*session.Session); ok {
		return s.Txn.Catalog()
	}
	return p.engine.Catalog()
}

func (p *provider) Database(ctx *sql.Context, name string) (sql.Database, error) {
	if strings.EqualFold(name, SysDatabase) {
		return sysDatabase{p}, nil
	}
	if d := p.catalog(ctx).Database(name); d != nil {
		return &database{p, d}, nil
	}
	return nil, sql.ErrDatabaseNotFound.New(name)
}

func (p *provider) HasDatabase(ctx *sql.Context, name string) bool {
	return strings.EqualFold(name, SysDatabase) || p.catalog(ctx).Database(name) != nil
}

func (p *provider) AllDatabases(ctx *sql.Context) []sql.Database {
	all := []sql.Database{sysDatabase{p}}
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

// errNestedDDL is met only by a schema change inside a trigger, which does not pass through package ddl.
var errNestedDDL = sqlerr.Unsupported("a schema change in a trigger")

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
	t := &table{database: d, descriptor: descriptor, cells: cells}
	if b == nil {
		t.schema = t.fullSchema(Describe)
		return describedTable{t}, true, nil
	}
	t.schema, t.reading = t.fullSchema(b.purpose), b.reference.reading
	if strings.EqualFold(b.reference.name, name) {
		if cells && b.reference.written {
			return nil, false, sqlerr.Unsupported("writing to " + t.Name())
		}
		if err := t.takeHints(b.reference.hints); err != nil {
			return nil, false, err
		}
	}
	b.tables[descriptor.ID] = true
	if b.purpose != Read && b.purpose != Write {
		return t, true, nil
	}
	s := session.Of(ctx)
	if err := s.Open(t.lock == engine.Exclusive); err != nil {
		return nil, false, err
	}
	// Locking now finds a stale descriptor while the statement can still be planned again.
	return t, true, s.Txn.Use(ctx, descriptor)
}

func (d *database) GetCollation(*sql.Context) sql.CollationID {
	return columns.Collation(d.descriptor.Collation)
}

// FindDefinition returns the position of the view, trigger or procedure of that name, or -1.
func FindDefinition(definitions []catalog.Definition, name string) int {
	return slices.IndexFunc(definitions, func(d catalog.Definition) bool { return strings.EqualFold(d.Name, name) })
}

func (d *database) GetViewDefinition(ctx *sql.Context, name string) (sql.ViewDefinition, bool, error) {
	i := FindDefinition(d.descriptor.Views, name)
	if i < 0 {
		return sql.ViewDefinition{}, false, nil
	}
	if b := bindingOf(ctx); b != nil {
		if b.views++; b.views > maxViews {
			return sql.ViewDefinition{}, false, sqlerr.New(sqlerr.ViewRecursion, "`%s`.`%s` contains view recursion", d.Name(), name)
		}
		if b.reference.written && strings.EqualFold(b.reference.name, name) {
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
	b := bindingOf(ctx)
	var triggers []sql.TriggerDefinition
	for _, t := range d.descriptor.Triggers {
		if b != nil {
			// The library parses every trigger that it is given, for every write.
			if b.purpose == Write && !b.tables[t.Table] {
				continue
			}
			b.triggerDatabases[t.Statement] = d.Name()
		}
		triggers = append(triggers, sql.TriggerDefinition{Name: t.Name, CreateStatement: t.Statement, CreatedAt: time.Unix(t.CreatedAt, 0), SqlMode: t.SQLMode})
	}
	return triggers, nil
}

func (d *database) GetStoredProcedure(_ *sql.Context, name string) (sql.StoredProcedureDetails, bool, error) {
	i := FindDefinition(d.descriptor.Procedures, name)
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

func (*database) SetCollation(*sql.Context, sql.CollationID) error        { return errNestedDDL }
func (*database) CreateView(*sql.Context, string, string, string) error   { return errNestedDDL }
func (*database) DropView(*sql.Context, string) error                     { return errNestedDDL }
func (*database) CreateTrigger(*sql.Context, sql.TriggerDefinition) error { return errNestedDDL }
func (*database) DropTrigger(*sql.Context, string) error                  { return errNestedDDL }
func (*database) DropStoredProcedure(*sql.Context, string) error          { return errNestedDDL }
func (*database) SaveStoredProcedure(*sql.Context, sql.StoredProcedureDetails) error {
	return errNestedDDL
}
