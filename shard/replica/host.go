package replica

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cellar/shard/disk"
	"cellar/shard/keys"
	"cellar/shard/locks"
	"cellar/shard/oracle"
	"cellar/shard/wal"
)

const (
	logFolder    = "log"
	shardsFolder = "shards"
	shardSuffix  = ".db"

	minSegmentSize = 64 << 10
	maxSegmentSize = 16 << 20
)

// Config says where a host keeps its replicas and what it may use.
type Config struct {
	Dir string
	// BufferBytes is the memory for all write buffers together.
	BufferBytes int64
	Oracle      *oracle.Oracle
	Logger      *slog.Logger
}

// Host runs a node's replicas.
//
// Their Raft groups advance together in rounds: seal each waiting batch, append all entries to the
// log, sync once, apply, answer. One round runs at a time, so between rounds the log holds nothing
// that is not applied, and that is when buffers are frozen and the horizon is worked out. A
// goroutine per group was rejected: it costs two hand-offs per commit, and memory per idle shard.
type Host struct {
	oracle   *oracle.Oracle
	logger   *slog.Logger
	log      *wal.Log
	replicas []*Replica
	waits    locks.Graph

	budget budget
	// A buffer is flushed at flushAbove bytes, or when it holds back keptSegments of the log.
	flushAbove   int64
	keptSegments wal.Segment

	// mu guards the replicas that wait for a round, and whether someone runs one or a timer will.
	mu               sync.Mutex
	waiting          []*Replica
	running, watched bool
	gathering        gathering

	// roundMu is held through a round, and guards what follows and each replica's Raft state.
	roundMu sync.Mutex
	horizon keys.Timestamp
	spare   []*Replica
	steps   []step

	// flushMu lets one flush run at a time. It is taken before roundMu.
	flushMu     sync.Mutex
	flushWanted chan struct{}

	closing chan struct{}
	upkeep  sync.WaitGroup
}

// Exists reports whether a folder holds a log or a shard that has been written to.
func Exists(dir string) (bool, error) {
	if used, err := wal.Used(filepath.Join(dir, logFolder)); used || err != nil {
		return used, err
	}
	files, _ := os.ReadDir(filepath.Join(dir, shardsFolder))
	for _, file := range files {
		if strings.HasSuffix(file.Name(), shardSuffix) {
			r, err := new(Host).openReplica(filepath.Join(dir, shardsFolder, file.Name()))
			if err != nil {
				return false, err
			}
			if err := r.store.Close(); err != nil || r.applied.Index > 1 {
				return true, err
			}
		}
	}
	return false, nil
}

// Create makes the files of a new node with empty shards. It may be repeated after a crash.
func Create(dir string, shards []Descriptor) error {
	if err := disk.MakeDir(filepath.Join(dir, shardsFolder)); err != nil {
		return err
	}
	for _, d := range shards {
		if err := createReplica(filepath.Join(dir, shardsFolder, fmt.Sprint(d.ID, shardSuffix)), d); err != nil {
			return err
		}
	}
	return wal.Create(filepath.Join(dir, logFolder))
}

// Open recovers a node's replicas, and returns once they serve.
func Open(config Config) (*Host, error) {
	segmentSize := min(max(config.BufferBytes/16, minSegmentSize), maxSegmentSize)
	h := &Host{
		oracle: config.Oracle, logger: config.Logger,
		budget:     budget{limit: config.BufferBytes},
		flushAbove: config.BufferBytes / 4, keptSegments: wal.Segment(max(config.BufferBytes/segmentSize, 2)),
		flushWanted: make(chan struct{}, 1),
		closing:     make(chan struct{}),
	}
	if err := h.recover(config.Dir, segmentSize); err != nil {
		return nil, errors.Join(err, h.closeFiles())
	}
	h.upkeep.Go(h.runUpkeep)
	return h, nil
}

func (h *Host) recover(dir string, segmentSize int64) error {
	files, err := os.ReadDir(filepath.Join(dir, shardsFolder))
	if err != nil {
		return err
	}
	byID := map[uint64]*Replica{}
	for _, file := range files {
		if strings.HasSuffix(file.Name(), shardSuffix) {
			r, err := h.openReplica(filepath.Join(dir, shardsFolder, file.Name()))
			if err != nil {
				return err
			}
			h.replicas, byID[r.descriptor.ID] = append(h.replicas, r), r
		}
	}
	slices.SortFunc(h.replicas, func(a, b *Replica) int { return a.descriptor.Rows.Start.Compare(b.descriptor.Rows.Start) })
	h.log, err = wal.Open(filepath.Join(dir, logFolder), segmentSize, func(record wal.Record) error {
		if r := byID[record.Shard]; r != nil {
			return r.replay(record)
		}
		return fmt.Errorf("the file of shard %d is missing", record.Shard)
	})
	if err != nil {
		return err
	}
	for _, r := range h.replicas {
		if err := r.campaign(); err != nil {
			return err
		}
	}
	h.drive(h.replicas)
	for _, r := range h.replicas {
		if err := r.checkLeading(); err != nil {
			return err
		}
		h.oracle.Observe(r.lastCommit)
	}
	return nil
}

// Replicas returns the replicas in key order.
func (h *Host) Replicas() []*Replica { return h.replicas }

// LockWaits returns how many transactions wait for a lock.
func (h *Host) LockWaits() int { return h.waits.Waiting() }

// Close stops the host. With flush it first empties the buffers, so that the next start has
// nothing to replay. Later calls to a replica fail with ErrClosed.
func (h *Host) Close(flush bool) (err error) {
	close(h.closing)
	h.upkeep.Wait()
	for _, r := range h.replicas {
		if flush {
			err = errors.Join(err, r.Flush())
		}
	}
	h.roundMu.Lock()
	for _, r := range h.replicas {
		r.failure.CompareAndSwap(nil, &ErrClosed)
	}
	h.roundMu.Unlock()
	return errors.Join(err, h.closeFiles())
}

func (h *Host) closeFiles() (err error) {
	for _, r := range h.replicas {
		err = errors.Join(err, r.store.Close())
	}
	if h.log != nil {
		err = errors.Join(err, h.log.Close())
	}
	return err
}
