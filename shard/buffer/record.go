package buffer

import (
	"encoding/binary"

	"cellar/shard/keys"
)

// record is a version in memory: timestamp u64 | link u32 | flags | value.
// The link is one more than the position in Buffer.older of the version before, or zero.
type record []byte

const (
	linkOffset      = 8
	flagsOffset     = 12
	recordHeaderLen = 13

	flagDeleted = 1
	flagLate    = 2
)

func appendRecord(dst []byte, v Version) []byte {
	var flags byte
	if v.Deleted {
		flags |= flagDeleted
	}
	if v.Late {
		flags |= flagLate
	}
	dst = binary.LittleEndian.AppendUint64(dst, uint64(v.At))
	return append(append(dst, 0, 0, 0, 0, flags), v.Value...)
}

func (r record) at() keys.Timestamp { return keys.Timestamp(binary.LittleEndian.Uint64(r)) }
func (r record) link() int          { return int(binary.LittleEndian.Uint32(r[linkOffset:])) }
func (r record) setLink(link int)   { binary.LittleEndian.PutUint32(r[linkOffset:], uint32(link)) }

func (r record) version() Version {
	flags := r[flagsOffset]
	return Version{Value: r[recordHeaderLen:], At: r.at(), Deleted: flags&flagDeleted != 0, Late: flags&flagLate != 0}
}
