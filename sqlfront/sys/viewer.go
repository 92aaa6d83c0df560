package sys

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"

	"cellar/catalog"
	"cellar/engine"
)

// schemaPrivileges are those that, held globally, reach into every database.
var schemaPrivileges = []sql.PrivilegeType{
	sql.PrivilegeType_Select, sql.PrivilegeType_Insert, sql.PrivilegeType_Update, sql.PrivilegeType_Delete, sql.PrivilegeType_Create,
	sql.PrivilegeType_Drop, sql.PrivilegeType_References, sql.PrivilegeType_Index, sql.PrivilegeType_Alter, sql.PrivilegeType_CreateView,
	sql.PrivilegeType_ShowView, sql.PrivilegeType_Trigger,
}

// Holds reports whether a privilege is held on a table, on its database or on everything.
func Holds(set sql.PrivilegeSet, database, table string, privilege sql.PrivilegeType) bool {
	return set.Has(privilege) || set.Database(database).Has(privilege) || set.Database(database).Table(table).Has(privilege)
}

// Visible reports whether any privilege is held on a table, or, without one, in a database.
func Visible(set sql.PrivilegeSet, database, table string) bool {
	if name := catalog.Fold(database); name == Name || name == sql.InformationSchemaDatabaseName || table == "" && set.Database(database).HasPrivileges() {
		return true
	}
	return slices.ContainsFunc(schemaPrivileges, func(p sql.PrivilegeType) bool { return Holds(set, database, table, p) })
}

// ColumnPrivileges lists what may be done with the columns of a table.
func ColumnPrivileges(set sql.PrivilegeSet, database, table string) string {
	var held []string
	for _, p := range []sql.PrivilegeType{sql.PrivilegeType_Select, sql.PrivilegeType_Insert, sql.PrivilegeType_Update, sql.PrivilegeType_References} {
		if Holds(set, database, table, p) {
			held = append(held, strings.ToLower(p.String()))
		}
	}
	return strings.Join(held, ",")
}

// viewer is one catalog as one account sees it.
type viewer struct {
	engine     *engine.Engine
	catalog    *catalog.Catalog
	privileges sql.PrivilegeSet
}

// viewerOf uses the privileges that planning the statement has left in its session.
func viewerOf(e *engine.Engine) func(*sql.Context) viewer {
	return func(ctx *sql.Context) viewer {
		set, _ := ctx.GetPrivilegeSet()
		if set == nil {
			set = mysql_db.NewPrivilegeSet()
		}
		return viewer{e, e.Catalog(), set}
	}
}

func (v viewer) tables(d *catalog.Database) []*catalog.Table {
	return slices.DeleteFunc(v.catalog.Tables(d.ID), func(t *catalog.Table) bool { return !Visible(v.privileges, d.Name, t.Name) })
}

func (v viewer) views(d *catalog.Database) []catalog.Definition {
	return slices.DeleteFunc(slices.Clone(d.Views), func(view catalog.Definition) bool { return !Visible(v.privileges, d.Name, view.Name) })
}

func perDatabase(rowsOf func(*sql.Context, viewer, *catalog.Database) ([]sql.Row, error)) func(*sql.Context, viewer) ([]sql.Row, error) {
	return func(ctx *sql.Context, v viewer) (all []sql.Row, err error) {
		for _, d := range v.catalog.Databases() {
			rows, err := rowsOf(ctx, v, d)
			if err != nil {
				return nil, err
			}
			all = append(all, rows...)
		}
		return all, nil
	}
}

func perTable(rowsOf func(*sql.Context, viewer, *catalog.Database, *catalog.Table) []sql.Row) func(*sql.Context, viewer) ([]sql.Row, error) {
	return perDatabase(func(ctx *sql.Context, v viewer, d *catalog.Database) (rows []sql.Row, err error) {
		for _, t := range v.tables(d) {
			rows = append(rows, rowsOf(ctx, v, d, t)...)
		}
		return rows, nil
	})
}
