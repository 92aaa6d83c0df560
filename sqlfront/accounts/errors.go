package accounts

import "github.com/dolthub/vitess/go/mysql"

var (
	errBadHash          = mysql.NewSQLError(1827, "HY000", "The password hash doesn't have the expected format.")
	errBadPassword      = mysql.NewSQLError(1819, "HY000", "Your password does not satisfy the current policy requirements: it must have 1 to 256 bytes")
	errIllegalGrant     = mysql.NewSQLError(1144, "42000", "Illegal GRANT/REVOKE command; please consult the manual to see which privileges can be used")
	errGlobalOnDatabase = mysql.NewSQLError(1221, "HY000", "Incorrect usage of DB GRANT and GLOBAL PRIVILEGES")
	errGrantToNobody    = mysql.NewSQLError(1410, "42000", "You are not allowed to create a user with GRANT")
	errRevokeAllFailed  = mysql.NewSQLError(1269, "HY000", "Can't revoke all privileges for one or more of the requested users")
	errNoDatabase       = mysql.NewSQLError(1046, "3D000", "No database selected")
)

func errUnsupported(what string) error {
	return mysql.NewSQLError(1235, "42000", "This version of Cellar doesn't yet support '%s'", what)
}

func errNeedsPrivilege(names string) error {
	return mysql.NewSQLError(1227, "42000", "Access denied; you need (at least one of) the %s privilege(s) for this operation", names)
}

func errOperationFailed(operation string, n name) error {
	return mysql.NewSQLError(1396, "HY000", "Operation %s failed for %s", operation, n)
}

func errUnknownAccount(n name) error {
	return mysql.NewSQLError(3523, "HY000", "Unknown authorization ID `%s`@`%s`", n.User, n.Host)
}

func errRoleLoop(user, role name) error {
	return mysql.NewSQLError(4027, "HY000",
		"User account `%s`@`%s` is directly or indirectly granted to the role `%s`@`%s`. The GRANT would create a loop",
		user.User, user.Host, role.User, role.Host)
}

func errTooLong(text, what string, limit int) error {
	return mysql.NewSQLError(1470, "HY000", "String '%.70s' is too long for %s (should be no longer than %d)", text, what, limit)
}

func errNoSuchGrant(n name, on level) error {
	const message = "There is no such grant defined for user '%s' on host '%s'"
	switch {
	case on.Procedure != "":
		return mysql.NewSQLError(1403, "42000", message+" on routine '%s'", n.User, n.Host, on.Procedure)
	case on.Table != "":
		return mysql.NewSQLError(1147, "42000", message+" on table '%s'", n.User, n.Host, on.Table)
	}
	return mysql.NewSQLError(1141, "42000", message, n.User, n.Host)
}

func errMayNotGrant(n name, on level) error {
	switch {
	case on.Procedure != "":
		return mysql.NewSQLError(1370, "42000", "grant command denied to user %s for routine '%s.%s'", n, on.Database, on.Procedure)
	case on.Table != "":
		return mysql.NewSQLError(1142, "42000", "GRANT command denied to user %s for table '%s'", n, on.Table)
	case on.Database != "":
		return mysql.NewSQLError(1044, "42000", "Access denied for user %s to database '%s'", n, on.Database)
	}
	return mysql.NewSQLError(1045, "28000", "Access denied for user %s (using password: YES)", n)
}
