package wire_test

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"cellar/sqlfront/wire"
)

func TestEveryWayOfLoggingIn(t *testing.T) {
	f := serve(t, wire.Options{TLS: testTLS()})
	for _, user := range []string{"native", "cached", "first-time"} {
		for option, secure := range map[string]bool{"tls=false": false, "tls=skip-verify": true} {
			var got string
			err := f.open(user+":"+password, option).QueryRow("user").Scan(&got)
			if want := fmt.Sprintf("%s, TLS %v", user, secure); err != nil || got != want {
				t.Errorf("got %q and %v, want %q", got, err, want)
			}
			for _, wrong := range []string{"", "Secret", password + "x"} {
				if err := f.open(user+":"+wrong, option).Ping(); errorNumber(err) != 1045 {
					t.Errorf("%s with %q and %s: got %v", user, wrong, option, err)
				}
			}
		}
	}
}

func TestPayloadsAroundEveryBoundary(t *testing.T) {
	f := serve(t, wire.Options{TLS: testTLS()})
	const fullPacket = 1<<24 - 1
	// A request is 6 bytes longer than the value, and a long row 4 or 9.
	sizes := []int{0, 250, 251, 16<<10 - 10, 16<<10 - 6, 16<<10 - 5, 1 << 16, fullPacket - 6, fullPacket - 4, 2*fullPacket - 9, 1}
	text := strings.Repeat("0123456789a", 2*fullPacket/11+1)
	for _, option := range []string{"tls=false", "tls=skip-verify"} {
		db := f.open("cached:"+password, option)
		for _, size := range sizes {
			var got string
			if err := db.QueryRow("echo " + text[:size]).Scan(&got); err != nil || got != text[:size] {
				t.Fatalf("%s, %d bytes: got %d and %v", option, size, len(got), err)
			}
		}
	}
}

func TestParametersArriveUnchanged(t *testing.T) {
	// The small packet size makes the driver send the long value ahead, in pieces.
	db := serve(t, wire.Options{}).open("cached:"+password, "maxAllowedPacket=4096")
	long := strings.Repeat("long", 10_000)
	var got string
	err := db.QueryRow("?????????", nil, math.MinInt64, uint64(math.MaxUint64), 0.1, "", []byte{0, 255}, long, true, nil).Scan(&got)
	if want := "NULL|-9223372036854775808|18446744073709551615|0.1||\x00\xff|" + long + "|1|NULL"; err != nil || got != want {
		t.Fatalf("got %.100q and %v", got, err)
	}
}

func TestAnErrorAmidAResultKeepsTheConnection(t *testing.T) {
	conn, err := serve(t, wire.Options{}).open("cached:"+password, "").Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, rows := range []int{0, 3, 100_000} {
		if _, err := conn.ExecContext(t.Context(), fmt.Sprint("fail-after ", rows)); errorNumber(err) != 1690 {
			t.Fatalf("after %d rows: got %v", rows, err)
		}
	}
	if err := conn.PingContext(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestAnUnknownOutcomeIsNotReportedAsAnError(t *testing.T) {
	f := serve(t, wire.Options{})
	for _, command := range []string{"hang-up", "panic"} {
		if _, err := f.open("cached:"+password, "").Exec(command); errorNumber(err) != -1 {
			t.Errorf("%s: got %v, want a lost connection", command, err)
		}
		f.expect("closed")
	}
}

func TestALocalFileArrivesWhole(t *testing.T) {
	const size = 1_000_003
	mysql.RegisterReaderHandler("file", func() io.Reader { return strings.NewReader(strings.Repeat("x", size)) })
	result, err := serve(t, wire.Options{}).open("cached:"+password, "").Exec("load Reader::file")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := result.RowsAffected(); got != size {
		t.Fatalf("got %d bytes and %v", got, err)
	}
}

func TestConnectionsPastTheLimitAreToldSo(t *testing.T) {
	f := serve(t, wire.Options{MaxConnections: 1})
	if err := f.open("cached:"+password, "").Ping(); err != nil {
		t.Fatal(err)
	}
	if err := f.open("cached:"+password, "").Ping(); err == nil || err.Error() != "Error 1040: Too many connections" {
		t.Fatalf("got %v", err)
	}
}
