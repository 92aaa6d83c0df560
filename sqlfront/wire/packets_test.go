package wire_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	vitess "github.com/dolthub/vitess/go/mysql"

	"cellar/sqlfront/wire"
)

const (
	shortTimeout = 50 * time.Millisecond
	// What a client may get, beside an error's number.
	gotOK, gotRows, gotEOF, gotHangUp = 0, 1, 0xfe, -1
)

// rawClient sends packets exactly as a test writes them.
type rawClient struct {
	t *testing.T
	net.Conn
	nonce []byte
}

func (f *fixture) dial() *rawClient {
	f.t.Helper()
	conn, err := net.Dial("tcp", f.address)
	if err == nil {
		err = conn.SetDeadline(time.Now().Add(20 * time.Second))
	}
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { conn.Close() })
	c := &rawClient{t: f.t, Conn: conn}
	_, fields, _ := bytes.Cut(c.read(), []byte{0})
	c.nonce = slices.Concat(fields[4:12], fields[31:43])
	return c
}

func (f *fixture) login() *rawClient {
	f.t.Helper()
	c := f.dial()
	c.send(1, c.loginRequest())
	c.expect(gotOK)
	return c
}

func (c *rawClient) credentials(password string) string {
	return "native\x00\x14" + string(vitess.ScrambleMysqlNativePassword(c.nonce, []byte(password)))
}

func (c *rawClient) loginRequest() string {
	const localFiles, protocol41, secureConnection, deprecateEOF = 1 << 7, 1 << 9, 1 << 15, 1 << 24
	start := binary.LittleEndian.AppendUint32(nil, localFiles|protocol41|secureConnection|deprecateEOF)
	return string(start) + strings.Repeat("\x00", 28) + c.credentials(password)
}

func packet(sequence byte, payload string) string {
	return string([]byte{byte(len(payload)), byte(len(payload) >> 8), byte(len(payload) >> 16), sequence}) + payload
}

func (c *rawClient) write(data string) {
	c.t.Helper()
	if _, err := io.WriteString(c, data); err != nil {
		c.t.Fatal(err)
	}
}

func (c *rawClient) send(sequence byte, payload string) {
	c.t.Helper()
	c.write(packet(sequence, payload))
}

// read returns a packet's payload, or nil once the server has hung up.
func (c *rawClient) read() []byte {
	c.t.Helper()
	var header [4]byte
	if _, err := io.ReadFull(c, header[:]); errors.Is(err, os.ErrDeadlineExceeded) {
		c.t.Fatal("the server neither answers nor hangs up")
	} else if err != nil {
		return nil
	}
	payload := make([]byte, binary.LittleEndian.Uint32(header[:])&(1<<24-1))
	if _, err := io.ReadFull(c, payload); err != nil {
		c.t.Fatal(err)
	}
	return payload
}

// expect reads packets, each of which must be an error of the given number or start with the given byte.
func (c *rawClient) expect(answers ...int) {
	c.t.Helper()
	for _, want := range answers {
		payload, got := c.read(), gotHangUp
		if len(payload) > 0 {
			if got = int(payload[0]); got == 0xff {
				got = int(binary.LittleEndian.Uint16(payload[1:]))
			}
		}
		if got != want {
			c.t.Fatalf("got %d (%.80q), want %d", got, payload, want)
		}
	}
}

func (c *rawClient) command(payload string, answers ...int) {
	c.t.Helper()
	c.send(0, payload)
	c.expect(answers...)
}

// prepareOne makes statement 1, which has one parameter and one column.
func (c *rawClient) prepareOne() {
	c.t.Helper()
	c.command("\x16?", gotOK, 3, 3)
}

const (
	ping       = "\x0e"
	executeOne = "\x17\x01\x00\x00\x00" + "\x00\x01\x00\x00\x00"
	// bindOne is followed by the parameter's type, its flags and its value.
	bindOne     = executeOne + "\x00\x01"
	longDataOne = "\x18\x01\x00\x00\x00"
)

func TestBadLogins(t *testing.T) {
	f := serve(t, wire.Options{})
	whole := f.dial().loginRequest()
	for length := range len(whole) {
		c := f.dial()
		c.send(1, whole[:length])
		c.expect(1043, gotHangUp)
	}
	for _, bad := range []struct {
		data string
		want int
	}{
		{packet(1, whole), 1045}, // It answers another connection's challenge.
		{packet(0, whole), 1156},
		{packet(1, strings.Repeat("\x00", 40)), 1251},
		{packet(1, strings.Repeat("x", 100<<10)), 1153},
		{"GET / HTTP/1.1\r\n\r\n", 1156},
	} {
		c := f.dial()
		c.write(bad.data)
		c.expect(bad.want, gotHangUp)
	}
	if len(f.events) > 0 {
		t.Error("a bad login started a session")
	}
}

func TestStalledClientsAreDropped(t *testing.T) {
	serve(t, wire.Options{LoginTimeout: shortTimeout * 10}).dial().expect(gotHangUp)

	f := serve(t, wire.Options{})
	f.login().command("\x03impatient", gotOK, gotHangUp)
	f.expect("closed")

	midCommand := f.login()
	midCommand.command("\x03hurry", gotOK)
	midCommand.write(packet(0, "\x03echo")[:6])
	midCommand.expect(gotHangUp)
	f.expect("closed")

	notReading := f.login()
	notReading.command("\x03hurry", gotOK)
	notReading.send(0, "\x03fail-after 1000000000")
	f.expect("closed")
}

func TestBadCommandsThatKeepTheConnection(t *testing.T) {
	c := serve(t, wire.Options{}).login()
	c.prepareOne()
	for _, bad := range []struct {
		payload string
		want    int
	}{
		{"\x00", 1047},
		{"\xff", 1047},
		{"\x1b", 1835},
		{"\x17\x01", 1835},
		{"\x17\x02\x00\x00\x00", 1243},
		{"\x1c\x01\x00\x00\x00\x01\x00\x00\x00", 1421},
		{executeOne + "\x00\x00", 1210}, // No types were ever sent.
		{executeOne, 1835},
		{bindOne + "\x08", 1835},
		{bindOne + "\x08\x00" + "short", 1835},
		{bindOne + "\xfd\x00" + "\x09short", 1835},
		{bindOne + "\xfd\x00" + "\xfe\xff\xff\xff\xff\xff\xff\xff\xff", 1835},
		{"\x16" + strings.Repeat("?", 1<<16), 1390},
	} {
		c.command(bad.payload, bad.want)
		c.command(ping, gotOK)
	}
	c.command(longDataOne + "\x07\x00" + "no such parameter")
	c.command(bindOne+"\x01\x00\x05", 1210)
	c.command(bindOne+"\x01\x00\x05", gotRows, 3, gotOK, gotEOF)
}

func TestBadPacketsThatEndTheConnection(t *testing.T) {
	f := serve(t, wire.Options{})
	for data, want := range map[string]int{
		packet(0, ""):   1835,
		packet(5, ping): 1156,
		packet(0, "\x03"+strings.Repeat("x", 1024)):                               1153,
		packet(0, strings.Repeat("x", 1<<24-1)) + packet(1, "and a second piece"): 1153,
	} {
		c := f.login()
		c.command("\x03limit 1024", gotOK)
		c.command("\x03"+strings.Repeat("x", 1023), gotOK)
		c.write(data)
		c.expect(want, gotHangUp)
		f.expect("closed")
	}
}

func TestLongDataIsBoundedLikeAPacket(t *testing.T) {
	c := serve(t, wire.Options{}).login()
	c.command("\x03limit 1024", gotOK)
	c.prepareOne()
	piece := longDataOne + "\x00\x00" + strings.Repeat("x", 600)
	c.command(piece)
	c.command(piece)
	c.command(bindOne+"\xfd\x00", 1105)
	c.command(piece)
	c.command(bindOne+"\xfd\x00", gotRows, 3, gotOK, gotEOF)
}

func TestTimesAndSmallNumbersAsParameters(t *testing.T) {
	c := serve(t, wire.Options{}).login()
	c.prepareOne()
	for value, want := range map[string]string{
		"\x01\x00" + "\xff":                 "-1",
		"\x01\x80" + "\xff":                 "255",
		"\x04\x00" + "\x00\x00\xc0\x3f":     "1.5",
		"\x0a\x00" + "\x04\xda\x07\x0a\x11": "2010-10-17",
		"\x0c\x00" + "\x00":                 "0000-00-00 00:00:00",
		"\x0c\x00" + "\x0b\xda\x07\x0a\x11\x13\x1b\x1e\x01\x00\x00\x00":     "2010-10-17 19:27:30.000001",
		"\x0b\x00" + "\x0c\x01\x22\x00\x00\x00\x16\x3b\x3b\x20\xa1\x07\x00": "-838:59:59.500000",
	} {
		c.command(bindOne+value, gotRows, 3)
		if got := string(c.read()[3:]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		c.expect(gotEOF)
	}
}

func TestChangingUserNeedsThePasswordAndDropsStatements(t *testing.T) {
	f := serve(t, wire.Options{})
	c := f.login()
	c.prepareOne()
	c.command("\x11"+c.credentials(password)+"\x00", gotOK)
	f.expect("closed")
	c.command(bindOne+"\x01\x00\x05", 1243)
	c.command("\x11"+c.credentials("wrong")+"\x00", 1045, gotHangUp)
}

func TestCommandsMayArriveTogetherOrByteByByte(t *testing.T) {
	c := serve(t, wire.Options{}).login()
	const count = 5000 // More than the server reads at once.
	c.write(strings.Repeat(packet(0, ping), count))
	c.expect(make([]int, count)...)
	for _, b := range []byte(packet(0, "\x03echo hello")) {
		c.write(string([]byte{b}))
	}
	c.expect(gotRows, 3, len("hello"), gotEOF)
}

func TestACutFileIsNeverTakenForAWholeOne(t *testing.T) {
	f := serve(t, wire.Options{})
	c := f.login()
	c.command("\x03load file", 0xfb)
	c.send(2, "the first rows")
	c.Close()
	f.expect("closed")
}

func TestAStatementIsCancelledWhenItsClientOrServerGoes(t *testing.T) {
	f := serve(t, wire.Options{})
	if runtime.GOOS == "linux" {
		c := f.login()
		c.command("\x03block")
		f.expect("blocked")
		c.Close()
		f.expect("cancelled", "closed")
	}
	c := f.login()
	c.command("\x03block")
	f.expect("blocked")
	f.Close()
	f.expect("cancelled", "closed")
	c.expect(gotHangUp)
}

// The fixture fails the test if any of the damaged commands makes the server panic.
func TestDamagedCommandsHarmNobody(t *testing.T) {
	f := serve(t, wire.Options{})
	bystander := f.login()
	random := rand.New(rand.NewPCG(1, 2))
	commands := []string{
		bindOne + "\x0c\x00\x07\xda\x07\x0a\x11\x13\x1b\x1e", bindOne + "\xfd\x00\x03abc", longDataOne + "\x00\x00abc",
		"\x04table\x00%", "\x1a\x01\x00\x00\x00", "\x1b\x00\x00", "\x16???",
	}
	for range 100 {
		c := f.login()
		c.prepareOne()
		var data string
		for range 30 {
			payload := []byte(commands[random.IntN(len(commands))])
			payload[1+random.IntN(len(payload)-1)] = byte(random.Uint32())
			data += packet(0, string(payload[:len(payload)-random.IntN(3)]))
		}
		c.write(data + packet(0, "\x11"+c.credentials(password)[:random.IntN(28)]))
		for c.read() != nil {
		}
		f.expect("closed")
	}
	bystander.command(ping, gotOK)
}
