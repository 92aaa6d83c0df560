package wire

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/dolthub/vitess/go/mysql"
)

const (
	comQuit            = 0x01
	comInitDB          = 0x02
	comQuery           = 0x03
	comFieldList       = 0x04
	comStatistics      = 0x09
	comPing            = 0x0e
	comChangeUser      = 0x11
	comPrepare         = 0x16
	comExecute         = 0x17
	comSendLongData    = 0x18
	comCloseStatement  = 0x19
	comResetStatement  = 0x1a
	comSetOption       = 0x1b
	comFetch           = 0x1c
	comResetConnection = 0x1f
)

// serve is the connection's goroutine.
func (c *Conn) serve() {
	defer c.close()
	defer c.survivePanic()
	defer c.endSession()
	defer c.survivePanic()

	err := c.handshake()
	for err == nil {
		err = c.serveCommand()
	}
	// Only an error meant for the client is sent: the rest are the network's, or ErrHangUp.
	if _, ok := errors.AsType[*mysql.SQLError](err); ok && !errors.Is(err, ErrHangUp) {
		c.out.fail(err)
		_ = c.out.flush() // The connection ends either way.
	}
	if !errors.Is(err, io.EOF) {
		c.server.options.Logger.Debug("connection ended", "id", c.id, "client", c.RemoteAddr(), "reason", err)
	}
}

// survivePanic confines a handler's panic to its connection. The client gets no answer, since
// nobody knows how far its statement got.
func (c *Conn) survivePanic() {
	if cause := recover(); cause != nil {
		c.server.options.Logger.Error("connection closed by a panic", "id", c.id, "panic", cause, "stack", string(debug.Stack()))
	}
}

func (c *Conn) endSession() {
	if handler := c.handler; handler != nil {
		c.handler = nil
		defer handler.Close()
		c.closeStatements()
	}
}

func (c *Conn) close() {
	c.cancel()
	c.server.forget(c)
	_ = c.socket.Close() // Nothing is left to tell the client.
}

// serveCommand sends the last answer, then reads and runs one command. An error ends the connection.
func (c *Conn) serveCommand() error {
	w := &c.out
	if err := w.flush(); err != nil {
		return err
	}
	if cap(w.buf) > maxKeptBuffer || w.split {
		w.buf, w.split = make([]byte, 0, bufferSize), false
	}
	c.activity.Add(1)
	err := c.in.await()
	c.activity.Add(1)
	if err != nil {
		return err
	}
	w.sequence = 0
	payload, err := c.receive()
	if err != nil {
		return err
	}
	// Commands that were sent ahead are still readable after a kill.
	if err := c.ctx.Err(); err != nil {
		return err
	}
	c.commands.Add(1)
	if len(payload) == 0 {
		return errMalformedPacket
	}
	switch command, body := payload[0], payload[1:]; command {
	case comQuit:
		return io.EOF
	case comChangeUser:
		return c.changeUser(body)
	case comSendLongData:
		c.addLongData(body)
		return nil
	case comCloseStatement:
		c.closeStatement(body)
		return nil
	default:
		return c.finishAnswer(c.dispatch(command, body))
	}
}

// finishAnswer makes sure that the command has exactly one final result.
func (c *Conn) finishAnswer(err error) error {
	switch {
	case err == nil && c.out.answered:
	case err == nil:
		c.out.fail(errNoAnswer)
	case errors.Is(err, ErrHangUp):
		return err
	case c.out.answered:
		// The result is still unsent, and the client would take an error after it for the next answer.
		c.server.options.Logger.Error("connection closed by an error after a complete result", "id", c.id, "error", err)
		return ErrHangUp
	default:
		c.out.fail(err)
	}
	return nil
}

func (c *Conn) dispatch(command byte, body []byte) error {
	var err error
	switch command {
	case comExecute:
		return c.execute(body)
	case comQuery:
		return c.query(body)
	case comPrepare:
		return c.prepare(string(body))
	case comFieldList:
		return c.listFields(body)
	case comSetOption:
		return c.setOption(body)
	case comStatistics:
		c.sendStatistics()
		return nil
	case comFetch:
		return c.fetch(body)
	case comPing:
	case comInitDB:
		err = c.handler.UseDatabase(string(body))
	case comResetStatement:
		err = c.resetStatement(body)
	case comResetConnection:
		c.closeStatements()
		err = c.handler.Reset()
	default:
		err = errUnknownCommand
	}
	if err == nil {
		c.acknowledge()
	}
	return err
}

func (c *Conn) acknowledge() { c.out.OK(OK{Status: c.handler.Status()}) }

func (c *Conn) query(text []byte) error {
	err := c.handler.Query(text, &c.out)
	if c.infile != nil {
		if closeErr := c.infile.Close(); closeErr != nil {
			return closeErr
		}
	}
	return err
}

func (c *Conn) listFields(body []byte) error {
	d := decoder{rest: body}
	table := string(d.terminated())
	columns, err := c.handler.FieldList(table, string(d.terminated()))
	if err != nil {
		return err
	}
	for i := range columns {
		// Here a definition ends with the column's default value, which is not reported.
		c.out.endPacket(append(columns[i].appendTo(c.out.beginPacket()), markNull))
	}
	c.out.EndRows(c.handler.Status(), 0)
	return nil
}

func (c *Conn) setOption(body []byte) error {
	const multiStatementsOn, multiStatementsOff = 0, 1
	d := decoder{rest: body}
	switch option := d.uint(2); {
	case d.short:
		return errMalformedPacket
	case option == multiStatementsOn:
		c.capabilities |= clientMultiStatements
	case option == multiStatementsOff:
		c.capabilities &^= clientMultiStatements
	default:
		return errUnknownCommand
	}
	c.out.EndRows(c.handler.Status(), 0)
	return nil
}

func (c *Conn) sendStatistics() {
	stats := c.server.Stats()
	seconds := stats.Uptime.Seconds()
	c.out.endPacket(fmt.Appendf(c.out.beginPacket(), "Uptime: %d  Threads: %d  Questions: %d  Queries per second avg: %.3f",
		int64(seconds), stats.Connections, stats.Commands, float64(stats.Commands)/max(seconds, 1)))
	c.out.endResult(c.out.status)
}
