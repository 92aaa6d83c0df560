package wal

import (
	"encoding/binary"
	"errors"

	"go.etcd.io/raft/v3/raftpb"
)

// Record is one shard's log entry or hard state. Exactly one of the two is set.
type Record struct {
	Shard     uint64
	Entry     *raftpb.Entry
	HardState *raftpb.HardState
	// Segment is where replay found the record.
	Segment Segment
}

// A record is five uvarints, and then an entry's data:
//
//	entry:      1 + entry type | shard | term | index | data length
//	hard state: 0              | shard | term | vote  | commit index
const kindHardState = 0

type recordHeader [5]uint64

var errBadRecord = errors.New("malformed record")

func (h recordHeader) appendTo(dst []byte) []byte {
	for _, n := range h {
		dst = binary.AppendUvarint(dst, n)
	}
	return dst
}

func appendEntry(dst []byte, shard uint64, e *raftpb.Entry) []byte {
	header := recordHeader{1 + uint64(e.GetType()), shard, e.GetTerm(), e.GetIndex(), uint64(len(e.Data))}
	return append(header.appendTo(dst), e.Data...)
}

func appendHardState(dst []byte, shard uint64, s *raftpb.HardState) []byte {
	return recordHeader{kindHardState, shard, s.GetTerm(), s.GetVote(), s.GetCommit()}.appendTo(dst)
}

// parseRecord returns the record that starts data, sharing its memory, and what follows it.
func parseRecord(data []byte) (Record, []byte, error) {
	var h recordHeader
	for i := range h {
		value, n := binary.Uvarint(data)
		if n <= 0 {
			return Record{}, nil, errBadRecord
		}
		h[i], data = value, data[n:]
	}
	if h[0] == kindHardState {
		return Record{Shard: h[1], HardState: &raftpb.HardState{Term: &h[2], Vote: &h[3], Commit: &h[4]}}, data, nil
	}
	if h[4] > uint64(len(data)) {
		return Record{}, nil, errBadRecord
	}
	entry := &raftpb.Entry{Type: new(raftpb.EntryType(h[0] - 1)), Term: &h[2], Index: &h[3], Data: data[:h[4]]}
	return Record{Shard: h[1], Entry: entry}, data[h[4]:], nil
}
