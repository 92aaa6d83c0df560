package accounts

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
)

// level is what a privilege is granted on. Empty fields widen it: the zero level is *.*.
type level struct {
	Database  string `json:"database,omitempty"`
	Table     string `json:"table,omitempty"`
	Procedure string `json:"procedure,omitempty"`
}

var everything level

// grant is one privilege, under its SQL name, on one level.
type grant struct {
	level
	Privilege string `json:"privilege"`
}

// What ALL means at each level, and so, with GRANT OPTION, all that may be granted there.
var (
	procedurePrivileges = []sql.PrivilegeType{sql.PrivilegeType_Execute, sql.PrivilegeType_AlterRoutine}
	tablePrivileges     = []sql.PrivilegeType{
		sql.PrivilegeType_Select, sql.PrivilegeType_Insert, sql.PrivilegeType_Update, sql.PrivilegeType_Delete,
		sql.PrivilegeType_Create, sql.PrivilegeType_Drop, sql.PrivilegeType_References, sql.PrivilegeType_Index,
		sql.PrivilegeType_Alter, sql.PrivilegeType_CreateView, sql.PrivilegeType_ShowView, sql.PrivilegeType_Trigger,
	}
	databasePrivileges = slices.Concat(tablePrivileges, procedurePrivileges, []sql.PrivilegeType{
		sql.PrivilegeType_CreateTempTable, sql.PrivilegeType_LockTables, sql.PrivilegeType_CreateRoutine, sql.PrivilegeType_Event,
	})
	globalPrivileges = slices.Concat(databasePrivileges, []sql.PrivilegeType{
		sql.PrivilegeType_Reload, sql.PrivilegeType_Shutdown, sql.PrivilegeType_Process, sql.PrivilegeType_File,
		sql.PrivilegeType_ShowDB, sql.PrivilegeType_Super, sql.PrivilegeType_ReplicationSlave,
		sql.PrivilegeType_ReplicationClient, sql.PrivilegeType_CreateUser, sql.PrivilegeType_CreateTablespace,
		sql.PrivilegeType_CreateRole, sql.PrivilegeType_DropRole,
	})
)

func (l level) privileges() []sql.PrivilegeType {
	switch {
	case l.Procedure != "":
		return slices.Clone(procedurePrivileges)
	case l.Table != "":
		return slices.Clone(tablePrivileges)
	case l.Database != "":
		return slices.Clone(databasePrivileges)
	}
	return slices.Clone(globalPrivileges)
}

// is compares without case, as names of databases and tables are.
func (l level) is(other level) bool {
	return strings.EqualFold(l.Database, other.Database) && strings.EqualFold(l.Table, other.Table) &&
		strings.EqualFold(l.Procedure, other.Procedure)
}

func (l level) covers(inner level) bool {
	return l == everything || l.is(level{Database: inner.Database}) || l.is(inner)
}

func (a *account) grant(on level, privilege sql.PrivilegeType) {
	a.revoke(on, privilege)
	a.Grants = append(a.Grants, grant{on, privilege.String()})
}

// revoke reports whether the account had the privilege on exactly this level.
func (a *account) revoke(on level, privilege sql.PrivilegeType) bool {
	before := len(a.Grants)
	a.Grants = slices.DeleteFunc(a.Grants, func(g grant) bool { return g.Privilege == privilege.String() && g.is(on) })
	return len(a.Grants) < before
}
