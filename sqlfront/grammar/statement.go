package grammar

import (
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// Statement is one parsed statement.
type Statement struct {
	AST ast.Statement
	// Text is the statement that positions in AST refer to. Its version comments are resolved, and
	// its strings read the same whether or not it came under NO_BACKSLASH_ESCAPES.
	Text string
	// Params counts the ? parameters, which AST calls :v1, :v2 and so on.
	Params int
	// Locks lists the locking clauses in order. LockOf finds the one of a given SELECT.
	Locks []Lock
	// Hints lists the index hints, which are not in AST.
	Hints []IndexHint
	// Schema is set for a statement that changes or describes the schema. Planning its AST gives error
	// 1235, unless it creates a view, a trigger or a procedure.
	Schema Schema
	// NoResult marks DO, whose AST is a SELECT to be run and discarded.
	NoResult bool
	// Snapshot marks START TRANSACTION WITH CONSISTENT SNAPSHOT. Chain and Release follow COMMIT or ROLLBACK.
	Snapshot, Chain, Release bool
	Warnings                 []Warning
}

// Warning is for the client's SHOW WARNINGS.
type Warning struct {
	Code    int
	Message string
}

// Lock is FOR UPDATE, FOR SHARE or LOCK IN SHARE MODE.
type Lock struct {
	Exclusive, NoWait, SkipLocked bool
	// Tables holds the names after OF. None means every table of the SELECT.
	Tables ast.TableNames
}

// IndexHint is USE, IGNORE or FORCE INDEX.
type IndexHint struct {
	// Table is the alias, or else the name, of the table.
	Table string
	// Action is USE, IGNORE or FORCE, and Purpose is JOIN, ORDER BY, GROUP BY or empty.
	Action, Purpose string
	Indexes         []string
}

// LockOf reads the Lock of a SELECT or a set operation in a tree that this package made.
func LockOf(clause *ast.Lock) (lock Lock, ok bool) {
	if clause == nil || clause.Type == "" {
		return Lock{}, false
	}
	return Lock{
		Exclusive:  strings.HasPrefix(clause.Type, ast.ForUpdateStr),
		NoWait:     strings.HasSuffix(clause.Type, " nowait"),
		SkipLocked: strings.HasSuffix(clause.Type, " skip locked"),
		Tables:     clause.Tables,
	}, true
}

func (l Lock) clause() *ast.Lock {
	text := " for share"
	if l.Exclusive {
		text = ast.ForUpdateStr
	}
	if len(l.Tables) > 0 {
		text += " of " + ast.String(l.Tables)
	}
	if l.NoWait {
		text += " nowait"
	} else if l.SkipLocked {
		text += " skip locked"
	}
	return &ast.Lock{Type: text, Tables: l.Tables}
}
