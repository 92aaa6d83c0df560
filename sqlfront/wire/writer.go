package wire

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/dolthub/vitess/go/mysql"
)

// Writer builds the answer to one command: one result, or several of which all but the last carry
// StatusMoreResults. A result is either OK, or BeginRows, any number of rows, and EndRows.
//
// Nothing is sent until the handler returns or rows fill the buffer, and a result's last packet
// is never sent early. A failed write is remembered, and reported by EndRow.
type Writer struct {
	out      io.Writer
	buf      []byte // whole packets that wait to be sent
	sequence uint8  // of the next packet, in either direction
	err      error
	split    bool // buf is the tail of a huge allocation, whatever its capacity says

	omitEOF  bool // the client negotiated CLIENT_DEPRECATE_EOF
	binary   bool
	columns  int
	status   Status // the last that the client was told
	answered bool   // the last result is complete, and promises no other

	// Where the unfinished result starts in buf, or -1 once part of it has been sent.
	resultStart    int
	resultSequence uint8
}

// OK is the result of a statement that returns no rows.
type OK struct {
	AffectedRows uint64
	LastInsertID uint64
	Status       Status
	Warnings     uint16
	Info         []byte // such as "Rows matched: 1  Changed: 1  Warnings: 0"
}

// Binary reports whether rows must be in the binary format, as they must for a prepared statement.
func (w *Writer) Binary() bool { return w.binary }

// OK writes a result without rows.
func (w *Writer) OK(ok OK) {
	if len(w.buf) >= flushSize {
		_ = w.flush() // Kept in w.err.
	}
	b := append(w.beginPacket(), markOK)
	b = AppendLength(b, ok.AffectedRows)
	b = AppendLength(b, ok.LastInsertID)
	b = binary.LittleEndian.AppendUint16(b, uint16(ok.Status))
	b = binary.LittleEndian.AppendUint16(b, ok.Warnings)
	if len(ok.Info) > 0 {
		b = AppendString(b, ok.Info)
	}
	w.endPacket(b)
	w.endResult(ok.Status)
}

// BeginRows starts a result with at least one column.
func (w *Writer) BeginRows(columns *Columns) {
	w.answered = false
	w.columns = columns.count
	w.endPacket(AppendLength(w.beginPacket(), uint64(columns.count)))
	w.definitions(columns)
}

// BeginRow returns a buffer to which the caller appends the row's values, in order, and which it
// hands to EndRow. The bytes already in it are not the caller's. A row may be abandoned half-way.
func (w *Writer) BeginRow() []byte {
	b := w.beginPacket()
	if w.binary {
		// A zero byte, then the NULL bitmap, whose first two bits are reserved.
		for range 1 + (w.columns+2+7)/8 {
			b = append(b, 0)
		}
	}
	return b
}

// AppendNull makes the value at a position of the row NULL, in either format.
func (w *Writer) AppendNull(row []byte, position int) []byte {
	if !w.binary {
		return append(row, markNull)
	}
	bit := position + 2
	row[len(w.buf)+headerSize+1+bit/8] |= 1 << (bit % 8)
	return row
}

// EndRow adds the row to the result. It may block on a slow client. After an error the client is
// gone, and the handler should stop.
func (w *Writer) EndRow(row []byte) error {
	w.endPacket(row)
	if len(w.buf) < flushSize {
		return nil
	}
	return w.flush()
}

// EndRows completes the result that BeginRows started.
func (w *Writer) EndRows(status Status, warnings uint16) {
	w.endOfList(status, warnings)
	w.endResult(status)
}

// Discard takes back the unfinished result, so that the statement can run again. It reports
// false, and does nothing, if the client has been sent part of it.
func (w *Writer) Discard() bool {
	if w.resultStart < 0 {
		return false
	}
	w.buf, w.sequence = w.buf[:w.resultStart], w.resultSequence
	return true
}

// beginAnswer readies the writer for the command that has just been read.
func (w *Writer) beginAnswer() {
	w.binary, w.answered = false, false
	w.markResult()
}

func (w *Writer) markResult() {
	w.resultStart, w.resultSequence = len(w.buf), w.sequence
}

func (w *Writer) endResult(status Status) {
	w.status = status &^ (StatusMoreResults | StatusOutParams)
	w.answered = status&StatusMoreResults == 0
	w.markResult()
}

// definitions writes column definitions, and the EOF packet that older clients expect after them.
func (w *Writer) definitions(columns *Columns) {
	at := len(w.buf)
	w.buf = append(w.buf, columns.packets...)
	for at < len(w.buf) {
		length := payloadLength(w.buf[at:])
		w.buf[at+3] = w.sequence
		w.sequence++
		at += headerSize + length
	}
	if !w.omitEOF {
		w.endOfList(w.status, 0)
	}
}

// endOfList writes an EOF packet, or the OK packet that stands for it.
func (w *Writer) endOfList(status Status, warnings uint16) {
	b := append(w.beginPacket(), markEOF)
	if w.omitEOF {
		b = append(b, 0, 0, byte(status), byte(status>>8), byte(warnings), byte(warnings>>8))
	} else {
		b = append(b, byte(warnings), byte(warnings>>8), byte(status), byte(status>>8))
	}
	w.endPacket(b)
}

// fail ends the answer with an error, in place of as much of the unfinished result as is unsent.
func (w *Writer) fail(err error) {
	w.Discard()
	number, state := mysql.ERUnknownError, mysql.SSUnknownSQLState
	var message string
	if known, ok := errors.AsType[*mysql.SQLError](err); ok {
		number, message = known.Num, known.Message
		if len(known.State) == len(state) {
			state = known.State
		}
	} else {
		message = err.Error()
	}
	b := binary.LittleEndian.AppendUint16(append(w.beginPacket(), markError), uint16(number))
	b = append(append(b, '#'), state...)
	w.endPacket(append(b, truncate(message, maxMessageBytes)...))
	w.endResult(w.status)
}

// beginPacket returns the buffer with room for a header. Until endPacket, w.buf is unchanged.
func (w *Writer) beginPacket() []byte { return append(w.buf, 0, 0, 0, 0) }

func (w *Writer) endPacket(b []byte) {
	start := len(w.buf)
	length := len(b) - start - headerSize
	for length >= maxPayload {
		// Send a full packet, then put the next one's header over the last bytes that went out.
		putHeader(b[start:], maxPayload, w.sequence)
		w.sequence++
		w.buf = b[:start+headerSize+maxPayload]
		_ = w.flush() // Kept in w.err.
		w.split = true
		b, start, length = b[start+maxPayload:], 0, length-maxPayload
	}
	putHeader(b[start:], length, w.sequence)
	w.sequence++
	w.buf = b
}

func (w *Writer) flush() error {
	if w.err == nil && len(w.buf) > 0 {
		_, w.err = w.out.Write(w.buf)
	}
	w.buf, w.resultStart = w.buf[:0], -1
	return w.err
}
