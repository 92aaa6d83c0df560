package accounts

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
)

// mirror replaces db's users with the roster's. The library takes the first account that fits a
// host, so they go in most specific first.
func mirror(r *roster, db *mysql_db.MySQLDb) {
	editor := db.Editor()
	defer editor.Close()
	var old []mysql_db.UserPrimaryKey
	editor.VisitUsers(func(u *mysql_db.User) { old = append(old, mysql_db.UserPrimaryKey{Host: u.Host, User: u.User}) })
	for _, key := range old {
		editor.RemoveUser(key)
		editor.RemoveRoleEdgesToKey(mysql_db.RoleEdgesToKey{ToHost: key.Host, ToUser: key.User})
	}
	for _, a := range r.Accounts {
		editor.PutUser(a.libraryUser())
		// The library follows one edge only, so a role's own roles get edges too.
		for _, role := range r.withRoles(a)[1:] {
			editor.PutRoleEdge(&mysql_db.RoleEdge{
				FromHost: role.Host, FromUser: role.User, ToHost: a.Host, ToUser: a.User,
				WithAdminOption: a.administers(role.name),
			})
		}
	}
}

func (a *account) libraryUser() *mysql_db.User {
	user := &mysql_db.User{
		User: a.User, Host: a.Host, Locked: a.Locked,
		Plugin: a.Secret.Plugin, AuthString: string(a.Secret.Hash),
		PasswordLastChanged: time.Unix(1, 0).UTC(),
		PrivilegeSet:        mysql_db.NewPrivilegeSet(),
	}
	if a.RequireTLS {
		user.SslType = "ANY"
	}
	for _, g := range a.Grants {
		switch privilege, known := sql.PrivilegeTypeFromString(g.Privilege); {
		case !known:
		case g.Procedure != "":
			user.PrivilegeSet.AddRoutine(g.Database, g.Procedure, true, privilege)
		case g.Table != "":
			user.PrivilegeSet.AddTable(g.Database, g.Table, privilege)
		case g.Database != "":
			user.PrivilegeSet.AddDatabase(g.Database, privilege)
		default:
			user.PrivilegeSet.AddGlobalStatic(privilege)
		}
	}
	return user
}
