package accounts_test

import (
	"context"
	"encoding/hex"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	"github.com/dolthub/vitess/go/mysql"

	"cellar/sqlfront/accounts"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/wire"
)

type memoryStore struct {
	value  []byte
	broken error
}

func (s *memoryStore) Setting(string) ([]byte, error) { return s.value, nil }

func (s *memoryStore) PutSetting(_ context.Context, _ string, value []byte) error {
	if s.broken == nil {
		s.value = value
	}
	return s.broken
}

type fixture struct {
	*accounts.Accounts
	t     *testing.T
	db    *mysql_db.MySQLDb
	store *memoryStore
}

func open(t *testing.T, store *memoryStore) fixture {
	t.Helper()
	db := mysql_db.CreateEmptyMySQLDb()
	a, err := accounts.Open(t.Context(), db, store, "first")
	if err != nil {
		t.Fatal(err)
	}
	return fixture{a, t, db, store}
}

func (f fixture) restart() fixture { return open(f.t, f.store) }

func (f fixture) session(who string) *sql.Context {
	user, host, ok := strings.Cut(who, "@")
	if !ok {
		host = "%"
	}
	return sql.NewContext(f.t.Context(), sql.WithSession(sql.NewBaseSessionWithClientServer("", sql.Client{User: user, Address: host}, 1)))
}

// run runs a statement, and requires the given error number, or success for 0.
func (f fixture) run(who, text string, want int) {
	f.t.Helper()
	statement, err := grammar.Parse(text, grammar.Mode{})
	if err == nil {
		if !accounts.Handles(statement.AST) {
			f.t.Fatalf("%s: not an account statement", text)
		}
		err = f.Run(f.session(who), statement.AST)
	}
	if number(err) != want {
		f.t.Fatalf("%s: %s: got %v, want error %d", who, text, err, want)
	}
}

func (f fixture) asRoot(texts ...string) {
	f.t.Helper()
	for _, text := range texts {
		f.run("root", text, 0)
	}
}

func number(err error) int {
	if known, ok := errors.AsType[*mysql.SQLError](err); ok {
		return known.Num
	} else if err != nil {
		return -1
	}
	return 0
}

// login goes through the steps of the wire's exchange, and returns the account's host or an error number.
func (f fixture) login(user, host, password string, secure bool) (string, int) {
	nonce := []byte("01234567890123456789")
	credential := f.Credential(user, host)
	scramble := mysql.ScrambleCachingSha2Password
	if credential.Plugin() == wire.NativePassword {
		scramble = mysql.ScrambleMysqlNativePassword
	}
	if !credential.CheckScramble(nonce, scramble(nonce, []byte(password))) && !credential.CheckPassword([]byte(password)) {
		return "", 1045
	}
	account, err := credential.Admit(secure)
	return account.Host, number(err)
}

func (f fixture) wantLogin(user, password string, want int) {
	f.t.Helper()
	if _, got := f.login(user, "127.0.0.1", password, false); got != want {
		f.t.Fatalf("login of %s with %q: got %d, want %d", user, password, got, want)
	}
}

func (f fixture) wantSelect(who, database, table string, want bool) {
	f.t.Helper()
	operation := sql.NewPrivilegedOperation(sql.PrivilegeCheckSubject{Database: database, Table: table}, sql.PrivilegeType_Select)
	if got := f.db.UserHasPrivileges(f.session(who), operation); got != want {
		f.t.Fatalf("%s may read %s.%s: got %v, want %v", who, database, table, got, want)
	}
}

func TestOnlyTheCurrentPasswordLogsIn(t *testing.T) {
	f := open(t, &memoryStore{})
	f.asRoot("CREATE USER a IDENTIFIED BY 'one', n IDENTIFIED WITH mysql_native_password BY 'one', bare")
	for _, user := range []string{"a", "n"} {
		f.wantLogin(user, "one", 0)
		f.wantLogin(user, "one", 0)
		f.wantLogin(user, "two", 1045)
		f.wantLogin(user, "", 1045)
		f.run(user, "ALTER USER "+user+" IDENTIFIED BY 'two'", 0)
		f.wantLogin(user, "one", 1045)
		f.wantLogin(user, "two", 0)
		f.restart().wantLogin(user, "two", 0)
		f.asRoot("DROP USER " + user)
		f.wantLogin(user, "two", 1045)
	}
	f.wantLogin("bare", "", 1045)
	f.wantLogin("stranger", "", 1045)
	f.restart().wantLogin("root", "first", 0)
}

func TestLoginInFlightLosesToAPasswordChange(t *testing.T) {
	f := open(t, &memoryStore{})
	credential := f.Credential("root", "127.0.0.1")
	f.asRoot("ALTER USER root IDENTIFIED BY 'second'")
	if !credential.CheckPassword([]byte("first")) {
		t.Fatal("the credential should still hold the old password")
	}
	if _, err := credential.Admit(true); number(err) != 1045 {
		t.Fatalf("got %v", err)
	}
}

func TestPasswordsAreSaltedAndMySQLsHashesImport(t *testing.T) {
	first, second := open(t, &memoryStore{}), open(t, &memoryStore{})
	if string(first.store.value) == string(second.store.value) {
		t.Error("one password was stored the same way twice")
	}
	// Made by MySQL 9.6, which uses more rounds than Cellar.
	hash, err := hex.DecodeString("2441243030412459783F187B3969546316614B1055475B7448060E456E6C486F4A2F4C667579586A6967444A31614234736B3937684A4D473771766553556A6A4E6E57374135")
	if err != nil {
		t.Fatal(err)
	}
	first.asRoot("CREATE USER m IDENTIFIED WITH caching_sha2_password AS '" + string(hash) + "'")
	first.restart().wantLogin("m", "pässword", 0)
	first.wantLogin("m", "password", 1045)
}

func TestLockedAndTLSOnlyAccounts(t *testing.T) {
	f := open(t, &memoryStore{})
	f.asRoot("CREATE USER l IDENTIFIED BY 'p' ACCOUNT LOCK", "CREATE USER s IDENTIFIED BY 'p' REQUIRE SSL")
	f = f.restart()
	f.wantLogin("l", "p", 3118)
	f.wantLogin("s", "p", 1045)
	if _, failure := f.login("s", "127.0.0.1", "p", true); failure != 0 {
		t.Errorf("over TLS: error %d", failure)
	}
	f.asRoot("ALTER USER l ACCOUNT UNLOCK", "ALTER USER s REQUIRE NONE")
	f.wantLogin("l", "p", 0)
	f.wantLogin("s", "p", 0)
	f.asRoot("ALTER USER IF EXISTS l IDENTIFIED BY 'q', missing, 's'@'%' PASSWORD EXPIRE NEVER ACCOUNT LOCK")
	f.wantLogin("l", "q", 3118)
	f.wantLogin("s", "p", 3118)
}

func TestEveryWayOfChangingOnesOwnPassword(t *testing.T) {
	f := open(t, &memoryStore{})
	f.asRoot("CREATE USER u@localhost")
	for _, start := range []string{
		"SET PASSWORD =", "SET PASSWORD FOR u@localhost =", "ALTER USER USER() IDENTIFIED BY", "ALTER USER CURRENT_USER IDENTIFIED BY",
	} {
		f.run("u@localhost", start+" '"+start+"'", 0)
		f.wantLogin("u", start, 0)
	}
}

func TestTheMostSpecificHostWins(t *testing.T) {
	f := open(t, &memoryStore{})
	hosts := map[string]string{
		"127.0.0.1": "127.0.0.1", "::1": "127.0.0.1", "10.1.2.3": "10.1.2.3", "10.1.2.4": "10.1.2.0/24",
		"10.1.3.4": "10.1.%", "10.2.3.4": "10.%", "192.0.2.1": "%",
	}
	for _, host := range hosts {
		f.asRoot("CREATE USER IF NOT EXISTS u@'" + host + "' IDENTIFIED BY 'p'")
	}
	for client, want := range hosts {
		if got, _ := f.login("u", client, "p", false); got != want {
			t.Errorf("from %s: got account %q, want %q", client, got, want)
		}
	}
	f.asRoot("GRANT SELECT ON d.* TO u@'%'")
	for _, host := range hosts {
		f.wantSelect("u@"+host, "d", "t", host == "%")
	}
	f.run("root", "DROP USER u@localhost", 1396)
}

func TestGrantsTakeEffectAndSurviveARestart(t *testing.T) {
	f := open(t, &memoryStore{})
	f.asRoot("CREATE USER u, v", "CREATE ROLE inner_role, outer_role")
	before := f.Version()
	f.asRoot("GRANT SELECT ON `My\\_Shop`.* TO u", "GRANT SELECT ON d.T TO u", "GRANT SELECT ON d.* TO u", "REVOKE SELECT ON D.* FROM u",
		"GRANT ALL ON r.* TO inner_role", "GRANT inner_role TO outer_role", "GRANT outer_role TO v", "RENAME USER inner_role TO renamed")
	if f.Version() <= before {
		t.Error("the version did not rise")
	}
	for _, f := range []fixture{f, f.restart()} {
		f.wantSelect("u", "my_shop", "t", true)
		f.wantSelect("u", "d", "t", true)
		f.wantSelect("u", "d", "other", false)
		f.wantSelect("v", "r", "t", true)
		f.wantSelect("v", "d", "t", false)
	}
	f.asRoot("REVOKE ALL, GRANT OPTION FROM u", "DROP ROLE renamed", "CREATE ROLE renamed", "GRANT ALL ON r.* TO renamed")
	f.wantSelect("u", "d", "t", false)
	f.wantSelect("v", "r", "t", false)
}

func TestRefusals(t *testing.T) {
	f := open(t, &memoryStore{})
	f.asRoot("CREATE USER u IDENTIFIED BY 'p', owner, u@localhost", "CREATE ROLE r", "GRANT SELECT, DROP ROLE ON *.* TO u",
		"GRANT SELECT ON d.* TO owner WITH GRANT OPTION")
	f.run("owner", "GRANT SELECT ON d.t TO u", 0)
	before := string(f.store.value)
	for _, c := range []struct {
		who, text string
		want      int
	}{
		{"u", "ALTER USER root IDENTIFIED BY 'mine'", 1227},
		{"u", "ALTER USER u@localhost IDENTIFIED BY 'mine'", 1227},
		{"u", "SET PASSWORD FOR root = 'mine'", 1227},
		{"u", "ALTER USER u IDENTIFIED BY 'mine', root IDENTIFIED BY 'mine'", 1227},
		{"u", "ALTER USER USER() IDENTIFIED BY 'mine' REQUIRE NONE", 1227},
		{"u", "CREATE USER w", 1227},
		{"u", "CREATE ROLE w", 1227},
		{"u", "DROP USER owner", 1227},
		{"u", "DROP ROLE root", 1227},
		{"u", "RENAME USER root TO x", 1227},
		{"u", "GRANT root TO u", 1227},
		{"u", "REVOKE r FROM owner", 1227},
		{"u", "REVOKE ALL ON *.* FROM root", 1227},
		{"u", "GRANT SELECT ON *.* TO owner", 1045},
		{"owner", "GRANT INSERT ON d.* TO u", 1044},
		{"owner", "GRANT SELECT ON e.t TO u", 1142},
		{"dropped", "CREATE USER w", 1227},
		{"root", "CREATE USER w, u", 1396},
		{"root", "DROP USER owner, missing", 1396},
		{"root", "GRANT INSERT ON d.* TO u, missing", 1410},
		{"root", "GRANT PROCESS ON d.* TO u", 1221},
		{"root", "GRANT EXECUTE ON d.t TO u", 1144},
		{"root", "GRANT SELECT ON t TO u", 1046},
		{"root", "GRANT missing TO u", 3523},
		{"root", "GRANT r TO r", 4027},
		{"root", "REVOKE INSERT ON d.* FROM owner", 1141},
		{"root", "REVOKE SELECT ON d.t FROM owner", 1147},
		{"root", "REVOKE ALL, GRANT OPTION FROM missing", 1269},
		{"root", "ALTER USER root IDENTIFIED BY ''", 1819},
		{"root", "CREATE USER w IDENTIFIED BY '" + strings.Repeat("p", 257) + "'", 1819},
		{"root", "CREATE USER w IDENTIFIED WITH other", 1524},
		{"root", "CREATE USER w IDENTIFIED WITH caching_sha2_password AS 'x'", 1827},
		{"root", "CREATE USER " + strings.Repeat("w", 33), 1470},
		{"root", "CREATE USER ''@localhost", 1235},
		{"root", "CREATE USER w REQUIRE X509", 1235},
		{"root", "CREATE USER w PASSWORD EXPIRE INTERVAL 9 DAY", 1235},
		{"root", "ALTER USER u WITH MAX_USER_CONNECTIONS 1", 1235},
		{"root", "ALTER USER u PASSWORD EXPIRE", 1235},
		{"root", "ALTER USER ''@localhost IDENTIFIED BY 'p'", 1235},
		{"root", "ALTER USER u ACCOUNT", 1064},
		{"root", "SET DEFAULT ROLE ALL TO u", 1235},
		{"root", "GRANT SELECT (c) ON d.t TO u", 1235},
		{"root", "GRANT SELECT ON `d%`.* TO u", 1235},
	} {
		f.run(c.who, c.text, c.want)
	}
	f.asRoot("DROP USER IF EXISTS missing")
	if string(f.store.value) != before {
		t.Error("a refused statement changed the accounts")
	}
}

func TestAChangeThatCannotBeStoredHasNoEffect(t *testing.T) {
	f := open(t, &memoryStore{})
	f.store.broken = errors.New("disk full")
	f.run("root", "ALTER USER root IDENTIFIED BY 'second'", -1)
	f.wantLogin("root", "first", 0)
}

func TestTheStoredFormatStillLoads(t *testing.T) {
	stored, err := os.ReadFile("testdata/roster.json")
	if err != nil {
		t.Fatal(err)
	}
	f := open(t, &memoryStore{value: stored})
	f.wantLogin("root", "first", 1045)
	f.wantLogin("app", "pässword", 1045)
	if _, failure := f.login("app", "10.0.0.1", "pässword", true); failure != 0 {
		t.Errorf("app: error %d", failure)
	}
	f.wantLogin("old", "password", 3118)
	f.wantSelect("app@10.%", "Shop", "orders", true)
	f.wantSelect("app@10.%", "Shop", "cards", false)
	f.wantSelect("app@10.%", "reports", "daily", true)
	f.run("app@10.%", "GRANT reader TO old", 0)
	f.run("app@10.%", "GRANT EXECUTE ON PROCEDURE Shop.refund TO old", 0)
}
