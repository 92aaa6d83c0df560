// Package ops encodes changes to the key space. One encoding serves a transaction's pending
// writes, a log entry, the outbox and a shipment, so a write is encoded once.
package ops

import (
	"encoding/binary"
	"errors"

	"cellar/shard/keys"
)

// Op is one change.
type Op struct {
	Key, Value []byte
	Delete     bool
	// Origin, if set, is the key of the row that the change is derived from, and makes it
	// deferred: it commits in Origin's shard, and reaches another shard through the outbox.
	Origin []byte
	// At, if set, is the timestamp that a shipped change takes in place of its commit's.
	At keys.Timestamp
	// Drop removes every key that has Key's prefix, for all snapshots.
	Drop bool
}

// An op is its flags, then whichever of these it has: at (u64), origin, key, value. The last three
// start with a uvarint length.
const (
	flagDelete = 1 << iota
	flagOrigin
	flagAt
	flagDrop
	flagsEnd
)

// ErrMalformed means that bytes do not hold an op.
var ErrMalformed = errors.New("malformed write")

// Append encodes an op after dst.
func Append(dst []byte, op Op) []byte {
	start := len(dst)
	dst = append(dst, 0)
	if op.At != 0 {
		dst[start] |= flagAt
		dst = binary.LittleEndian.AppendUint64(dst, uint64(op.At))
	}
	if op.Origin != nil {
		dst[start] |= flagOrigin
		dst = appendBytes(dst, op.Origin)
	}
	dst = appendBytes(dst, op.Key)
	switch {
	case op.Drop:
		dst[start] |= flagDrop
	case op.Delete:
		dst[start] |= flagDelete
	default:
		dst = appendBytes(dst, op.Value)
	}
	return dst
}

func appendBytes(dst, b []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(b))), b...)
}

// Reader decodes a series of ops, which share the memory of the encoded bytes.
type Reader struct {
	// Op is the op that Next last read.
	Op   Op
	rest []byte
	err  error
}

// Read starts before the first op of data.
func Read(data []byte) Reader { return Reader{rest: data} }

// Next reads one op, and reports whether there was one.
func (r *Reader) Next() bool {
	if len(r.rest) == 0 || r.err != nil {
		return false
	}
	flags := r.take(1)[0]
	r.Op = Op{Delete: flags&flagDelete != 0, Drop: flags&flagDrop != 0}
	if flags&flagAt != 0 {
		if at := r.take(8); at != nil {
			r.Op.At = keys.Timestamp(binary.LittleEndian.Uint64(at))
		}
	}
	if flags&flagOrigin != 0 {
		r.Op.Origin = r.bytes()
	}
	r.Op.Key = r.bytes()
	if flags&(flagDelete|flagDrop) == 0 {
		r.Op.Value = r.bytes()
	}
	if flags >= flagsEnd || len(r.Op.Key) < keys.PrefixLen {
		r.err = ErrMalformed
	}
	return r.err == nil
}

// Remaining returns how many bytes follow the op last read.
func (r *Reader) Remaining() int { return len(r.rest) }

// Err tells why Next stopped early, if it did.
func (r *Reader) Err() error { return r.err }

func (r *Reader) bytes() []byte {
	length, n := binary.Uvarint(r.rest)
	if n <= 0 {
		r.err = ErrMalformed
		return nil
	}
	r.rest = r.rest[n:]
	return r.take(length)
}

func (r *Reader) take(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.err = ErrMalformed
		return nil
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}
