package catalog

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// AppendKey appends the key of a cell, which is not nil. A prefix above zero keeps only that many
// bytes of a binary string, or weights of text, so that equal texts have equal prefixes.
func (t *Type) AppendKey(dst, cell []byte, prefix int) []byte {
	switch t.form() {
	case signedForm:
		return appendIntegerKey(dst, cell, isNegative(cell))
	case unsignedForm:
		return appendIntegerKey(dst, cell, false)
	case floatForm:
		return appendFloatKey(dst, Float(cell))
	case textForm:
		return CollationOf(t.Collation).appendKey(dst, cell, prefix)
	default:
		if prefix > 0 && prefix < len(cell) {
			cell = cell[:prefix]
		}
		return appendBytesKey(dst, cell)
	}
}

// CompareCells orders two cells as their keys do, without building them. NULL comes first.
func (t *Type) CompareCells(a, b []byte) int {
	switch {
	case a == nil && b == nil:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	}
	switch t.form() {
	case signedForm:
		switch negative := isNegative(a); {
		case negative != isNegative(b):
			return cmp.Compare(int8(a[0]), int8(b[0]))
		case negative:
			return cmp.Or(cmp.Compare(len(b), len(a)), bytes.Compare(a, b))
		}
		fallthrough
	case unsignedForm:
		return cmp.Or(cmp.Compare(len(a), len(b)), bytes.Compare(a, b))
	case floatForm:
		return cmp.Compare(Float(a), Float(b))
	case textForm:
		return CollationOf(t.Collation).Compare(a, b)
	default:
		return bytes.Compare(a, b)
	}
}

// Slot hashes the keys of a row's partitioning columns into one of slots.
func Slot(encodedColumns []byte, slots int) int {
	return int(xxhash.Sum64(encodedColumns) % uint64(slots))
}

// appendIntegerKey writes a byte that grows with the number's sign and length, then its
// significant bytes. A number has the same key in every integer type.
func appendIntegerKey(dst, cell []byte, negative bool) []byte {
	if negative {
		if cell[0] == 0xff {
			cell = cell[1:]
		}
		return append(append(dst, byte(0x7f-len(cell))), cell...)
	}
	if cell[0] == 0 {
		cell = cell[1:]
	}
	return append(append(dst, byte(0x80+len(cell))), cell...)
}

func appendFloatKey(dst []byte, v float64) []byte {
	const sign = 1 << 63
	key := math.Float64bits(v) | sign // which also gives -0 the key of 0
	if v < 0 {
		key = ^key
	}
	return binary.BigEndian.AppendUint64(dst, key)
}

// appendBytesKey ends a string with 0, and so writes its bytes 0 and 1 as 1 1 and 1 2.
func appendBytesKey(dst, s []byte) []byte {
	for _, b := range s {
		if b <= 1 {
			dst = append(dst, 1, b+1)
		} else {
			dst = append(dst, b)
		}
	}
	return append(dst, 0)
}

// bytesFor returns how many bytes tell n things apart.
func bytesFor(n int32) int { return (bits.Len32(uint32(n-1)) + 7) / 8 }
