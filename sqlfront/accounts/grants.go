package accounts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

func (c *change) grantPrivileges(s *ast.GrantPrivilege) error {
	if s.As != nil {
		return errUnsupported("GRANT ... AS")
	}
	on, privileges, err := c.authorize(s.ObjectType, s.PrivilegeLevel, s.Privileges)
	if err != nil {
		return err
	}
	if s.WithGrantOption {
		privileges = append(privileges, sql.PrivilegeType_GrantOption)
	}
	for _, n := range s.To {
		a := c.find(nameOf(n))
		if a == nil {
			return errGrantToNobody
		}
		for _, privilege := range privileges {
			a.grant(on, privilege)
		}
	}
	return nil
}

func (c *change) revokePrivileges(s *ast.RevokePrivilege) error {
	// REVOKE ALL ON *.* reaches every level, like REVOKE ALL, GRANT OPTION.
	if s.PrivilegeLevel == (ast.PrivilegeLevel{Database: "*", TableRoutine: "*"}) && s.Privileges[0].Type == ast.PrivilegeType_All {
		return c.revokeEverything(s)
	}
	on, privileges, err := c.authorize(s.ObjectType, s.PrivilegeLevel, s.Privileges)
	if err != nil {
		return err
	}
	for _, n := range s.From {
		a, revoked := c.find(nameOf(n)), false
		for _, privilege := range privileges {
			revoked = a != nil && a.revoke(on, privilege) || revoked
		}
		if revoked || a != nil && on == everything {
			continue
		}
		if err := c.tolerate(a == nil && s.IgnoreUnknownUser || a != nil && s.IfExists, errNoSuchGrant(nameOf(n), on)); err != nil {
			return err
		}
	}
	return nil
}

func (c *change) revokeEverything(s *ast.RevokePrivilege) error {
	if err := c.requireAny(sql.PrivilegeType_CreateUser); err != nil {
		return err
	}
	for _, n := range s.From {
		if a := c.find(nameOf(n)); a != nil {
			a.Grants = nil
		} else if err := c.tolerate(s.IgnoreUnknownUser, errRevokeAllFailed); err != nil {
			return err
		}
	}
	return nil
}

// authorize resolves what a GRANT or REVOKE names, and checks that the caller may pass it on.
func (c *change) authorize(kind ast.GrantObjectType, target ast.PrivilegeLevel, named []ast.Privilege) (level, []sql.PrivilegeType, error) {
	on, err := c.resolveLevel(kind, target)
	if err != nil {
		return on, nil, err
	}
	privileges, err := resolvePrivileges(on, named)
	if err != nil {
		return on, nil, err
	}
	lacks := func(privilege sql.PrivilegeType) bool { return !c.callerHolds(on, privilege) }
	if lacks(sql.PrivilegeType_GrantOption) || slices.ContainsFunc(privileges, lacks) {
		return on, nil, errMayNotGrant(c.caller, on)
	}
	return on, privileges, nil
}

var unescapeWildcards = strings.NewReplacer(`\_`, "_", `\%`, "%")

func (c *change) resolveLevel(kind ast.GrantObjectType, target ast.PrivilegeLevel) (level, error) {
	database, whole := cmp.Or(target.Database, c.ctx.GetCurrentDatabase()), target.TableRoutine == "*"
	switch {
	case kind == ast.GrantObjectType_Function:
		return level{}, errUnsupported("privileges on functions")
	case target.TableRoutine == "", whole && kind == ast.GrantObjectType_Procedure, !whole && target.Database == "*":
		return level{}, errIllegalGrant
	case target.Database == "*":
		return everything, nil
	case database == "":
		return level{}, errNoDatabase
	case kind == ast.GrantObjectType_Procedure:
		return level{Database: database, Procedure: target.TableRoutine}, nil
	case !whole:
		return level{Database: database, Table: target.TableRoutine}, nil
	case strings.Count(database, "%") > strings.Count(database, `\%`):
		return level{}, errUnsupported("wildcards in the database name of a grant")
	}
	return level{Database: unescapeWildcards.Replace(database)}, nil
}

func resolvePrivileges(on level, named []ast.Privilege) ([]sql.PrivilegeType, error) {
	var privileges []sql.PrivilegeType
	for _, p := range named {
		privilege, known := sql.PrivilegeTypeFromString(strings.ToUpper(p.String()))
		switch {
		case len(p.Columns) > 0:
			return nil, errUnsupported("privileges on columns")
		case p.Type == ast.PrivilegeType_Usage:
		case p.Type == ast.PrivilegeType_All:
			privileges = append(privileges, on.privileges()...)
		case !known:
			return nil, errUnsupported("the privilege " + strings.ToUpper(p.String()))
		case privilege == sql.PrivilegeType_GrantOption || slices.Contains(on.privileges(), privilege):
			privileges = append(privileges, privilege)
		case on.is(level{Database: on.Database}):
			return nil, errGlobalOnDatabase
		default:
			return nil, errIllegalGrant
		}
	}
	return privileges, nil
}
