package catalog

import (
	"time"

	"cellar/shard/keys"
)

// FamilyID identifies a family within its table. The default family is zero.
type FamilyID uint16

// DefaultFamily is the name of the family that holds every column not placed elsewhere.
const DefaultFamily = "default"

// Family is a group of cells that are stored together and share a retention.
type Family struct {
	ID   FamilyID `json:"id"`
	Name string   `json:"name"`
	Retention
	// Dynamic gives the family a cell for each key of its one column, a JSON object.
	Dynamic bool `json:"dynamic,omitempty"`

	// The engine assigns the rest.

	// Bucket holds the newest cells, and the next number their older versions.
	Bucket keys.Family `json:"bucket"`
	// HasHistory is set once the family has kept older versions, some of which may still be stored.
	HasHistory bool `json:"has_history,omitempty"`
	// Sparse marks a family that was added to existing rows, and so lacks a record for some.
	Sparse bool `json:"sparse,omitempty"`
}

// Retention says which versions of a cell are kept.
type Retention struct {
	// Versions is the most that are kept, at least one.
	Versions int `json:"versions"`
	// MinVersions are kept past the TTL.
	MinVersions int `json:"min_versions,omitempty"`
	// TTL counts from the version. Zero means for ever.
	TTL time.Duration `json:"ttl,omitempty"`
}

// DefaultRetention is that of a plain MySQL table.
var DefaultRetention = Retention{Versions: 1}

// Empties reports whether the passing of time can leave a cell with no version.
func (r Retention) Empties() bool { return r.TTL != 0 && r.MinVersions == 0 }

// RowExpiry says when a whole row goes. At most one field is set, and the zero value means never.
type RowExpiry struct {
	// After counts from the row's last change.
	After time.Duration `json:"after,omitempty"`
	// At is the column that holds the time.
	At ColumnID `json:"at,omitempty"`
}
