package wire

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"
)

const (
	headerSize = 4
	// maxPayload is the most that one packet carries. A packet this long is continued by the next.
	maxPayload = 1<<24 - 1

	// maxShortLength is the largest length that is encoded as one byte.
	maxShortLength = 250

	markOK     = 0x00
	markMore   = 0x01
	markNull   = 0xfb
	markInfile = 0xfb
	markEOF    = 0xfe
	markSwitch = 0xfe
	markError  = 0xff
)

func putHeader(b []byte, length int, sequence uint8) {
	binary.LittleEndian.PutUint32(b, uint32(length)|uint32(sequence)<<24)
}

func payloadLength(header []byte) int {
	return int(binary.LittleEndian.Uint32(header) & maxPayload)
}

// AppendLength appends a length-encoded integer.
func AppendLength(b []byte, n uint64) []byte {
	switch {
	case n <= maxShortLength:
		return append(b, byte(n))
	case n < 1<<16:
		return append(b, 0xfc, byte(n), byte(n>>8))
	case n < 1<<24:
		return append(b, 0xfd, byte(n), byte(n>>8), byte(n>>16))
	}
	return binary.LittleEndian.AppendUint64(append(b, 0xfe), n)
}

// AppendString appends a length-encoded string: any value of a text row, or a string, decimal,
// bit or JSON value of a binary row.
func AppendString[S string | []byte](b []byte, s S) []byte {
	return append(AppendLength(b, uint64(len(s))), s...)
}

// BeginString starts a length-encoded string whose length is not yet known. The caller appends
// its bytes, then passes start to EndString.
func BeginString(b []byte) (_ []byte, start int) {
	return append(b, 0), len(b) + 1
}

// EndString completes the string that BeginString started.
func EndString(b []byte, start int) []byte {
	n := len(b) - start
	if n > maxShortLength {
		return widenLength(b, start)
	}
	b[start-1] = byte(n)
	return b
}

func widenLength(b []byte, start int) []byte {
	n := len(b) - start
	var space [9]byte
	length := AppendLength(space[:0], uint64(n))
	b = append(b, length[1:]...)
	copy(b[len(b)-n:], b[start:start+n])
	copy(b[start-1:], length)
	return b
}

// truncate cuts s to at most limit bytes, between characters.
func truncate(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit]
}

// decoder takes fields off the front of a payload. Past the end it yields zeros and sets short,
// so that a caller checks once, after the last field.
type decoder struct {
	rest  []byte
	short bool
}

func (d *decoder) take(n int) []byte {
	if n < 0 || n > len(d.rest) {
		d.rest, d.short = nil, true
		return nil
	}
	field := d.rest[:n:n]
	d.rest = d.rest[n:]
	return field
}

// uint reads a little-endian integer of size bytes.
func (d *decoder) uint(size int) (n uint64) {
	for i, b := range d.take(size) {
		n |= uint64(b) << (8 * i)
	}
	return n
}

// string reads a length-encoded string.
func (d *decoder) string() []byte {
	n := d.uint(1)
	switch n {
	case 0xfc:
		n = d.uint(2)
	case 0xfd:
		n = d.uint(3)
	case 0xfe:
		n = d.uint(8)
	case markNull, markError:
		return d.take(-1)
	}
	return d.take(int(min(n, uint64(len(d.rest))+1)))
}

// terminated reads up to a zero byte, or to the end, where some clients leave it out.
func (d *decoder) terminated() []byte {
	var field []byte
	field, d.rest, _ = bytes.Cut(d.rest, []byte{0})
	return field
}
