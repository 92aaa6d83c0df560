package main

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
)

func (n *node) trustingItsCertificate(config *mysql.Config) error {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(n.read(certificateFileName)))
	config.TLS = &tls.Config{RootCAs: roots}
	return nil
}

func (n *node) expectLogin(user, password string, want int, options ...mysql.Option) {
	n.t.Helper()
	if err := n.openAs(user, password, "", options...).Ping(); errorNumber(err) != want {
		n.t.Fatalf("login of %s with %q: got %v, want %d", user, password, err, want)
	}
}

func expectProbe(t *testing.T, url string, status int, text string) {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil || response.StatusCode != status || !strings.HasPrefix(string(body), text) {
		t.Errorf("%s: got %d, %q and %v", url, response.StatusCode, body, err)
	}
}

func TestTheFirstStartIsSafe(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.start()
	n.expectLogin("root", n.password(), 0, n.trustingItsCertificate)
	n.expectLogin("root", "", 1045)
	n.expectLogin("stranger", n.password(), 1045)
	if len(n.password()) < 20 || strings.Contains(n.output.String(), n.password()) {
		t.Errorf("the password %q is short, or was printed", n.password())
	}
	for name, want := range map[string]os.FileMode{".": 0o700, clientFileName: 0o600, keyFileName: 0o600} {
		if info, err := os.Stat(n.path(name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: got %v and %v, want mode %o", name, info, err, want)
		}
	}
	expectProbe(t, n.httpAddr+"/healthz", http.StatusOK, "ok")
	expectProbe(t, n.httpAddr+"/readyz", http.StatusOK, "ready")
}

func TestReadinessSaysWhyNot(t *testing.T) {
	probes, err := serveProbes("127.0.0.1:0", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer probes.close()
	url := "http://" + probes.address.String()
	expectProbe(t, url+"/healthz", http.StatusOK, "ok")
	expectProbe(t, url+"/readyz", http.StatusServiceUnavailable, "starting")
	probes.readyWhile(func() error { return syscall.ENOSPC })
	expectProbe(t, url+"/readyz", http.StatusServiceUnavailable, "no space left")
}

func TestALaterStartKeepsThePasswordAndTheCertificate(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.variables = []string{rootPasswordVariable + "=first"}
	n.start()
	certificate := n.read(certificateFileName)
	n.stop(syscall.SIGTERM)

	n.write(clientFileName, n.read(clientFileName)+"database=mine\n")
	n.variables = []string{rootPasswordVariable + "=second"}
	n.start()
	n.awaitOutput("counts only at the first start")
	n.expectLogin("root", "first", 0)
	n.expectLogin("root", "second", 1045)
	_, port, _ := net.SplitHostPort(n.sqlAddr)
	if got, want := n.read(clientFileName), "[client]\nhost=127.0.0.1\nport="+port+"\nuser=root\npassword=\"first\"\ndatabase=mine\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if n.read(certificateFileName) != certificate {
		t.Error("the certificate changed")
	}
	n.stop(syscall.SIGINT)

	if err := os.Remove(n.path(clientFileName)); err != nil {
		t.Fatal(err)
	}
	n.start()
	n.awaitOutput(`mysql -h 127.0.0.1 -P \d+ -u root -p`)
	n.expectLogin("root", "first", 0)
}

func TestAFlagWinsOverItsVariable(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.flags = []string{"--http-addr=127.0.0.1:0"}
	n.variables = []string{"CELLAR_DATA=" + n.dir, "CELLAR_SQL_ADDR=127.0.0.1:0", "CELLAR_HTTP_ADDR=nonsense", "CELLAR_NAME=ada", "CELLAR_MEMORY=64MB"}
	n.start()
	n.expectLogin("root", n.password(), 0)
	n.stop(syscall.SIGTERM)
	if !strings.Contains(n.output.String(), "node=ada") || strings.HasSuffix(n.sqlAddr, ":3306") {
		t.Errorf("a variable was ignored:\n%s", n.output)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	t.Parallel()
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer busy.Close()
	for flag, phrase := range map[string]string{
		"--memory=512":                        "write it as in 512MiB",
		"--memory=plenty":                     "write it as in 512MiB",
		"--sql-addr=":                         "cannot be empty",
		"--sql-addr=3306":                     "another address with --sql-addr",
		"--sql-addr=" + busy.Addr().String():  "another address with --sql-addr",
		"--http-addr=" + busy.Addr().String(): "another address with --http-addr",
	} {
		n := newNode(t)
		n.flags = append(n.flags, flag)
		n.expectRefusal(phrase)
	}
	n := newNode(t)
	n.variables = []string{rootPasswordVariable + "=" + strings.Repeat("p", 257)}
	n.expectRefusal("longer than 256 bytes")
}

func TestAFolderInUseIsRefused(t *testing.T) {
	t.Parallel()
	first := startWithDatabase(t)
	before := first.read(clientFileName)
	second := *first
	second.flags = []string{"--data", first.dir, "--sql-addr", first.sqlAddr, "--http-addr", strings.TrimPrefix(first.httpAddr, "http://")}
	second.expectRefusal(first.dir, "is in use by another process")
	mustExec(t, first.open(), "CREATE TABLE still_served (id INT)")
	if first.read(clientFileName) != before {
		t.Error("the refused process changed the client file")
	}
}

func TestAFolderThatCannotBeReadIsRefusedAndKept(t *testing.T) {
	t.Parallel()
	n := startWithDatabase(t)
	mustExec(t, n.open(), "CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (7)")
	n.kill()
	for name, damage := range map[string]struct{ text, phrase string }{
		"FORMAT":    {"1000\n", "written by a newer version of Cellar"},
		keyFileName: {"", keyFileName},
	} {
		good := n.read(name)
		n.write(name, damage.text)
		n.expectRefusal(n.dir, damage.phrase)
		n.write(name, good)
	}
	n.start()
	expectRows(t, n.open(), "SELECT id FROM t", "7")
}

func TestAKilledFirstStartIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	whole := newNode(t)
	whole.start()
	files, err := os.ReadDir(whole.dir)
	if err != nil {
		t.Fatal(err)
	}
	random := newRandom(0)
	for made := 1; made <= len(files); made++ {
		n := newNode(t)
		n.launch()
		for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Microsecond) {
			if present, _ := os.ReadDir(n.dir); len(present) >= made {
				break
			}
		}
		time.Sleep(time.Duration(random.IntN(500)) * time.Microsecond)
		n.kill()
		n.start()
		n.expectLogin("root", n.password(), 0, n.trustingItsCertificate)
		n.kill()
	}
}

func TestASignalStopsBusyClientsAndKeepsWhatWasCommitted(t *testing.T) {
	t.Parallel()
	n := startWithDatabase(t)
	db := n.open()
	mustExec(t, db, "CREATE TABLE t (id INT PRIMARY KEY, v INT)", "INSERT INTO t VALUES (1, 1)")
	open, err := db.Begin()
	if err != nil {
		t.Fatal(err)
	}
	defer open.Rollback()
	if _, err := open.Exec("UPDATE t SET v = 2"); err != nil {
		t.Fatal(err)
	}
	const sleep = "UPDATE t SET v = 3 WHERE id = 2 + SLEEP(600)"
	ended := make(chan error)
	go func() {
		_, err := db.Exec(sleep)
		ended <- err
	}()
	for deadline := time.Now().Add(patience); !strings.Contains(strings.Join(query(t, db, "SHOW FULL PROCESSLIST"), "\n"), sleep); {
		if time.Now().After(deadline) {
			t.Fatal("the statement never ran")
		}
	}
	n.stop(syscall.SIGTERM)
	if err := <-ended; err == nil {
		t.Error("an interrupted statement was reported done")
	}
	n.start()
	expectRows(t, n.open(), "SELECT * FROM t", "1 1")
}

func TestAccountsAndGrantsSurviveAKill(t *testing.T) {
	t.Parallel()
	n := startWithDatabase(t)
	first := n.password()
	mustExec(t, n.open(), "CREATE TABLE open (id INT)", "CREATE TABLE closed (id INT)", "INSERT INTO open VALUES (1)",
		"CREATE USER reader IDENTIFIED BY 'r', gone IDENTIFIED BY 'g'", "CREATE USER careful IDENTIFIED BY 'c' REQUIRE SSL",
		"GRANT SELECT, INSERT ON test.open TO reader", "REVOKE INSERT ON test.open FROM reader", "DROP USER gone",
		"ALTER USER root IDENTIFIED BY 'changed'")
	n.kill()
	n.start()
	n.expectLogin("root", first, 1045)
	n.expectLogin("root", "changed", 0)
	n.expectLogin("gone", "g", 1045)
	n.expectLogin("careful", "c", 1045)
	n.expectLogin("careful", "c", 0, n.trustingItsCertificate)
	reader := n.openAs("reader", "r", "test")
	expectRows(t, reader, "SELECT * FROM open", "1")
	for _, forbidden := range []string{"INSERT INTO open VALUES (2)", "SELECT * FROM closed", "DROP TABLE open"} {
		if _, err := reader.Exec(forbidden); errorNumber(err) != 1142 {
			t.Errorf("%s: got %v", forbidden, err)
		}
	}
}

func TestAProfileRunsFromOneSignalToTheNext(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.flags = append(n.flags, "--cpu-profile", n.path("profile"))
	n.start()
	n.signal(syscall.SIGUSR1)
	n.awaitOutput("started the CPU profile")
	n.signal(syscall.SIGUSR1)
	n.awaitOutput("wrote the CPU profile")
	if !strings.HasPrefix(n.read("profile"), "\x1f\x8b") {
		t.Error("the profile is not the gzip file that pprof reads")
	}
}
