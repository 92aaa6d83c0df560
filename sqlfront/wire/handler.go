package wire

import "errors"

// Handler serves the commands of one logged-in connection, all on that connection's goroutine.
//
// A method reports failure by returning an error, also in the middle of a result. A
// *mysql.SQLError in the error's chain reaches the client with its number and state, ErrHangUp
// closes the connection, and any other error is sent as 1105.
type Handler interface {
	// UseDatabase selects the default database, at login or for COM_INIT_DB.
	UseDatabase(name string) error
	// Query runs COM_QUERY. If Conn.MultiStatements allows several statements, the handler splits
	// them, and sets StatusMoreResults on every result but the last.
	Query(text []byte, w *Writer) error
	// Prepare readies a statement for the binary protocol.
	Prepare(text string) (Statement, error)
	// FieldList describes a table's columns for COM_FIELD_LIST. An empty LIKE pattern means all.
	FieldList(table, pattern string) ([]Column, error)
	// Reset makes the session as new, keeping its user and database. Its statements are closed first.
	Reset() error
	// Status returns the flags for replies that the handler does not write, such as that to a ping.
	Status() Status
	// Close ends the session, when the connection ends or changes user. Its statements are closed first.
	Close()
}

// Statement is a prepared statement of one connection.
type Statement interface {
	// ParamCount returns the number of placeholders.
	ParamCount() int
	// Columns describes the result ahead of execution. It is nil if there is none or it is unknown.
	Columns() *Columns
	// Execute runs the statement. Rows must be in the binary format.
	Execute(params []Param, w *Writer) error
	// Close releases the statement.
	Close()
}

// ErrHangUp, returned by a handler, closes the connection without an answer to the current
// statement. It is how a commit of unknown outcome is reported.
var ErrHangUp = errors.New("the connection is closed without an answer")

// Status is the set of server status flags that ends each result.
type Status uint16

// The status flags that clients act on.
const (
	StatusInTransaction         Status = 0x0001
	StatusAutocommit            Status = 0x0002
	StatusMoreResults           Status = 0x0008
	StatusNoBackslashEscapes    Status = 0x0200
	StatusOutParams             Status = 0x1000
	StatusInReadOnlyTransaction Status = 0x2000
)

// Authenticator finds the account that a client asks for. It is called concurrently.
type Authenticator interface {
	// Credential never returns nil: for an unknown user it returns one that accepts nothing, so
	// that the exchange does not tell which accounts exist. host is the client's IP address.
	Credential(user, host string) Credential
}

// Credential checks one login attempt against one account.
type Credential interface {
	// Plugin returns CachingSHA2Password or NativePassword.
	Plugin() string
	// CheckScramble reports whether reply proves the password under the plugin's challenge. When
	// it does not, CachingSHA2Password goes on to ask for the password itself.
	CheckScramble(nonce, reply []byte) bool
	// CheckPassword reports whether password, which may be empty, is the account's.
	CheckPassword(password []byte) bool
	// Admit is called once the password is proved. It returns the account, or the reason why it
	// may not log in. secure tells whether the connection uses TLS.
	Admit(secure bool) (Account, error)
}

// Account names the account that a login matched. Host may be a pattern, such as "%".
type Account struct{ User, Host string }

// The authentication plugins that the server speaks.
const (
	CachingSHA2Password = "caching_sha2_password"
	NativePassword      = "mysql_native_password"
)
