package adapter

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/engine"
	"cellar/sqlfront/session"
	"cellar/sqlfront/sqlerr"
	"cellar/sqlfront/sys"
)

// authorizer picks up references and checks the privileges that they name. The library would ask for
// the same privilege on every table of a write, and for the caller's inside a view.
type authorizer struct {
	sql.AuthorizationHandler
	grants *mysql_db.MySQLDb
}

func (a authorizer) HandleAuth(ctx *sql.Context, state sql.AuthorizationQueryState, auth ast.AuthInformation) error {
	r, referenced := auth.Extra.(*reference)
	if !referenced || len(auth.TargetNames) != 2 {
		return a.AuthorizationHandler.HandleAuth(ctx, state, auth)
	}
	database := auth.TargetNames[0]
	if r.view != nil {
		database = cmp.Or(database, r.view.View.Database)
		if r.view.Security != "INVOKER" {
			defer session.Of(ctx).Impersonate(ctx.GetCurrentDatabase(), r.view.Definer)()
		}
	}
	database = cmp.Or(database, ctx.GetCurrentDatabase())
	name, owner := r.name, cellsOwner(ctx, database, r.name)
	if owner != nil {
		name = owner.Name
	}
	b, denied := bindingOf(ctx), a.require(ctx, database, name, r.privileges...)
	if b == nil {
		return denied
	}
	outer := b.reference
	if b.reference = *r; r.view != nil && r.lock == engine.NoLock {
		b.reference.locking = outer.locking
	}
	if owner != nil && r.privileges[0] == sql.PrivilegeType_Insert {
		b.overwriteDenied = a.require(ctx, database, name, sql.PrivilegeType_Update)
	}
	// Only a stored database passes a refusal on later.
	if r.maybeCommon && session.Of(ctx).Txn.Catalog().Database(database) != nil {
		b.reference.denied, denied = denied, nil
	}
	return denied
}

func (a authorizer) require(ctx *sql.Context, database, table string, privileges ...sql.PrivilegeType) error {
	if database == "" || strings.EqualFold(database, sql.InformationSchemaDatabaseName) || strings.EqualFold(database, sys.Name) {
		return nil // The library refuses the first, and any write to the others.
	}
	for _, privilege := range privileges {
		if !a.grants.UserHasPrivileges(ctx, sql.NewPrivilegedOperation(sql.PrivilegeCheckSubject{Database: database, Table: table}, privilege)) {
			client := ctx.Client()
			return sqlerr.New(sqlerr.TableAccessDenied, "%s command denied to user '%s'@'%s' for table '%s'", privilege, client.User, client.Address, table)
		}
	}
	return nil
}

func (a authorizer) CheckTable(ctx *sql.Context, state sql.AuthorizationQueryState, database, schema, name string) error {
	if b := bindingOf(ctx); b != nil && b.reference.name == name {
		return nil // HandleAuth has just passed it.
	}
	if t := cellsOwner(ctx, database, name); t != nil {
		name = t.Name
	}
	return a.AuthorizationHandler.CheckTable(ctx, state, database, schema, name)
}

// Require fails unless the session holds the privileges on a table.
func (p *Planner) Require(ctx *sql.Context, database, table string, privileges ...sql.PrivilegeType) error {
	return authorizer{grants: p.Grants}.require(ctx, database, table, privileges...)
}
