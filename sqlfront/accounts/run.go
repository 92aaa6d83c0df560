package accounts

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/grammar"
)

// Handles reports whether the statement changes accounts. Such a statement must go to Run, and
// never to the library's planner.
func Handles(statement ast.Statement) bool {
	switch s := statement.(type) {
	case *ast.CreateUser, *ast.RenameUser, *ast.DropUser, *ast.CreateRole, *ast.DropRole,
		*ast.GrantPrivilege, *ast.RevokePrivilege, *ast.GrantRole, *ast.RevokeRole, *ast.GrantProxy, *ast.RevokeProxy:
		return true
	case ast.InjectedStatement:
		_, altersUsers := s.Statement.(*grammar.AlterUsers)
		return altersUsers
	case *ast.DDL:
		return s.Auth.AuthType == ast.AuthType_ALTER_USER
	}
	return false
}

// Run checks that the session's account may run the statement, then runs it durably. The session's
// client must be the account that it logged in to.
func (a *Accounts) Run(ctx *sql.Context, statement ast.Statement) error {
	a.changes.Lock()
	defer a.changes.Unlock()
	current, client := a.current.Load(), ctx.Client()
	c := &change{ctx: ctx, roster: current.clone(), caller: name{client.User, client.Address}}
	if caller := current.find(c.caller); caller != nil {
		c.authority = current.withRoles(caller)
	}
	if err := c.apply(statement); err != nil {
		return err
	}
	return a.commit(ctx, c.roster)
}

// change is one statement at work on a private copy of the roster.
type change struct {
	*roster
	ctx       *sql.Context
	caller    name
	authority []*account // the caller and its roles, as they were before the statement
}

func (c *change) apply(statement ast.Statement) error {
	switch s := statement.(type) {
	case *ast.CreateUser:
		return c.createUsers(s)
	case ast.InjectedStatement:
		return c.alterUsers(s.Statement.(*grammar.AlterUsers))
	case *ast.DDL:
		return errUnsupported("ALTER USER in a stored program") // Only there does vitess read it.
	case *ast.RenameUser:
		return c.renameUsers(s)
	case *ast.DropUser:
		return c.dropUsers(s)
	case *ast.CreateRole:
		return c.createRoles(s)
	case *ast.DropRole:
		return c.dropRoles(s)
	case *ast.GrantPrivilege:
		return c.grantPrivileges(s)
	case *ast.RevokePrivilege:
		return c.revokePrivileges(s)
	case *ast.GrantRole:
		return c.grantRoles(s)
	case *ast.RevokeRole:
		return c.revokeRoles(s)
	case *ast.GrantProxy, *ast.RevokeProxy:
		return errUnsupported("PROXY")
	}
	return fmt.Errorf("%T is not an account statement", statement)
}

func (c *change) callerHolds(on level, privilege sql.PrivilegeType) bool {
	return slices.ContainsFunc(c.authority, func(a *account) bool {
		return slices.ContainsFunc(a.Grants, func(g grant) bool { return g.Privilege == privilege.String() && g.covers(on) })
	})
}

// requireAny fails unless the caller holds one of the privileges globally.
func (c *change) requireAny(privileges ...sql.PrivilegeType) error {
	var names []string
	for _, privilege := range privileges {
		if c.callerHolds(everything, privilege) {
			return nil
		}
		names = append(names, privilege.String())
	}
	return errNeedsPrivilege(strings.Join(names, ", "))
}

// tolerate turns the error into a warning if a clause such as IF EXISTS excuses it.
func (c *change) tolerate(excused bool, err error) error {
	known, ok := errors.AsType[*mysql.SQLError](err)
	if !excused || !ok {
		return err
	}
	c.ctx.Warn(known.Num, "%s", known.Message)
	return nil
}
