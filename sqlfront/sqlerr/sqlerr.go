// Package sqlerr turns the errors of the engine and of go-mysql-server into MySQL's numbers, SQLSTATEs
// and messages. Programs match on all three, so every route reports through it.
package sqlerr

import (
	"context"
	"errors"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"cellar/engine"
)

// New returns an error as the client will see it.
func New(code Code, format string, args ...any) *mysql.SQLError {
	return mysql.NewSQLError(int(code), code.state(), format, args...)
}

// Unsupported refuses a feature that Cellar lacks.
func Unsupported(feature string) *mysql.SQLError {
	return New(NotSupported, "This version of Cellar doesn't yet support '%s'", feature)
}

// NoTable reports a table that does not exist.
func NoTable(database, table string) *mysql.SQLError {
	return New(NoSuchTable, "Table '%s.%s' doesn't exist", database, table)
}

// Null reports a NULL given for a NOT NULL column.
func Null(column string) *mysql.SQLError {
	return New(BadNull, "Column '%s' cannot be null", column)
}

// Warn records err as a warning of the running statement.
func Warn(s sql.Session, err error) { record(s, "Warning", err) }

// Note records err as a note of the running statement.
func Note(s sql.Session, err error) { record(s, "Note", err) }

// Record keeps the error that ended a statement for SHOW WARNINGS.
func Record(s sql.Session, err error) { record(s, "Error", err) }

func record(s sql.Session, level string, err error) {
	e := From(err)
	s.Warn(&sql.Warning{Level: level, Code: e.Num, Message: e.Message})
}

// Is reports whether the client would see err as one of codes.
func Is(err error, codes ...Code) bool {
	if err == nil {
		return false
	}
	number := Code(From(err).Num)
	for _, code := range codes {
		if code == number {
			return true
		}
	}
	return false
}

// From translates a non-nil error. The caller must first rule out engine.ErrUnknownOutcome,
// which no answer describes truthfully.
func From(err error) *mysql.SQLError {
	err = sql.UnwrapError(err)
	if e, ok := errors.AsType[*mysql.SQLError](err); ok {
		return e
	}
	if e := fromEngine(err); e != nil {
		return e
	}
	return fromLibrary(err)
}

func fromEngine(err error) *mysql.SQLError {
	if e, ok := errors.AsType[*engine.DuplicateError](err); ok {
		return New(DuplicateEntry, "Duplicate entry '%.192s' for key '%s.%s'", e.Key, e.Table, e.Index)
	}
	if _, ok := errors.AsType[*engine.NullError](err); ok {
		return New(InvalidNull, "Invalid use of NULL value")
	}
	if e, ok := errors.AsType[*engine.SchemaError](err); ok {
		return New(Unknown, "%s", e.Reason)
	}
	if e, ok := errors.AsType[*engine.CellError](err); ok {
		return New(BadValue, "%s", e.Reason)
	}
	if e, ok := errors.AsType[*engine.DisabledError](err); ok {
		return New(TableDisabled, "Table '%s' is disabled; ALTER TABLE ... ENABLE opens it again", e.Table)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return New(QueryTimeout, "Query execution was interrupted, maximum statement execution time exceeded")
	case errors.Is(err, engine.ErrDeadlock):
		return New(Deadlock, "Deadlock found when trying to get lock; try restarting transaction")
	case errors.Is(err, engine.ErrLockTimeout):
		return New(LockWaitTimeout, "Lock wait timeout exceeded; try restarting transaction")
	case errors.Is(err, engine.ErrLockBusy):
		return New(LockNotAvailable, "Statement aborted because lock(s) could not be acquired immediately and NOWAIT is set.")
	case errors.Is(err, engine.ErrSnapshotTooOld), errors.Is(err, engine.ErrSchemaChanged):
		return New(DefinitionChanged, "Table definition has changed, please retry transaction")
	case errors.Is(err, engine.ErrTooLarge):
		return New(TooLarge, "%v", err)
	case errors.Is(err, context.Canceled):
		return New(Interrupted, "Query execution was interrupted")
	}
	return nil
}
