package grammar

import (
	"strings"

	"github.com/dolthub/vitess/go/mysql"
)

func syntaxError(text string, at int) error {
	const shown = 80
	near := strings.ToValidUTF8(text[at:min(at+shown, len(text))], "")
	return mysql.NewSQLError(mysql.ERParseError, mysql.SSClientError,
		"You have an error in your SQL syntax near '%s' at line %d", near, 1+strings.Count(text[:at], "\n"))
}

func unsupported(what string) error {
	return mysql.NewSQLError(mysql.ERNotSupportedYet, mysql.SSClientError, "This version of Cellar doesn't yet support '%s'", what)
}

func wrongValue(what, value, wanted string) error {
	const erWrongValue = 1525
	return mysql.NewSQLError(erWrongValue, mysql.SSUnknownSQLState, "Incorrect %s value: '%.64s'; expected %s", what, value, wanted)
}
