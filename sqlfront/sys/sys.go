// Package sys holds the tables that describe the server: the sys database, and the part of
// information_schema that describes schemas. An account sees only what it has some privilege on.
package sys

import (
	"maps"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/describe"
)

// Name is the name of the database.
const Name = "sys"

var sysListings = map[string]listing{
	"families": {"table_schema table_name family dynamic:int versions:int min_versions:int ttl_seconds:int", perTable(families)},
	"indexes":  {"table_schema table_name index_name kind state pending:int lag_ms:int", perTable(indexes)},
	"tables": {"table_schema table_name state hash_slots:int expire_after_seconds:int expire_at_column estimated_rows:counter",
		perTable(tableSettings)},
}

type database struct{ engine *engine.Engine }

// Database returns the sys database.
func Database(e *engine.Engine) sql.Database { return database{e} }

// aliased is checked against the privileges on another database.
type aliased struct {
	database
	alias string
}

func (a aliased) AliasedName() string { return a.alias }

// OpenedTo lets the session's account into sys if it has a privilege anywhere. The library admits
// an account only to databases where it has one, or that go by the name of such a database.
func OpenedTo(ctx *sql.Context, sys sql.Database) sql.Database {
	if set, _ := ctx.GetPrivilegeSet(); set != nil && set.Count() == 0 {
		for _, d := range set.GetDatabases() {
			return aliased{sys.(database), d.Name()}
		}
	}
	return sys
}

func (database) Name() string { return Name }

func (database) GetTableNames(*sql.Context) ([]string, error) {
	return slices.Sorted(maps.Keys(sysListings)), nil
}

func (d database) GetTableInsensitive(_ *sql.Context, name string) (sql.Table, bool, error) {
	l, found := sysListings[catalog.Fold(name)]
	if !found {
		return nil, false, nil
	}
	return l.table(Name, catalog.Fold(name), viewerOf(d.engine)), true, nil
}

func seconds(d time.Duration) any { return describe.NullIfZero(int64(d / time.Second)) }

func families(_ *sql.Context, _ viewer, d *catalog.Database, t *catalog.Table) (rows []sql.Row) {
	for _, f := range t.Families {
		rows = append(rows, sql.Row{d.Name, t.Name, f.Name, f.Dynamic, f.Versions, f.MinVersions, seconds(f.TTL)})
	}
	return rows
}

// indexes calls every index ready, since one that is being built is not in the catalog yet.
func indexes(_ *sql.Context, v viewer, d *catalog.Database, t *catalog.Table) (rows []sql.Row) {
	for i := range t.Indexes {
		index := &t.Indexes[i]
		pending, lag := v.engine.IndexBacklog(index)
		rows = append(rows, sql.Row{d.Name, t.Name, index.Name, string(index.Kind), "ready", pending, lag.Milliseconds()})
	}
	return rows
}

func tableSettings(_ *sql.Context, v viewer, d *catalog.Database, t *catalog.Table) []sql.Row {
	state, column := "enabled", ""
	if t.Disabled {
		state = "disabled"
	}
	if t.Expiry.At != 0 {
		column = t.Columns[t.Position(t.Expiry.At)].Name
	}
	return []sql.Row{{
		d.Name, t.Name, state, describe.NullIfZero(t.Partitioning.Slots), seconds(t.Expiry.After), describe.NullIfZero(column), v.engine.EstimateRows(t),
	}}
}

// The library asks every database for views, and only through an interface that can also change them.

func (database) GetViewDefinition(*sql.Context, string) (sql.ViewDefinition, bool, error) {
	return sql.ViewDefinition{}, false, nil
}

func (database) AllViews(*sql.Context) ([]sql.ViewDefinition, error)   { return nil, nil }
func (database) CreateView(*sql.Context, string, string, string) error { return sql.ErrReadOnly.New() }
func (database) DropView(*sql.Context, string) error                   { return sql.ErrReadOnly.New() }
