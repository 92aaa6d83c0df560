package wire

import (
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"net"
	"time"
)

// capabilities are the protocol features that both sides agreed on.
type capabilities uint32

const (
	clientLongPassword     capabilities = 1 << 0
	clientFoundRows        capabilities = 1 << 1
	clientLongFlag         capabilities = 1 << 2
	clientConnectWithDB    capabilities = 1 << 3
	clientLocalFiles       capabilities = 1 << 7
	clientProtocol41       capabilities = 1 << 9
	clientInteractive      capabilities = 1 << 10
	clientSSL              capabilities = 1 << 11
	clientTransactions     capabilities = 1 << 13
	clientSecureConnection capabilities = 1 << 15
	clientMultiStatements  capabilities = 1 << 16
	clientMultiResults     capabilities = 1 << 17
	clientPSMultiResults   capabilities = 1 << 18
	clientPluginAuth       capabilities = 1 << 19
	clientConnectAttrs     capabilities = 1 << 20
	clientLongAuthData     capabilities = 1 << 21
	clientDeprecateEOF     capabilities = 1 << 24

	serverCapabilities = clientLongPassword | clientFoundRows | clientLongFlag | clientConnectWithDB |
		clientLocalFiles | clientProtocol41 | clientInteractive | clientTransactions | clientSecureConnection |
		clientMultiStatements | clientMultiResults | clientPSMultiResults | clientPluginAuth |
		clientConnectAttrs | clientLongAuthData | clientDeprecateEOF
)

func (c capabilities) has(flags capabilities) bool { return c&flags == flags }

const (
	protocolVersion  = 10
	defaultCollation = 255 // utf8mb4_0900_ai_ci
	nonceSize        = 20
	// tlsRequestSize is the fixed start of a login request, which a client sends alone to ask for TLS.
	tlsRequestSize = 32
)

// loginRequest is a handshake response or a COM_CHANGE_USER.
type loginRequest struct {
	capabilities capabilities
	collation    uint16
	user         string
	database     string
	plugin       string // which made the reply
	reply        []byte
}

// handshake takes a new connection through greeting, TLS and login.
func (c *Conn) handshake() error {
	options := &c.server.options
	c.in.limit = maxLoginPacket
	defer time.AfterFunc(options.LoginTimeout, c.Kill).Stop()

	offered := serverCapabilities
	if options.TLS != nil {
		offered |= clientSSL
	}
	c.nonce = []byte(rand.Text()[:nonceSize]) // Printable, since some clients treat it as a C string.
	payload, err := c.exchange(c.appendGreeting(c.out.beginPacket(), offered))
	if err != nil {
		return err
	}
	if len(payload) == tlsRequestSize && (offered & capabilities(binary.LittleEndian.Uint32(payload))).has(clientSSL) {
		c.startTLS()
		if payload, err = c.receive(); err != nil {
			return err
		}
	}
	request, err := parseHandshakeResponse(payload, offered)
	if err != nil {
		return err
	}
	c.capabilities = request.capabilities
	c.out.omitEOF = c.capabilities.has(clientDeprecateEOF)
	return c.login(request)
}

func (c *Conn) appendGreeting(b []byte, offered capabilities) []byte {
	b = append(b, protocolVersion)
	b = append(append(b, c.server.options.Version...), 0)
	b = binary.LittleEndian.AppendUint32(b, c.id)
	b = append(append(b, c.nonce[:8]...), 0)
	b = binary.LittleEndian.AppendUint16(b, uint16(offered))
	b = append(b, defaultCollation)
	b = binary.LittleEndian.AppendUint16(b, uint16(StatusAutocommit))
	b = binary.LittleEndian.AppendUint16(b, uint16(offered>>16))
	b = append(b, nonceSize+1)
	b = append(b, make([]byte, 10)...)
	b = append(append(b, c.nonce[8:]...), 0)
	return append(append(b, CachingSHA2Password...), 0)
}

// startTLS puts TLS under the packets. Its handshake runs with the next read.
func (c *Conn) startTLS() {
	// The client's hello may have arrived with its request. Whatever did belongs to TLS alone.
	early := append([]byte(nil), c.in.buf[c.in.start:c.in.end]...)
	c.in.start = c.in.end
	c.tls = tls.Server(&replayConn{Conn: c.socket, early: early}, c.server.options.TLS)
	c.in.conn, c.out.out = c.tls, c.tls
}

// replayConn is a connection of which some bytes were read too early.
type replayConn struct {
	net.Conn
	early []byte
}

func (r *replayConn) Read(p []byte) (int, error) {
	if len(r.early) == 0 {
		return r.Conn.Read(p)
	}
	n := copy(p, r.early)
	r.early = r.early[n:]
	return n, nil
}

func parseHandshakeResponse(payload []byte, offered capabilities) (loginRequest, error) {
	d := decoder{rest: payload}
	r := loginRequest{capabilities: capabilities(d.uint(4)) & offered, plugin: NativePassword}
	if !d.short && !r.capabilities.has(clientProtocol41|clientSecureConnection) {
		return r, errOldClient
	}
	d.take(4) // The client's own packet limit.
	r.collation = uint16(d.uint(1))
	d.take(23)
	r.user = string(d.terminated())
	if r.capabilities.has(clientLongAuthData) {
		r.reply = d.string()
	} else {
		r.reply = d.take(int(d.uint(1)))
	}
	if r.capabilities.has(clientConnectWithDB) {
		r.database = string(d.terminated())
	}
	if r.capabilities.has(clientPluginAuth) {
		r.plugin = string(d.terminated())
	}
	if d.short {
		return r, errBadHandshake
	}
	return r, nil
}

// parseChangeUser reads the body of a COM_CHANGE_USER. The collation is optional in it.
func parseChangeUser(body []byte, agreed capabilities, collation uint16) (loginRequest, error) {
	d := decoder{rest: body}
	r := loginRequest{capabilities: agreed, collation: collation, plugin: NativePassword}
	r.user = string(d.terminated())
	r.reply = d.take(int(d.uint(1)))
	r.database = string(d.terminated())
	if len(d.rest) > 0 {
		r.collation = uint16(d.uint(2))
	}
	if len(d.rest) > 0 && agreed.has(clientPluginAuth) {
		r.plugin = string(d.terminated())
	}
	if d.short {
		return r, errMalformedPacket
	}
	return r, nil
}

// changeUser ends the session and logs in anew. As in MySQL, a failure ends the connection.
func (c *Conn) changeUser(body []byte) error {
	c.endSession()
	c.in.limit = maxLoginPacket
	defer time.AfterFunc(c.server.options.LoginTimeout, c.Kill).Stop()
	request, err := parseChangeUser(body, c.capabilities, c.collation)
	if err != nil {
		return err
	}
	return c.login(request)
}

// login checks the client's password and starts its session.
func (c *Conn) login(request loginRequest) error {
	account, err := c.authenticate(request)
	if err != nil {
		return err
	}
	c.account, c.collation = account, request.collation
	c.SetMaxPacket(DefaultMaxPacket)
	c.SetIdleTimeout(DefaultIdleTimeout)
	c.SetNetTimeouts(defaultReadTimeout, defaultWriteTimeout)
	handler, err := c.server.options.NewHandler(c)
	if err != nil {
		return err
	}
	c.handler = handler
	if request.database != "" {
		if err := handler.UseDatabase(request.database); err != nil {
			return err
		}
	}
	c.acknowledge()
	return nil
}

// exchange sends the packet begun in b, and returns the client's reply.
func (c *Conn) exchange(b []byte) ([]byte, error) {
	c.out.endPacket(b)
	if err := c.out.flush(); err != nil {
		return nil, err
	}
	return c.receive()
}

// receive reads a payload, and readies the writer to answer it.
func (c *Conn) receive() ([]byte, error) {
	payload, err := c.in.next(&c.out.sequence)
	c.out.beginAnswer()
	return payload, err
}
