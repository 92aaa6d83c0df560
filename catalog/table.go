package catalog

import (
	"slices"
	"strings"

	"cellar/shard/keys"
)

// ID identifies a database or a table for life, through renames and rewrites.
type ID uint32

// ColumnID identifies a column within its table. Records hold it in place of a name, and it is never reused.
type ColumnID uint32

// Table describes one version of a table. A published descriptor never changes: edit a Clone.
// The JSON names are file format.
type Table struct {
	ID       ID     `json:"id"`
	Database ID     `json:"database"`
	Name     string `json:"name"`
	// Version rises with every schema change.
	Version uint64 `json:"version"`
	// Space holds the rows. TRUNCATE and rewrites move the table to a new one.
	Space keys.Space `json:"space"`
	// ReadableFrom is the oldest snapshot at which Space holds the table.
	ReadableFrom keys.Timestamp `json:"readable_from"`

	Columns []Column `json:"columns"`
	// Key lists the primary key's columns. A table declared without one has a Hidden last column here.
	Key          []KeyPart    `json:"key"`
	Partitioning Partitioning `json:"partitioning,omitzero"`
	Families     []Family     `json:"families"`
	Indexes      []Index      `json:"indexes,omitempty"`
	Checks       []Check      `json:"checks,omitempty"`
	ForeignKeys  []ForeignKey `json:"foreign_keys,omitempty"`
	Collation    string       `json:"collation"`
	Comment      string       `json:"comment,omitempty"`
	Expiry       RowExpiry    `json:"expiry,omitzero"`
	// Disabled tables refuse reads and writes.
	Disabled bool `json:"disabled,omitempty"`

	LastColumnID ColumnID    `json:"last_column_id"`
	LastFamilyID FamilyID    `json:"last_family_id,omitempty"`
	LastBucket   keys.Family `json:"last_bucket"`
}

// Column describes one column. Expressions are SQL text, which only sqlfront reads.
type Column struct {
	ID            ColumnID `json:"id"`
	Name          string   `json:"name"`
	Type          Type     `json:"type"`
	Family        FamilyID `json:"family,omitempty"`
	Nullable      bool     `json:"nullable,omitempty"`
	AutoIncrement bool     `json:"auto_increment,omitempty"`
	// Hidden marks the key that the engine adds to, and fills in, a table declared without one.
	Hidden    bool   `json:"hidden,omitempty"`
	Default   string `json:"default,omitempty"`
	OnUpdate  string `json:"on_update,omitempty"`
	Generated string `json:"generated,omitempty"`
	// Virtual only records how a generated column was declared: all of them are stored.
	Virtual bool   `json:"virtual,omitempty"`
	Comment string `json:"comment,omitempty"`
}

// KeyPart is one column of a primary key or an index.
type KeyPart struct {
	Column ColumnID `json:"column"`
	// Prefix is how many characters (bytes, of a binary string) count; zero means all.
	Prefix int `json:"prefix,omitempty"`
	// Descending only records how the part was declared: every key can be read both ways.
	Descending bool `json:"descending,omitempty"`
}

// Partitioning hashes the leading Columns of a key into one of Slots. The zero value keeps key order.
type Partitioning struct {
	Columns int `json:"columns"`
	Slots   int `json:"slots"`
}

// IndexKind says when an index's entries are written, and where.
type IndexKind string

// The kinds of index, spelled as in SQL.
const (
	GlobalAsync IndexKind = "GLOBAL ASYNC"
	GlobalSync  IndexKind = "GLOBAL SYNC"
)

// Index describes a secondary index.
type Index struct {
	Name string `json:"name"`
	// Space holds the entries. Zero asks the engine to build the index.
	Space keys.Space `json:"space"`
	// ReadableFrom is the oldest snapshot at which the index is whole.
	ReadableFrom keys.Timestamp `json:"readable_from"`
	Parts        []KeyPart      `json:"parts"`
	Unique       bool           `json:"unique,omitempty"`
	Kind         IndexKind      `json:"kind"`
	// Implicit marks an index that was made for a foreign key.
	Implicit bool   `json:"implicit,omitempty"`
	Comment  string `json:"comment,omitempty"`
}

// Check is a CHECK constraint.
type Check struct {
	Name       string `json:"name"`
	Expression string `json:"expression"`
	Enforced   bool   `json:"enforced"`
}

// ForeignKey is a constraint that its child table declares. The parent goes by name, because
// dumps create children before their parents.
type ForeignKey struct {
	Name           string     `json:"name"`
	Columns        []ColumnID `json:"columns"`
	ParentDatabase string     `json:"parent_database"`
	ParentTable    string     `json:"parent_table"`
	ParentColumns  []string   `json:"parent_columns"`
	OnUpdate       string     `json:"on_update,omitempty"`
	OnDelete       string     `json:"on_delete,omitempty"`
}

// Clone returns a copy that shares nothing editable with t.
func (t *Table) Clone() *Table {
	c := *t
	c.Columns = slices.Clone(t.Columns)
	c.Key = slices.Clone(t.Key)
	c.Families = slices.Clone(t.Families)
	c.Checks = slices.Clone(t.Checks)
	c.Indexes = slices.Clone(t.Indexes)
	for i := range c.Indexes {
		c.Indexes[i].Parts = slices.Clone(c.Indexes[i].Parts)
	}
	c.ForeignKeys = slices.Clone(t.ForeignKeys)
	for i := range c.ForeignKeys {
		fk := &c.ForeignKeys[i]
		fk.Columns, fk.ParentColumns = slices.Clone(fk.Columns), slices.Clone(fk.ParentColumns)
	}
	return &c
}

// NewColumnID returns an id that no column of the table has had.
func (t *Table) NewColumnID() ColumnID {
	t.LastColumnID++
	return t.LastColumnID
}

// NewFamilyID returns an id that no family of the table has had.
func (t *Table) NewFamilyID() FamilyID {
	t.LastFamilyID++
	return t.LastFamilyID
}

// Position returns where a column stands in Columns, or -1.
func (t *Table) Position(id ColumnID) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.ID == id })
}

// PositionOf returns where the column of that name stands in Columns, or -1. Case does not count.
func (t *Table) PositionOf(name string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return !c.Hidden && strings.EqualFold(c.Name, name) })
}

// Keyless reports whether the table was declared without a primary key.
func (t *Table) Keyless() bool { return len(t.Columns) > 0 && t.Columns[len(t.Columns)-1].Hidden }

// Index returns the index of that name, or nil. Case does not count.
func (t *Table) Index(name string) *Index {
	for i := range t.Indexes {
		if strings.EqualFold(t.Indexes[i].Name, name) {
			return &t.Indexes[i]
		}
	}
	return nil
}

// Family returns the family with that id, or nil.
func (t *Table) Family(id FamilyID) *Family {
	for i := range t.Families {
		if t.Families[i].ID == id {
			return &t.Families[i]
		}
	}
	return nil
}

// FamilyNamed returns the family of that name, or nil. Case does not count.
func (t *Table) FamilyNamed(name string) *Family {
	for i := range t.Families {
		if strings.EqualFold(t.Families[i].Name, name) {
			return &t.Families[i]
		}
	}
	return nil
}

// IsDynamic reports whether the column at a position shows a dynamic family.
func (t *Table) IsDynamic(position int) bool {
	f := t.Family(t.Columns[position].Family)
	return f != nil && f.Dynamic
}

// InKey reports whether a column is part of the primary key.
func (t *Table) InKey(id ColumnID) bool { return hasColumn(t.Key, id) }

// Indexed reports whether a column is part of a secondary index.
func (t *Table) Indexed(id ColumnID) bool {
	return slices.ContainsFunc(t.Indexes, func(i Index) bool { return hasColumn(i.Parts, id) })
}

func hasColumn(parts []KeyPart, id ColumnID) bool {
	return slices.ContainsFunc(parts, func(part KeyPart) bool { return part.Column == id })
}
