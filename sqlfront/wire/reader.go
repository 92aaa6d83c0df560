package wire

import (
	"io"
	"net"
	"slices"
	"time"
)

// reader cuts the client's stream into payloads.
type reader struct {
	conn       net.Conn
	buf        []byte
	start, end int // the unread part of buf
	limit      int // the longest payload accepted
	// timeout bounds each wait for the rest of a payload. Zero leaves the connection's deadline alone.
	timeout time.Duration
}

// await blocks, for as long as it takes, until the client has sent something.
func (r *reader) await() error {
	if r.start < r.end {
		return nil
	}
	n, err := io.ReadAtLeast(r.conn, r.buf, 1)
	r.start, r.end = 0, n
	return err
}

// next returns the next payload, which is valid until the following call. It checks and advances
// the sequence number.
func (r *reader) next(sequence *uint8) ([]byte, error) {
	var joined []byte
	for {
		header, err := r.take(headerSize)
		if err != nil {
			return nil, err
		}
		length, inOrder := payloadLength(header), header[3] == *sequence
		*sequence = header[3] + 1
		switch {
		case !inOrder:
			return nil, errOutOfOrder
		case len(joined)+length > r.limit:
			r.skip(length, sequence)
			return nil, errPacketTooLarge
		case joined == nil && length <= len(r.buf):
			return r.take(length)
		}
		if joined, err = r.appendTo(joined, length); err != nil || length < maxPayload {
			return joined, err
		}
	}
}

// take returns the next n bytes, where n fits in the buffer.
func (r *reader) take(n int) ([]byte, error) {
	if r.end-r.start < n {
		r.start, r.end = 0, copy(r.buf, r.buf[r.start:r.end])
		for r.end < n {
			got, err := r.read(r.buf[r.end:])
			if r.end += got; err != nil && r.end < n {
				return nil, err
			}
		}
	}
	r.start += n
	return r.buf[r.start-n : r.start : r.start], nil
}

// appendTo appends the next n bytes to b. It grows b as they arrive, so that a header alone cannot
// claim memory.
func (r *reader) appendTo(b []byte, n int) ([]byte, error) {
	buffered := min(n, r.end-r.start)
	b = append(b, r.buf[r.start:r.start+buffered]...)
	r.start += buffered
	for n -= buffered; n > 0; {
		if len(b) == cap(b) {
			b = slices.Grow(b, min(n, max(3*len(b), maxKeptBuffer)))
		}
		got, err := r.read(b[len(b):min(len(b)+n, cap(b))])
		b, n = b[:len(b)+got], n-got
		if err != nil && n > 0 {
			return nil, err
		}
	}
	return b, nil
}

// skip drops the rest of a payload that is too long, starting with a packet of the given length.
// A client reads nothing until it has sent everything, so it would otherwise see a broken pipe
// instead of the reason.
func (r *reader) skip(length int, sequence *uint8) {
	const mostPackets = 1<<30/maxPayload + 1 // No client sends more than 1 GiB.
	for range mostPackets {
		for left := length; left > 0; left -= len(r.buf) {
			if _, err := r.take(min(left, len(r.buf))); err != nil {
				return
			}
		}
		if length < maxPayload {
			return
		}
		header, err := r.take(headerSize)
		if err != nil {
			return
		}
		length, *sequence = payloadLength(header), header[3]+1
	}
}

func (r *reader) read(p []byte) (int, error) {
	if r.timeout > 0 {
		// A deadline fails only on a closed connection, which Read reports.
		_ = r.conn.SetReadDeadline(time.Now().Add(r.timeout))
		defer func() { _ = r.conn.SetReadDeadline(time.Time{}) }()
	}
	return r.conn.Read(p)
}
