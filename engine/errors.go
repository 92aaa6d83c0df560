package engine

import (
	"errors"
	"fmt"

	"cellar/shard"
	"cellar/shard/locks"
)

// Errors that callers act on.
var (
	// ErrDeadlock asks the caller to roll the transaction back.
	ErrDeadlock    = locks.ErrDeadlock
	ErrLockTimeout = locks.ErrTimeout
	ErrLockBusy    = locks.ErrBusy
	// ErrSchemaChanged means that a descriptor is no longer the table's. The statement can be planned again.
	ErrSchemaChanged = errors.New("the table's definition has changed")
	// ErrSnapshotTooOld means that a table or index was built after the transaction's snapshot.
	ErrSnapshotTooOld = errors.New("the table is newer than the transaction's snapshot")
	ErrTooLarge       = errors.New("too large")
	// ErrUnknownOutcome means that a commit may or may not have happened.
	ErrUnknownOutcome = shard.ErrUnknownOutcome
	ErrFolderInUse    = shard.ErrFolderInUse
	ErrNewerFormat    = shard.ErrNewerFormat
)

// DuplicateError refuses a second row with the same primary or unique key.
type DuplicateError struct {
	Table, Index, Key string
	// Existing has the key cells of the row that is there.
	Existing Row
}

func (e *DuplicateError) Error() string {
	return fmt.Sprintf("duplicate entry '%s' for key '%s.%s'", e.Key, e.Table, e.Index)
}

// NullError refuses a NULL in a key, or in a column that a schema change makes NOT NULL.
type NullError struct{ Column string }

func (e *NullError) Error() string { return fmt.Sprintf("column '%s' cannot be null", e.Column) }

// SchemaError refuses a table's definition. Reason is a sentence for the user.
type SchemaError struct{ Reason string }

func (e *SchemaError) Error() string { return e.Reason }

func schemaErrorf(format string, args ...any) error {
	return &SchemaError{fmt.Sprintf(format, args...)}
}

// CellError refuses a put, or a value of a dynamic family. Reason is a sentence for the user.
type CellError struct{ Reason string }

func (e *CellError) Error() string { return e.Reason }

func cellErrorf(format string, args ...any) error { return &CellError{fmt.Sprintf(format, args...)} }

// DisabledError refuses a read or a write of a disabled table.
type DisabledError struct{ Table string }

func (e *DisabledError) Error() string { return fmt.Sprintf("table '%s' is disabled", e.Table) }
