// Package wal is the log that all shards of a node share, so that they share one fsync.
//
// One goroutine adds records and syncs them; Current, Release and Trim may be called from another.
// What Sync has returned from is replayed, in order, by every later Open until it is released.
package wal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"go.etcd.io/raft/v3/raftpb"

	"cellar/shard/disk"
)

// keptFrameBytes is the largest frame whose memory is kept for the next one.
const keptFrameBytes = 8 << 20

// Log appends frames of records to a series of segment files.
type Log struct {
	dir         string
	segmentSize int64

	current  *segmentFile
	number   atomic.Uint64
	frame    []byte
	sequence uint64
	// next delivers the segment after current. It is nil until one is asked for.
	next chan prepared

	// files orders the renames that recycle segments.
	files sync.Mutex
	// oldest is the first segment not yet released; free lists released ones kept for reuse.
	oldest Segment
	free   []string
}

type prepared struct {
	segment *segmentFile
	err     error
}

// maxFreeSegments bounds the disk space that waits to be reused.
const maxFreeSegments = 8

// Create makes an empty log, unless the folder holds one.
func Create(dir string) error {
	if err := disk.MakeDir(dir); err != nil {
		return err
	}
	if numbers, _, err := listFiles(dir); err != nil || len(numbers) > 0 {
		return err
	}
	first, err := prepareSegment(dir, 1, int64(headerLen))
	if err != nil {
		return err
	}
	return first.Close()
}

// Used reports whether a folder holds a log that has ever been opened.
func Used(dir string) (bool, error) {
	numbers, _, err := listFiles(dir)
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	return len(numbers) > 0 && numbers[len(numbers)-1] > 1, err
}

// Open replays a log into visit, which may keep the records, and readies it for writing.
func Open(dir string, segmentSize int64, visit func(Record) error) (*Log, error) {
	numbers, free, err := listFiles(dir)
	if err != nil {
		return nil, err
	}
	if len(numbers) == 0 {
		return nil, fmt.Errorf("%w: %s holds no segment", ErrDamaged, dir)
	}
	r := replay{visit: visit}
	for _, number := range numbers {
		if err := r.segment(segmentPath(dir, number), number); err != nil {
			return nil, err
		}
	}
	l := &Log{dir: dir, segmentSize: segmentSize, sequence: max(r.next, 1), oldest: numbers[0], free: free}
	// Writing never resumes in an old segment, where a torn frame may lie.
	if l.current, err = l.prepare(numbers[len(numbers)-1] + 1); err != nil {
		return nil, err
	}
	l.number.Store(uint64(l.current.number))
	l.frame = make([]byte, frameHeaderLen)
	return l, nil
}

// AddEntry puts a log entry in the frame that the next Sync writes.
func (l *Log) AddEntry(shard uint64, entry *raftpb.Entry) {
	l.frame = appendEntry(l.frame, shard, entry)
}

// AddHardState puts a hard state in the frame that the next Sync writes.
func (l *Log) AddHardState(shard uint64, state *raftpb.HardState) {
	l.frame = appendHardState(l.frame, shard, state)
}

// Current returns the segment that the next frame goes to.
func (l *Log) Current() Segment { return Segment(l.number.Load()) }

// Sync makes the added records durable, all or none. After an error it is unknown which, and the
// log must not be written again.
func (l *Log) Sync() error {
	if len(l.frame) == frameHeaderLen {
		return nil
	}
	s := l.current
	sealFrame(l.frame, s.salt, l.sequence)
	if err := s.Append(append(l.frame, make([]byte, aligned(len(l.frame))-len(l.frame))...)); err != nil {
		return err
	}
	l.sequence++
	if l.frame = l.frame[:frameHeaderLen]; cap(l.frame) > keptFrameBytes {
		l.frame = make([]byte, frameHeaderLen)
	}
	return l.rotate()
}

// rotate moves on to the next segment once this one is full. Commits never wait for that: while
// the next one is not ready, or cannot be made, this one grows.
func (l *Log) rotate() error {
	if l.next == nil && l.current.End() >= l.segmentSize/2 {
		next, number := make(chan prepared, 1), l.current.number+1
		l.next = next
		go func() {
			segment, err := l.prepare(number)
			next <- prepared{segment, err}
		}()
	}
	if l.current.End() < l.segmentSize-l.segmentSize/64 { // The margin keeps most frames in written blocks.
		return nil
	}
	select {
	case p := <-l.next:
		if l.next = nil; p.err == nil {
			full := l.current
			l.current = p.segment
			l.number.Store(uint64(l.current.number))
			return full.Close()
		}
	default:
	}
	return nil
}

func (l *Log) prepare(number Segment) (*segmentFile, error) {
	l.files.Lock()
	defer l.files.Unlock()
	if last := len(l.free) - 1; last >= 0 {
		if err := os.Rename(l.free[last], filepath.Join(l.dir, spareName)); err != nil {
			return nil, err
		}
		l.free = l.free[:last]
	}
	return prepareSegment(l.dir, number, l.segmentSize)
}

// Release gives up the segments before one that is still needed.
func (l *Log) Release(needed Segment) error {
	l.files.Lock()
	defer l.files.Unlock()
	// One at a time and oldest first, so that a crash leaves no gap.
	for ; l.oldest < min(needed, l.Current()); l.oldest++ {
		path := segmentPath(l.dir, l.oldest)
		if len(l.free) < maxFreeSegments {
			if err := disk.Rename(path, path+freeSuffix); err != nil {
				return err
			}
			l.free = append(l.free, path+freeSuffix)
		} else if err := errors.Join(os.Remove(path), disk.SyncDir(l.dir)); err != nil {
			return err
		}
	}
	return nil
}

// Trim removes the released segments that wait to be reused.
func (l *Log) Trim() error {
	l.files.Lock()
	defer l.files.Unlock()
	for ; len(l.free) > 0; l.free = l.free[1:] {
		if err := os.Remove(l.free[0]); err != nil {
			return err
		}
	}
	return nil
}

// Close closes the files. It writes nothing.
func (l *Log) Close() error {
	err := l.current.Close()
	if l.next != nil {
		if p := <-l.next; p.err == nil {
			err = errors.Join(err, p.segment.Close())
		}
	}
	return err
}
