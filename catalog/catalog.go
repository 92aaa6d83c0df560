package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Catalog is one version of all databases and tables. Case does not count in names.
// A published catalog never changes: edit a Clone. The zero value is empty.
type Catalog struct {
	databases     map[ID]*Database
	databaseNames map[string]*Database
	tables        map[ID]*Table
	tableNames    map[tableName]*Table
	children      map[parentName][]ID
}

type tableName struct {
	database ID
	name     string
}

type parentName struct{ database, table string }

// Fold returns the form of a name under which it is looked up.
func Fold(name string) string { return strings.ToLower(name) }

// Database returns the database of that name, or nil.
func (c *Catalog) Database(name string) *Database { return c.databaseNames[Fold(name)] }

// DatabaseByID returns the database with that id, or nil.
func (c *Catalog) DatabaseByID(id ID) *Database { return c.databases[id] }

// Databases returns all databases, by name.
func (c *Catalog) Databases() []*Database {
	return slices.SortedFunc(maps.Values(c.databases), func(a, b *Database) int { return cmp.Compare(a.Name, b.Name) })
}

// Table returns the table of that name in a database, or nil.
func (c *Catalog) Table(database ID, name string) *Table {
	return c.tableNames[tableName{database, Fold(name)}]
}

// TableByID returns the table with that id, or nil.
func (c *Catalog) TableByID(id ID) *Table { return c.tables[id] }

// Tables returns the tables of a database, by name.
func (c *Catalog) Tables(database ID) (tables []*Table) {
	for _, t := range c.tables {
		if t.Database == database {
			tables = append(tables, t)
		}
	}
	slices.SortFunc(tables, func(a, b *Table) int { return cmp.Compare(a.Name, b.Name) })
	return tables
}

// Children returns the tables with a foreign key that names a parent, oldest first.
func (c *Catalog) Children(database, table string) (children []*Table) {
	for _, id := range c.children[parentName{Fold(database), Fold(table)}] {
		children = append(children, c.tables[id])
	}
	return children
}

// Clone returns a copy that may be edited. It shares the descriptors.
func (c *Catalog) Clone() *Catalog {
	return &Catalog{copyOf(c.databases), copyOf(c.databaseNames), copyOf(c.tables), copyOf(c.tableNames), copyOf(c.children)}
}

func copyOf[K comparable, V any](m map[K]V) map[K]V {
	if m == nil {
		return map[K]V{}
	}
	return maps.Clone(m)
}

// SetDatabase adds or replaces the database with an id, or with nil removes it.
func (c *Catalog) SetDatabase(id ID, d *Database) {
	if old := c.databases[id]; old != nil && c.Database(old.Name) == old {
		delete(c.databaseNames, Fold(old.Name))
	}
	delete(c.databases, id)
	if d != nil {
		c.databases[id], c.databaseNames[Fold(d.Name)] = d, d
	}
}

// SetTable adds or replaces the table with an id, or with nil removes it. Tables that swap names
// may be set in any order.
func (c *Catalog) SetTable(id ID, t *Table) {
	if old := c.tables[id]; old != nil {
		c.removeTable(old)
	}
	if t == nil {
		return
	}
	c.tables[id], c.tableNames[tableName{t.Database, Fold(t.Name)}] = t, t
	for _, key := range t.ForeignKeys {
		parent := parentName{Fold(key.ParentDatabase), Fold(key.ParentTable)}
		if place, known := slices.BinarySearch(c.children[parent], id); !known {
			c.children[parent] = slices.Insert(slices.Clone(c.children[parent]), place, id)
		}
	}
}

func (c *Catalog) removeTable(t *Table) {
	delete(c.tables, t.ID)
	if c.Table(t.Database, t.Name) == t {
		delete(c.tableNames, tableName{t.Database, Fold(t.Name)})
	}
	for _, key := range t.ForeignKeys {
		parent := parentName{Fold(key.ParentDatabase), Fold(key.ParentTable)}
		c.children[parent] = slices.DeleteFunc(slices.Clone(c.children[parent]), func(id ID) bool { return id == t.ID })
		if len(c.children[parent]) == 0 {
			delete(c.children, parent)
		}
	}
}
