package wire

import "github.com/dolthub/vitess/go/mysql"

// The errors that the protocol itself raises, with MySQL's numbers, states and words.
var (
	errTooManyConnections = mysql.NewSQLError(1040, "08004", "Too many connections")
	errBadHandshake       = mysql.NewSQLError(1043, "08S01", "Bad handshake")
	errUnknownCommand     = mysql.NewSQLError(1047, "08S01", "Unknown command")
	errNoAnswer           = mysql.NewSQLError(1105, "HY000", "Internal error: the statement's answer was left unfinished")
	errTooManyColumns     = mysql.NewSQLError(1117, "HY000", "Too many columns")
	errPacketTooLarge     = mysql.NewSQLError(1153, "08S01", "Got a packet bigger than 'max_allowed_packet' bytes")
	errOutOfOrder         = mysql.NewSQLError(1156, "08S01", "Got packets out of order")
	errBadArguments       = mysql.NewSQLError(1210, "HY000", "Incorrect arguments to mysqld_stmt_execute")
	errBadLongData        = mysql.NewSQLError(1210, "HY000", "Incorrect arguments to mysqld_stmt_send_long_data")
	errOldClient          = mysql.NewSQLError(1251, "08004", "Client does not support authentication protocol requested by server; consider upgrading MySQL client")
	errTooManyParams      = mysql.NewSQLError(1390, "HY000", "Prepared statement contains too many placeholders")
	errTooManyStatements  = mysql.NewSQLError(1461, "42000", "Can't create more than max_prepared_stmt_count statements (current value: %d)", maxStatements)
	errMalformedPacket    = mysql.NewSQLError(1835, "HY000", "Malformed communication packet.")
	errLocalFilesOff      = mysql.NewSQLError(3948, "42000", "Loading local data is disabled; this must be enabled on both the client and server sides")
	errLongDataTooLarge   = mysql.NewSQLError(1105, "HY000", "Parameter of prepared statement which is set through mysql_send_long_data() is longer than 'max_allowed_packet' bytes")
)

func errAccessDenied(user, host string, usedPassword bool) error {
	answer := "NO"
	if usedPassword {
		answer = "YES"
	}
	return mysql.NewSQLError(1045, "28000", "Access denied for user '%s'@'%s' (using password: %s)", truncate(user, 48), host, answer)
}

func errUnknownStatement(id uint32, command string) error {
	return mysql.NewSQLError(1243, "HY000", "Unknown prepared statement handler (%d) given to %s", id, command)
}

func errNoCursor(id uint32) error {
	return mysql.NewSQLError(1421, "HY000", "The statement (%d) has no open cursor.", id)
}
