package engine

import (
	"cellar/catalog"
	"cellar/shard/locks"
)

// Scan says which rows of a table to read, and how. The zero value reads all, in key order.
type Scan struct {
	// Index is nil for the row key. An index's order is its parts and then the row key.
	Index *catalog.Index
	// Ranges is nil for all rows. They may overlap and come in any order.
	Ranges []Range
	// Columns holds the positions wanted, or nil for all. Others may be left nil, but not the key's.
	Columns []int
	// Qualifiers cuts dynamic columns, by position, down to some keys. Such a column is then {} if
	// its family has only other cells.
	Qualifiers map[int][]string
	// Generation asks for Cursor.Generation.
	Generation bool

	// Unordered spares an entity table the merging of its slots.
	Unordered, Reverse bool
	// Limit, if not zero, is about how many rows will be taken.
	Limit int

	// Lock, if set, locks each row and reads its latest commit in place of the snapshot.
	Lock LockMode
	Wait WaitPolicy
	// Exact waits for an async index whatever the settings. A locking read always does.
	Exact     bool
	OwnWrites OwnWrites
}

// Range is the keys whose leading parts are Equal and whose next part lies between the bounds.
// A nil cell is NULL, the lowest value. Where a part keeps only a prefix, more rows may be read.
type Range struct {
	Equal     [][]byte
	Low, High Bound
}

// Bound is one end of a Range.
type Bound struct {
	Kind BoundKind
	Cell []byte
}

// BoundKind says whether a Bound's cell is inside its range.
type BoundKind uint8

// The kinds of bound.
const (
	Unbounded BoundKind = iota
	Included
	Excluded
)

// LockMode is the strength of a lock.
type LockMode = locks.Mode

// The lock modes.
const (
	NoLock    = locks.None
	Shared    = locks.Shared
	Exclusive = locks.Exclusive
)

// WaitPolicy says what a locking read does about a row that another transaction has locked.
type WaitPolicy uint8

// The wait policies.
const (
	Wait WaitPolicy = iota
	NoWait
	SkipLocked
)

// OwnWrites says which of the transaction's writes a scan sees.
type OwnWrites uint8

// A statement that reads what it writes would never end, so by default it does not.
const (
	BeforeStatement OwnWrites = iota
	// UpToNow means up to the first call of Next.
	UpToNow
)
