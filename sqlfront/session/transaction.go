package session

import (
	"context"
	"errors"
	"slices"
	"strings"

	"cellar/engine"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/wire"
)

// Characteristics are what a transaction is started with.
type Characteristics struct {
	ReadCommitted bool
	ReadOnly      bool
}

type transaction struct {
	// open is set from BEGIN, or from the first use of a table, to the commit or rollback.
	open bool
	// explicit is set by BEGIN, and suspends autocommit.
	explicit bool
	// inStatement is set once the running statement has marked its start in Txn.
	inStatement bool
	current     Characteristics
	// next overrides the variables for one transaction, if hasNext.
	next       Characteristics
	hasNext    bool
	savepoints []savepoint
}

type savepoint struct {
	name string
	at   engine.Savepoint
}

// InTransaction reports whether a transaction is open.
func (s *Session) InTransaction() bool { return s.open }

// Autocommits reports whether FinishStatement will commit.
func (s *Session) Autocommits() bool { return s.variables.Autocommit && !s.explicit }

// Characteristics returns those of the open transaction, or else of the next one.
func (s *Session) Characteristics() Characteristics {
	switch {
	case s.open:
		return s.current
	case s.hasNext:
		return s.next
	}
	return s.variables.Characteristics
}

// SetNextTransaction is SET TRANSACTION without a scope.
func (s *Session) SetNextTransaction(c Characteristics) error {
	if s.open {
		return sqlerr.New(sqlerr.TransactionInProgress, "Transaction characteristics can't be changed while a transaction is in progress")
	}
	s.next, s.hasNext = c, true
	return nil
}

// Status returns the protocol's status flags.
func (s *Session) Status() wire.Status {
	var flags wire.Status
	if s.variables.Autocommit {
		flags |= wire.StatusAutocommit
	}
	if s.open && !s.Autocommits() {
		flags |= wire.StatusInTransaction
		if s.current.ReadOnly {
			flags |= wire.StatusInReadOnlyTransaction
		}
	}
	if s.variables.Grammar.NoBackslashEscapes {
		flags |= wire.StatusNoBackslashEscapes
	}
	return flags
}

// StartStatement forgets the warnings of the statement before.
func (s *Session) StartStatement() { s.ClearWarnings() }

// Open readies Txn for the running statement, starting a transaction if none is open.
// It may be called any number of times.
func (s *Session) Open(writes bool) error {
	if writes && s.Characteristics().ReadOnly {
		return sqlerr.New(sqlerr.ReadOnlyTransaction, "Cannot execute statement in a READ ONLY transaction.")
	}
	if !s.open {
		s.start(s.Characteristics())
	}
	if !s.inStatement {
		s.inStatement = true
		s.Txn.StartStatement()
	}
	return nil
}

func (s *Session) start(c Characteristics) {
	s.open, s.current, s.hasNext = true, c, false
	s.Txn.Settings.ReadCommitted = c.ReadCommitted
}

// FinishStatement ends the running statement, whose outcome is err. It keeps or undoes the statement's
// writes, commits under autocommit, and returns the error that the client is to hear of.
// After engine.ErrSchemaChanged the statement may be run again.
func (s *Session) FinishStatement(err error) error {
	used := s.inStatement
	s.inStatement = false
	if err == nil && used {
		// A killed statement may have seen its input end early.
		err = s.ctx.Err()
	}
	switch {
	case !s.open:
	case err == nil:
		if s.Autocommits() {
			return s.Commit()
		}
	case s.Autocommits() || errors.Is(err, engine.ErrDeadlock):
		again := s.current
		s.Rollback()
		if errors.Is(err, engine.ErrSchemaChanged) {
			s.next, s.hasNext = again, true
		}
	case used:
		s.Txn.AbortStatement()
	}
	return err
}

// Begin commits what is open and starts a transaction that lasts until Commit or Rollback.
func (s *Session) Begin(c Characteristics) error {
	if err := errors.Join(s.Commit(), s.UnlockTables()); err != nil {
		return err
	}
	s.start(c)
	s.explicit = true
	return nil
}

// Commit commits the open transaction, if any. Whatever the outcome, none is open afterwards.
func (s *Session) Commit() error {
	if !s.open {
		return nil
	}
	// KILL must not turn a commit that is under way into one of unknown outcome.
	err := s.Txn.Commit(context.Background())
	if err != nil {
		s.Txn.Rollback()
	}
	s.end()
	return err
}

// Rollback undoes the open transaction, if any.
func (s *Session) Rollback() {
	if s.open {
		s.Txn.Rollback()
		s.end()
	}
}

func (s *Session) end() {
	s.open, s.explicit, s.inStatement = false, false, false
	s.savepoints = s.savepoints[:0]
}

// Savepoint names the present point of the transaction, replacing an earlier one of that name.
func (s *Session) Savepoint(name string) {
	if !s.open {
		s.start(s.Characteristics())
	}
	if i, err := s.findSavepoint(name); err == nil {
		s.savepoints = slices.Delete(s.savepoints, i, i+1)
	}
	s.savepoints = append(s.savepoints, savepoint{name, s.Txn.Savepoint()})
}

// RollbackTo undoes the writes, and forgets the savepoints, that came after the named one.
func (s *Session) RollbackTo(name string) error {
	i, err := s.findSavepoint(name)
	if err != nil {
		return err
	}
	s.Txn.RollbackTo(s.savepoints[i].at)
	s.savepoints = s.savepoints[:i+1]
	return nil
}

// Release forgets the named savepoint and all later ones.
func (s *Session) Release(name string) error {
	i, err := s.findSavepoint(name)
	if err != nil {
		return err
	}
	s.savepoints = s.savepoints[:i]
	return nil
}

func (s *Session) findSavepoint(name string) (int, error) {
	i := slices.IndexFunc(s.savepoints, func(p savepoint) bool { return strings.EqualFold(p.name, name) })
	if i < 0 {
		return 0, sqlerr.New(sqlerr.DoesNotExist, "SAVEPOINT %s does not exist", name)
	}
	return i, nil
}
