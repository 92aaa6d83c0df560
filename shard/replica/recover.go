package replica

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"cellar/shard/keys"
	"cellar/shard/locks"
	"cellar/shard/store"
	"cellar/shard/wal"
)

// state is what a flush saves beside the data: all that the log up to Applied would have told.
// The JSON names are file format.
type state struct {
	Descriptor Descriptor     `json:"descriptor"`
	Replica    uint64         `json:"replica"`
	Applied    position       `json:"applied"`
	Term       uint64         `json:"term"`
	Vote       uint64         `json:"vote"`
	Horizon    keys.Timestamp `json:"horizon"`
	LastCommit keys.Timestamp `json:"last_commit"`
	Outbox     []Owed         `json:"outbox,omitempty"`
}

func createReplica(path string, descriptor Descriptor) error {
	encoded, err := json.Marshal(state{
		Descriptor: descriptor, Replica: descriptor.Voters[0], Applied: position{Index: 1, Term: 1}, Term: 1,
	})
	if err != nil {
		return err
	}
	return store.Create(path, encoded)
}

// openReplica brings a replica back to its last flush.
func (h *Host) openReplica(path string) (*Replica, error) {
	file, encoded, err := store.Open(path)
	if err != nil {
		return nil, err
	}
	var s state
	r := &Replica{host: h, store: file, locks: locks.NewTable(&h.waits), entries: raft.NewMemoryStorage()}
	if err = json.Unmarshal(encoded, &s); err == nil {
		err = r.restore(s)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	return r, nil
}

func (r *Replica) restore(s state) (err error) {
	r.descriptor, r.id, r.applied, r.lastCommit = s.Descriptor, s.Replica, s.Applied, s.LastCommit
	r.horizon.Store(uint64(s.Horizon))
	for _, owed := range s.Outbox {
		r.host.budget.add(r.outbox.apply(0, owed))
	}
	r.nextCleanup, err = r.store.NextCleanup()
	return errors.Join(err,
		r.entries.ApplySnapshot(&raftpb.Snapshot{Metadata: &raftpb.SnapshotMetadata{
			Index: &s.Applied.Index, Term: &s.Applied.Term, ConfState: &raftpb.ConfState{Voters: s.Descriptor.Voters},
		}}),
		r.entries.SetHardState(&raftpb.HardState{Term: &s.Term, Vote: &s.Vote, Commit: &s.Applied.Index}))
}

// replay takes in a log record, unless the file already accounts for it.
func (r *Replica) replay(record wal.Record) error {
	var err error
	if record.Entry != nil {
		index := record.Entry.GetIndex()
		if index <= r.applied.Index {
			return nil
		}
		if last, _ := r.entries.LastIndex(); index > last+1 {
			return fmt.Errorf("%w: shard %d lacks entries %d to %d", wal.ErrDamaged, r.descriptor.ID, last+1, index-1)
		}
		err = r.entries.Append([]*raftpb.Entry{record.Entry})
	} else {
		known, _, _ := r.entries.InitialState()
		logged := record.HardState
		if logged.GetTerm() < known.GetTerm() || (logged.GetTerm() == known.GetTerm() && known.GetVote() != raft.None) {
			return nil
		}
		logged.Commit = new(max(logged.GetCommit(), known.GetCommit()))
		err = r.entries.SetHardState(logged)
	}
	if r.logFrom == 0 {
		r.logFrom = record.Segment
	}
	return err
}

// campaign starts an election, which a sole voter wins. Its first entry commits all earlier ones.
func (r *Replica) campaign() (err error) {
	r.raft, err = raft.NewRawNode(&raft.Config{
		ID:              r.id,
		ElectionTick:    10,
		HeartbeatTick:   1,
		Storage:         r.entries,
		Applied:         r.applied.Index,
		MaxSizePerMsg:   1 << 20,
		MaxInflightMsgs: 256,
		PreVote:         true,
		CheckQuorum:     true,
		// Applying everything at once lets the replayed log go in one piece.
		MaxCommittedSizePerReady: math.MaxUint64,
		Logger:                   &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
	})
	if err != nil {
		return err
	}
	return r.raft.Campaign()
}

// checkLeading confirms that the replica may serve: it leads, and has applied an entry of its own term.
func (r *Replica) checkLeading() error {
	if err := r.Err(); err != nil {
		return err
	}
	if status := r.raft.BasicStatus(); status.RaftState != raft.StateLeader || r.applied.Term != status.GetTerm() {
		return fmt.Errorf("shard %d has no leader", r.descriptor.ID)
	}
	return nil
}
