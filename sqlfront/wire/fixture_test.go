package wire_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	vitess "github.com/dolthub/vitess/go/mysql"
	"github.com/go-sql-driver/mysql"

	"cellar/sqlfront/wire"
)

const password = "secret"

// account accepts password. The user's name chooses how: "native", "cached", or else by asking for it.
type account string

type anyAccount struct{}

func (anyAccount) Credential(user, _ string) wire.Credential { return account(user) }

func (a account) Plugin() string {
	if a == "native" {
		return wire.NativePassword
	}
	return wire.CachingSHA2Password
}

func (a account) CheckScramble(nonce, reply []byte) bool {
	return a == "native" && bytes.Equal(reply, vitess.ScrambleMysqlNativePassword(nonce, []byte(password))) ||
		a == "cached" && bytes.Equal(reply, vitess.ScrambleCachingSha2Password(nonce, []byte(password)))
}

func (account) CheckPassword(given []byte) bool { return string(given) == password }

func (a account) Admit(bool) (wire.Account, error) {
	return wire.Account{User: string(a), Host: "%"}, nil
}

// fixture is a server on loopback whose handler speaks a toy language.
type fixture struct {
	*wire.Server
	t       *testing.T
	address string
	// events gets "blocked" and "cancelled" from the block command, and "closed" when a session ends.
	events chan string
}

func serve(t *testing.T, options wire.Options) *fixture {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, address: listener.Addr().String(), events: make(chan string, 1024)}
	options.Version, options.Authenticator, options.Logger = "8.4.0-test", anyAccount{}, slog.New(failOnPanic{t: t})
	options.NewHandler = func(conn *wire.Conn) (wire.Handler, error) { return &toy{conn, f.events}, nil }
	f.Server = wire.NewServer(options)
	served := make(chan error)
	go func() { served <- f.Serve(listener) }()
	t.Cleanup(func() {
		f.Close()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return f
}

// failOnPanic fails the test if the server survives a panic other than the toy's own.
type failOnPanic struct {
	slog.Handler
	t *testing.T
}

func (failOnPanic) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }

func (f failOnPanic) Handle(_ context.Context, record slog.Record) error {
	for attribute := range record.Attrs {
		if attribute.Key == "panic" && attribute.Value.String() != "on purpose" {
			f.t.Errorf("the server panicked: %v", attribute.Value)
		}
	}
	return nil
}

func testTLS() *tls.Config {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return &tls.Config{Certificates: server.TLS.Certificates}
}

func (f *fixture) open(login, options string) *sql.DB {
	f.t.Helper()
	config, err := mysql.ParseDSN(fmt.Sprintf("%s@tcp(%s)/?timeout=20s&readTimeout=20s&%s", login, f.address, options))
	if err != nil {
		f.t.Fatal(err)
	}
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		f.t.Fatal(err)
	}
	db := sql.OpenDB(connector)
	f.t.Cleanup(func() { db.Close() })
	return db
}

func (f *fixture) expect(events ...string) {
	f.t.Helper()
	for _, want := range events {
		if got := <-f.events; got != want {
			f.t.Fatalf("got event %q, want %q", got, want)
		}
	}
}

func errorNumber(err error) int {
	if known, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return int(known.Number)
	} else if err != nil {
		return -1
	}
	return 0
}

var oneColumn = wire.NewColumns([]wire.Column{{Name: "v", Type: wire.TypeVarString, Collation: wire.BinaryCollation}})

func sendValue(w *wire.Writer, value string) error {
	w.BeginRows(oneColumn)
	if err := w.EndRow(wire.AppendString(w.BeginRow(), value)); err != nil {
		return err
	}
	w.EndRows(0, 0)
	return nil
}

type toy struct {
	conn   *wire.Conn
	events chan<- string
}

func (h *toy) Query(text []byte, w *wire.Writer) error {
	command, argument, _ := strings.Cut(string(text), " ")
	number, _ := strconv.Atoi(argument)
	switch command {
	case "echo":
		return sendValue(w, argument)
	case "user":
		return sendValue(w, fmt.Sprintf("%s, TLS %v", h.conn.Account().User, h.conn.TLS() != nil))
	case "fail-after":
		w.BeginRows(oneColumn)
		for range number {
			if err := w.EndRow(wire.AppendString(w.BeginRow(), "some row")); err != nil {
				return err
			}
		}
		return vitess.NewSQLError(1690, "22003", "out of range")
	case "limit":
		h.conn.SetMaxPacket(number)
	case "impatient":
		h.conn.SetIdleTimeout(1)
	case "hurry":
		h.conn.SetNetTimeouts(shortTimeout, shortTimeout)
	case "block":
		h.events <- "blocked"
		<-h.conn.Context().Done()
		h.events <- "cancelled"
	case "load":
		return h.load(argument, w)
	case "hang-up":
		return wire.ErrHangUp
	case "panic":
		panic("on purpose")
	}
	w.OK(wire.OK{})
	return nil
}

func (h *toy) load(name string, w *wire.Writer) error {
	file, err := h.conn.LocalFile(name)
	if err != nil {
		return err
	}
	size, err := io.Copy(io.Discard, file)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	h.events <- "loaded"
	w.OK(wire.OK{AffectedRows: uint64(size)})
	return nil
}

func (*toy) Prepare(text string) (wire.Statement, error) {
	return describeParams(strings.Count(text, "?")), nil
}
func (*toy) UseDatabase(string) error                        { return nil }
func (*toy) FieldList(string, string) ([]wire.Column, error) { return nil, nil }
func (*toy) Reset() error                                    { return nil }
func (*toy) Status() wire.Status                             { return 0 }
func (h *toy) Close()                                        { h.events <- "closed" }

// describeParams is a statement that answers with its parameters, joined by bars.
type describeParams int

func (d describeParams) ParamCount() int      { return int(d) }
func (describeParams) Columns() *wire.Columns { return oneColumn }
func (describeParams) Close()                 {}

func (describeParams) Execute(params []wire.Param, w *wire.Writer) error {
	var values []string
	for _, p := range params {
		switch p.Kind {
		case wire.ParamNull:
			values = append(values, "NULL")
		case wire.ParamInt:
			values = append(values, fmt.Sprint(p.Int))
		case wire.ParamUint:
			values = append(values, fmt.Sprint(p.Uint))
		case wire.ParamFloat:
			values = append(values, fmt.Sprint(p.Float))
		default:
			values = append(values, string(p.Bytes))
		}
	}
	return sendValue(w, strings.Join(values, "|"))
}
