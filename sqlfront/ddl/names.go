package ddl

import (
	"slices"
	"strings"
	"unicode/utf8"

	"cellar/catalog"
	"cellar/engine"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/sys"
)

// maxNameLength is in characters.
const maxNameLength = 64

// checkName refuses, with the given number, a name that MySQL would.
func checkName(name, kind string, code sqlerr.Code) error {
	if name == "" || strings.HasSuffix(name, " ") || !utf8.ValidString(name) {
		return sqlerr.New(code, "Incorrect %s name '%.100s'", kind, strings.ToValidUTF8(name, "?"))
	}
	if utf8.RuneCountInString(name) > maxNameLength {
		return sqlerr.New(sqlerr.NameTooLong, "Identifier name '%.100s' is too long", name)
	}
	return nil
}

func isSystemDatabase(name string) bool {
	return slices.Contains([]string{"information_schema", "mysql", "performance_schema", sys.Name}, catalog.Fold(name))
}

// qualify gives a name the current database if it has none.
func (s *statement) qualify(name grammar.Name) (grammar.Name, error) {
	if name.Database == "" {
		name.Database = s.ctx.GetCurrentDatabase()
	}
	if name.Database == "" {
		return name, sqlerr.New(sqlerr.NoDatabaseSelected, "No database selected")
	}
	return name, nil
}

func sameName(a, b grammar.Name) bool {
	return catalog.Fold(a.Database) == catalog.Fold(b.Database) && catalog.Fold(a.Name) == catalog.Fold(b.Name)
}

// place is a name, and what has it. At most one of table and view is set, and neither without database.
type place struct {
	grammar.Name
	database *catalog.Database
	table    *catalog.Table
	view     *catalog.Definition
}

func find(c *catalog.Catalog, name grammar.Name) place {
	p := place{Name: name, database: c.Database(name.Database)}
	if p.database == nil {
		return p
	}
	p.table = c.Table(p.database.ID, name.Name)
	if i := indexOf(p.database.Views, name.Name); i >= 0 {
		p.view = &p.database.Views[i]
	}
	return p
}

func indexOf(definitions []catalog.Definition, name string) int {
	return slices.IndexFunc(definitions, func(d catalog.Definition) bool { return strings.EqualFold(d.Name, name) })
}

// lock holds a name until the change ends. The database's mode is Exclusive to change its definitions.
func (s *statement) lock(name grammar.Name, mode engine.LockMode) (place, error) {
	database, err := s.change.Database(s.ctx, name.Database, mode)
	if database != nil && err == nil {
		_, err = s.change.Table(s.ctx, database.ID, name.Name)
	}
	return find(s.change.Catalog(), name), err
}

func (s *statement) nameOf(t *catalog.Table) grammar.Name {
	return grammar.Name{Database: s.change.Catalog().DatabaseByID(t.Database).Name, Name: t.Name}
}

func (p place) taken() bool { return p.table != nil || p.view != nil }

func (p place) String() string { return p.Database + "." + p.Name.Name }

func unknownDatabase(name string) error {
	return sqlerr.New(sqlerr.UnknownDatabase, "Unknown database '%s'", name)
}

func (p place) missing() error {
	if p.database == nil {
		return unknownDatabase(p.Database)
	}
	return sqlerr.NoTable(p.Database, p.Name.Name)
}

func (p place) isNot(kind string) error {
	return sqlerr.New(sqlerr.WrongObject, "'%s' is not %s", p, kind)
}

func (p place) needTable() error {
	switch {
	case p.view != nil:
		return p.isNot("BASE TABLE")
	case p.table == nil:
		return p.missing()
	}
	return nil
}

// needFree fails unless a table or a view can be given the name.
func (p place) needFree() error {
	switch {
	case p.database == nil:
		return p.missing()
	case p.taken():
		return sqlerr.New(sqlerr.TableExists, "Table '%s' already exists", p.Name.Name)
	}
	return checkName(p.Name.Name, "table", sqlerr.BadTableName)
}
