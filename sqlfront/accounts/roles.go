package accounts

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/wire"
)

func (c *change) createRoles(s *ast.CreateRole) error {
	if err := c.requireAny(sql.PrivilegeType_CreateUser, sql.PrivilegeType_CreateRole); err != nil {
		return err
	}
	for _, n := range s.Roles {
		role := &account{name: nameOf(n), Secret: &secret{Plugin: wire.CachingSHA2Password}, Locked: true}
		if err := c.add("CREATE ROLE", role, s.IfNotExists); err != nil {
			return err
		}
	}
	return nil
}

func (c *change) dropRoles(s *ast.DropRole) error {
	needed := []sql.PrivilegeType{sql.PrivilegeType_CreateUser, sql.PrivilegeType_DropRole}
	for _, n := range s.Roles {
		if a := c.find(nameOf(n)); a != nil && !a.Locked {
			needed = needed[:1] // DROP ROLE alone is not enough to drop a user.
		}
	}
	if err := c.requireAny(needed...); err != nil {
		return err
	}
	return c.drop("DROP ROLE", s.Roles, s.IfExists)
}

func (a *account) administers(role name) bool {
	return slices.Contains(a.Roles, roleGrant{name: role, Admin: true})
}

// requireAdmin fails unless the caller may hand out each of the roles.
func (c *change) requireAdmin(roles []ast.AccountName) error {
	for _, role := range roles {
		admin := slices.ContainsFunc(c.authority, func(a *account) bool { return a.administers(nameOf(role)) })
		if !admin && !c.callerHolds(everything, sql.PrivilegeType_Super) {
			return errNeedsPrivilege("WITH ADMIN, SUPER")
		}
	}
	return nil
}

func (c *change) grantRoles(s *ast.GrantRole) error {
	if err := c.requireAdmin(s.Roles); err != nil {
		return err
	}
	for _, userName := range s.To {
		for _, roleName := range s.Roles {
			user, role := c.find(nameOf(userName)), c.find(nameOf(roleName))
			switch {
			case user == nil:
				return errUnknownAccount(nameOf(userName))
			case role == nil:
				return errUnknownAccount(nameOf(roleName))
			case slices.Contains(c.withRoles(role), user):
				return errRoleLoop(user.name, role.name)
			}
			admin := s.WithAdminOption || user.administers(role.name)
			user.dropRole(role.name)
			user.Roles = append(user.Roles, roleGrant{name: role.name, Admin: admin})
		}
	}
	return nil
}

func (c *change) revokeRoles(s *ast.RevokeRole) error {
	err := c.requireAdmin(s.Roles)
	for _, userName := range s.From {
		for _, roleName := range s.Roles {
			switch user, role := c.find(nameOf(userName)), c.find(nameOf(roleName)); {
			case err != nil:
				return err
			case user == nil:
				err = c.tolerate(s.IgnoreUnknownUser, errUnknownAccount(nameOf(userName)))
			case role == nil:
				err = c.tolerate(s.IfExists, errUnknownAccount(nameOf(roleName)))
			default:
				user.dropRole(role.name)
			}
		}
	}
	return err
}
