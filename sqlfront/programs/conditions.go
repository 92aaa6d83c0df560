package programs

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/engine"
	"cellar/sqlfront/sqlerr"
)

// warning is a condition that does not end the program if no handler takes it.
type warning struct{ *mysql.SQLError }

func (w warning) Unwrap() error { return w.SQLError }

// unhandled is an error that every handler in reach has been offered.
type unhandled struct {
	error
	in *program
}

func (u unhandled) Unwrap() error { return u.error }

// handle runs the handler for what a statement returned, if it is a condition and there is one.
func (p *program) handle(ctx *sql.Context, err error) error {
	if !p.catchable(ctx, err) {
		return err
	}
	raised := sqlerr.From(err)
	for s := p.scope; s != nil; s = s.outer {
		if h := s.handlerFor(raised); h != nil {
			return p.runHandler(ctx, s, h, raised)
		}
	}
	if _, ok := errors.AsType[warning](err); ok {
		sqlerr.Warn(ctx.Session, raised)
		return nil
	}
	return unhandled{err, p}
}

func (p *program) catchable(ctx *sql.Context, err error) bool {
	if err == nil || ctx.Err() != nil || errors.Is(err, engine.ErrUnknownOutcome) {
		return false
	}
	if _, jumps := errors.AsType[*jump](err); jumps {
		return false
	}
	if u, ok := errors.AsType[unhandled](err); ok && u.in == p {
		return false
	}
	// These end or restart the statement that fired a trigger, which only its own caller can do.
	return !InTrigger(ctx) || !errors.Is(err, engine.ErrDeadlock) && !errors.Is(err, engine.ErrSchemaChanged)
}

func (p *program) runHandler(ctx *sql.Context, declared *scope, h *ast.DeclareHandler, raised error) error {
	inner, caught := p.scope, p.caught
	p.scope, p.caught, declared.handling = declared, raised, true
	err := p.run(ctx, h.Statement)
	p.scope, p.caught, declared.handling = inner, caught, false
	if err == nil && h.Action != ast.DeclareHandlerAction_Continue {
		return &jump{block: declared}
	}
	return err
}

// How closely a handler's condition names an error. The closest wins.
const (
	noMatch = iota
	byClass
	byState
	byNumber
)

func (s *scope) handlerFor(raised *mysql.SQLError) (best *ast.DeclareHandler) {
	closest := noMatch
	for _, h := range s.handlers {
		for _, condition := range h.ConditionValues {
			if match := s.match(condition, raised); match > closest && !s.handling {
				best, closest = h, match
			}
		}
	}
	return best
}

func (s *scope) condition(name string) (*ast.DeclareCondition, bool) {
	return find(s, name, func(s *scope) map[string]*ast.DeclareCondition { return s.conditions })
}

func (s *scope) match(c ast.DeclareHandlerCondition, raised *mysql.SQLError) int {
	number, state := c.MysqlErrorCode, c.String
	switch c.ValueType {
	case ast.DeclareHandlerCondition_ConditionName:
		if named, ok := s.condition(c.String); ok {
			number, state = named.MysqlErrorCode, named.SqlStateValue
		}
	case classOf(raised.State):
		return byClass
	default:
	}
	switch {
	case number != nil && string(number.Val) == strconv.Itoa(raised.Num):
		return byNumber
	case state == raised.State:
		return byState
	}
	return noMatch
}

func classOf(state string) ast.DeclareHandlerConditionValue {
	switch {
	case strings.HasPrefix(state, "01"):
		return ast.DeclareHandlerCondition_SqlWarning
	case strings.HasPrefix(state, "02"):
		return ast.DeclareHandlerCondition_NotFound
	}
	return ast.DeclareHandlerCondition_SqlException
}

// signal raises a condition. For RESIGNAL, caught supplies whatever the statement leaves out.
func (p *program) signal(ctx *sql.Context, s *ast.Signal, caught error) error {
	state := s.SqlStateValue
	if s.ConditionName != "" {
		named, ok := p.scope.condition(s.ConditionName)
		if !ok || named.SqlStateValue == "" {
			return sqlerr.New(sqlerr.UndefinedCondition, "Undefined CONDITION: %s", s.ConditionName)
		}
		state = named.SqlStateValue
	}
	raised := userDefined(state)
	if caught != nil {
		if raised.Message = sqlerr.From(caught).Message; state == "" {
			*raised = *sqlerr.From(caught)
		}
	}
	if len(raised.State) != len(mysql.SSUnknownSQLState) || strings.HasPrefix(raised.State, "00") {
		return sqlerr.New(sqlerr.BadSQLState, "Bad SQLSTATE: '%s'", raised.State)
	}
	for i := range s.Info {
		item, err := p.evaluate(ctx, &s.Info[i].Value)
		if err != nil {
			return err
		}
		switch s.Info[i].ConditionItemName {
		case ast.SignalConditionItemName_MessageText:
			raised.Message = fmt.Sprint(item.of)
		case ast.SignalConditionItemName_MysqlErrno:
			raised.Num = integerOf(ctx, item)
		default:
		}
	}
	if classOf(raised.State) == ast.DeclareHandlerCondition_SqlWarning {
		return warning{raised}
	}
	return raised
}

func userDefined(state string) *mysql.SQLError {
	code, class := sqlerr.SignalException, "exception"
	switch classOf(state) {
	case ast.DeclareHandlerCondition_SqlWarning:
		code, class = sqlerr.SignalWarning, "warning"
	case ast.DeclareHandlerCondition_NotFound:
		code, class = sqlerr.SignalNotFound, "not found"
	default:
	}
	return &mysql.SQLError{Num: int(code), State: state, Message: "Unhandled user-defined " + class + " condition"}
}
