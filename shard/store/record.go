package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	bolt "go.etcd.io/bbolt"

	"cellar/shard/buffer"
	"cellar/shard/keys"
)

// ErrDamaged means that a file does not hold what was written to it.
var ErrDamaged = errors.New("the shard's file is damaged")

// The file has a bucket for each key prefix, with each key's newest record, and three more, whose
// names are shorter than a prefix and sort before all of them.
var (
	// stateBucket holds the owner's state as of the last flush.
	stateBucket = []byte{0}
	// undoBucket holds overwritten records above the horizon: key length | key | ^timestamp.
	undoBucket = []byte{0, 0}
	// dueBucket lists the keys with undo records or a tombstone, by the horizon that ends the
	// need for them: timestamp | key.
	dueBucket = []byte{0, 0, 0}
)

// A record is: checksum u32 | timestamp u64 | value. The checksum covers the key too, since
// bbolt's pages have none. The timestamp's top bit marks a tombstone.
const (
	recordHeaderLen = 12
	tombstoneBit    = 1 << 63
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(key, record []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, record[4:])
}

func appendRecord(dst, key []byte, v buffer.Version) []byte {
	stamp := uint64(v.At)
	if v.Deleted {
		stamp |= tombstoneBit
	}
	start := len(dst)
	dst = append(binary.LittleEndian.AppendUint64(append(dst, 0, 0, 0, 0), stamp), v.Value...)
	binary.LittleEndian.PutUint32(dst[start:], checksum(key, dst[start:]))
	return dst
}

func parseRecord(key, record []byte) (buffer.Version, error) {
	if len(record) < recordHeaderLen || binary.LittleEndian.Uint32(record) != checksum(key, record) {
		return buffer.Version{}, fmt.Errorf("%w: a record fails its checksum", ErrDamaged)
	}
	stamp := binary.LittleEndian.Uint64(record[4:])
	return buffer.Version{
		Value:   record[recordHeaderLen:],
		At:      keys.Timestamp(stamp &^ tombstoneBit),
		Deleted: stamp&tombstoneBit != 0,
	}, nil
}

func undoKey(prefix keys.Prefix, key []byte, at keys.Timestamp) []byte {
	undo := binary.BigEndian.AppendUint16(make([]byte, 0, keys.PrefixLen+len(key)+10), uint16(len(key)))
	return binary.BigEndian.AppendUint64(append(append(undo, prefix[:]...), key...), ^uint64(at))
}

// seekUndo finds a key's newest undo record at or before a timestamp.
func seekUndo(tx *bolt.Tx, prefix keys.Prefix, key []byte, at keys.Timestamp) (undo, record []byte) {
	wanted := undoKey(prefix, key, at)
	undo, record = tx.Bucket(undoBucket).Cursor().Seek(wanted)
	if !bytes.HasPrefix(undo, wanted[:len(wanted)-8]) {
		return nil, nil
	}
	return undo, record
}

// storedVersion returns the version that a key with this newest record has at a timestamp.
func storedVersion(tx *bolt.Tx, prefix keys.Prefix, key, record []byte, at keys.Timestamp) (buffer.Version, bool, error) {
	v, err := parseRecord(key, record)
	if err != nil || v.At <= at {
		return v, err == nil, err
	}
	undo, record := seekUndo(tx, prefix, key, at)
	if undo == nil {
		return buffer.Version{}, false, nil
	}
	v, err = parseRecord(undo, record)
	return v, err == nil, err
}
