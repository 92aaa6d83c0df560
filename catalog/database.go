package catalog

import (
	"slices"
	"time"
)

// Database describes a namespace. A published descriptor never changes: edit a Clone.
// The JSON names are file format.
type Database struct {
	ID         ID           `json:"id"`
	Name       string       `json:"name"`
	Collation  string       `json:"collation"`
	Views      []Definition `json:"views,omitempty"`
	Triggers   []Definition `json:"triggers,omitempty"`
	Procedures []Definition `json:"procedures,omitempty"`
	// Retention and ExpireAfter, unless zero, are what new tables start with.
	Retention   Retention     `json:"retention,omitzero"`
	ExpireAfter time.Duration `json:"expire_after,omitempty"`
}

// Definition is a schema object that is kept as SQL text, which only sqlfront reads.
type Definition struct {
	Name string `json:"name"`
	// Statement is the CREATE statement.
	Statement string `json:"statement"`
	// Query is a view's SELECT.
	Query string `json:"query,omitempty"`
	// Table is the table that a trigger belongs to.
	Table   ID     `json:"table,omitempty"`
	SQLMode string `json:"sql_mode,omitempty"`
	// CreatedAt is in seconds since 1970.
	CreatedAt int64 `json:"created_at,omitempty"`
}

// Clone returns a copy that shares nothing editable with d.
func (d *Database) Clone() *Database {
	c := *d
	c.Views = slices.Clone(d.Views)
	c.Triggers = slices.Clone(d.Triggers)
	c.Procedures = slices.Clone(d.Procedures)
	return &c
}
