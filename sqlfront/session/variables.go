package session

import (
	"math"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"cellar/sqlfront/grammar"
	"cellar/sqlfront/scalar"
)

// Variables are copies of the system variables that statements consult as they run.
type Variables struct {
	Characteristics
	Autocommit       bool
	ForeignKeyChecks bool
	SafeUpdates      bool
	// StatementCache lets common statements skip planning.
	StatementCache bool
	// SelectLimited is set when sql_select_limit cuts results short, at SelectLimit rows.
	SelectLimited bool
	SelectLimit   uint64
	// SelectTimeout is max_execution_time, or zero.
	SelectTimeout                          time.Duration
	IdleTimeout, ReadTimeout, WriteTimeout time.Duration
	MaxPacket                              int
	// AutoIncrementStep and AutoIncrementOffset are one unless the client changed them.
	AutoIncrementStep, AutoIncrementOffset uint64

	// From sql_mode.
	Strict            bool
	NoAutoValueOnZero bool
	Grammar           grammar.Mode
}

// Variables returns the session's current settings, which the caller must not change.
func (s *Session) Variables() *Variables { return &s.variables }

// aliases pairs the variables that have two names.
var aliases = map[string]string{
	"tx_isolation": "transaction_isolation", "transaction_isolation": "tx_isolation",
	"tx_read_only": "transaction_read_only", "transaction_read_only": "tx_read_only",
}

// SetSessionVariable implements sql.Session.
func (s *Session) SetSessionVariable(ctx *sql.Context, name string, value any) error {
	if err := s.BaseSession.SetSessionVariable(ctx, name, value); err != nil {
		return err
	}
	if alias, ok := aliases[strings.ToLower(name)]; ok {
		if err := s.BaseSession.SetSessionVariable(ctx, alias, value); err != nil {
			return err
		}
	}
	autocommitted := s.variables.Autocommit
	s.loadVariables()
	if s.variables.Autocommit && !autocommitted {
		// Switching autocommit on commits, even after BEGIN.
		s.explicit = false
	}
	return nil
}

// GetSessionVariable implements sql.Session. The library would keep a global's value from when the session began.
func (s *Session) GetSessionVariable(ctx *sql.Context, name string) (any, error) {
	if variable, value, known := sql.SystemVariables.GetGlobal(name); known && variable.IsGlobalOnly() {
		return value, nil
	}
	value, err := s.BaseSession.GetSessionVariable(ctx, name)
	if value == "" && strings.EqualFold(name, "character_set_results") {
		return nil, err // The library stores the NULL that drivers give it as an empty string.
	}
	return value, err
}

// GetAllSessionVariables implements sql.Session.
func (s *Session) GetAllSessionVariables() map[string]any {
	all := s.BaseSession.GetAllSessionVariables()
	for name := range all {
		all[name], _ = s.GetSessionVariable(nil, name) // The name is known.
	}
	return all
}

// SetUserVariable implements sql.Session. As in MySQL, a variable holds a number, text or bytes.
func (s *Session) SetUserVariable(ctx *sql.Context, name string, value any, t sql.Type) error {
	t = scalar.Plain(t)
	switch class := scalar.ClassOf(t); {
	case value == nil:
		t = types.Null
	case class == scalar.Signed:
		value, t = scalar.Integer(ctx, value, t), types.Int64
	case class == scalar.Bytes:
		t = types.LongBlob
	case class == scalar.String:
		t = types.CreateLongText(t.(sql.StringType).Collation())
	case !class.IsNumber():
		value, t = scalar.Text(ctx, value, t), types.CreateLongText(s.GetCollation())
	}
	return s.BaseSession.SetUserVariable(ctx, name, value, t)
}

func (s *Session) loadVariables() {
	mode := sql.NewSqlModeFromString(s.text("sql_mode"))
	isolation := s.text("transaction_isolation")
	s.variables = Variables{
		Characteristics: Characteristics{
			ReadCommitted: isolation == "READ-COMMITTED" || isolation == "READ-UNCOMMITTED",
			ReadOnly:      s.number("transaction_read_only") != 0,
		},
		Autocommit:          s.number("autocommit") != 0,
		ForeignKeyChecks:    s.number("foreign_key_checks") != 0,
		StatementCache:      s.number("statement_cache") != 0,
		SafeUpdates:         s.number("sql_safe_updates") != 0,
		SelectLimited:       s.number("sql_select_limit") < math.MaxInt32,
		SelectLimit:         s.number("sql_select_limit"),
		SelectTimeout:       time.Duration(s.number("max_execution_time")) * time.Millisecond,
		IdleTimeout:         time.Duration(s.number("wait_timeout")) * time.Second,
		ReadTimeout:         time.Duration(s.number("net_read_timeout")) * time.Second,
		WriteTimeout:        time.Duration(s.number("net_write_timeout")) * time.Second,
		MaxPacket:           int(s.number("max_allowed_packet")),
		AutoIncrementStep:   s.number("auto_increment_increment"),
		AutoIncrementOffset: s.number("auto_increment_offset"),
		Strict:              mode.ModeEnabled("STRICT_TRANS_TABLES") || mode.ModeEnabled("STRICT_ALL_TABLES") || mode.ModeEnabled("TRADITIONAL"),
		NoAutoValueOnZero:   mode.ModeEnabled(sql.NoAutoValueOnZero),
		Grammar:             grammar.ModeOf(mode),
	}
	s.Txn.Settings.LockWait = time.Duration(s.number("innodb_lock_wait_timeout")) * time.Second
	s.Txn.Settings.TableWait = time.Duration(s.number("lock_wait_timeout")) * time.Second
	s.Txn.Settings.EventualIndexes = s.text("index_reads") == "eventual"
	s.epoch++
}

// text and number read variables that DefineVariables guarantees, so they cannot fail.
func (s *Session) text(name string) string {
	value, _ := s.GetSessionVariable(nil, name)
	text, _ := value.(string)
	return text
}

func (s *Session) number(name string) uint64 {
	value, _ := s.GetSessionVariable(nil, name)
	converted, _, _ := types.Uint64.Convert(s.ctx, value)
	n, _ := converted.(uint64)
	return n
}
