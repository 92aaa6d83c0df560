package wal

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"testing"

	"go.etcd.io/raft/v3/raftpb"
)

const testSegmentSize = 1024

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func payloadOf(index uint64) []byte { return bytes.Repeat([]byte{byte(index)}, 20+int(index%7)) }

// reopen returns the log and the indexes of the entries that it replayed.
func reopen(t *testing.T, dir string) (*Log, []uint64, error) {
	t.Helper()
	var indexes []uint64
	l, err := Open(dir, testSegmentSize, func(r Record) error {
		if !bytes.Equal(r.Entry.Data, payloadOf(r.Entry.GetIndex())) || r.Shard != 7 || r.Entry.GetTerm() != 2 {
			t.Errorf("replayed a record that was not written: %v", r)
		}
		indexes = append(indexes, r.Entry.GetIndex())
		return nil
	})
	return l, indexes, err
}

func write(t *testing.T, l *Log, index uint64) {
	t.Helper()
	l.AddEntry(7, &raftpb.Entry{Term: new(uint64(2)), Index: &index, Data: payloadOf(index)})
	must(t, l.Sync())
}

func newLog(t *testing.T) (*Log, string) {
	t.Helper()
	dir := t.TempDir()
	must(t, Create(dir))
	l, _, err := reopen(t, dir)
	must(t, err)
	return l, dir
}

func TestRecycledSegmentsReplayOnlyWhatIsKept(t *testing.T) {
	l, dir := newLog(t)
	var kept []uint64
	segmentOf := map[uint64]Segment{}
	for index := uint64(1); l.Current() < 20; index++ {
		segmentOf[index] = l.Current()
		kept = append(kept, index)
		write(t, l, index)
		must(t, l.Release(l.Current()-1))
	}
	kept = slices.DeleteFunc(kept, func(index uint64) bool { return segmentOf[index] < l.Current()-1 })
	must(t, l.Close())
	l, got, err := reopen(t, dir)
	must(t, err)
	must(t, l.Close())
	if len(kept) == 0 || !slices.Equal(got, kept) {
		t.Fatalf("replayed %v, want %v", got, kept)
	}
}

// spoil writes three frames, and passes each byte offset of one of them to change.
func spoil(t *testing.T, frame int, change func(data []byte, at int), check func(dir string)) {
	l, dir := newLog(t)
	var starts []int
	for index := range uint64(3) {
		starts = append(starts, int(l.current.End()))
		write(t, l, index+1)
	}
	must(t, l.Close())
	data, err := os.ReadFile(segmentPath(dir, l.Current()))
	must(t, err)
	for at := starts[frame]; at < starts[frame]+frameHeaderLen+5+len(payloadOf(uint64(frame+1))); at++ {
		copyDir, spoiled := t.TempDir(), bytes.Clone(data)
		change(spoiled, at)
		must(t, os.WriteFile(segmentPath(copyDir, 1), spoiled, 0o600))
		check(copyDir)
	}
}

func TestTornTailIsDroppedAndWritingResumes(t *testing.T) {
	spoil(t, 2, func(data []byte, at int) { clear(data[at:]) }, func(dir string) {
		l, got, err := reopen(t, dir)
		must(t, err)
		write(t, l, 9)
		must(t, l.Close())
		l, again, err := reopen(t, dir)
		must(t, err)
		must(t, l.Close())
		if !slices.Equal(got, []uint64{1, 2}) || !slices.Equal(again, []uint64{1, 2, 9}) {
			t.Fatalf("replayed %v and then %v", got, again)
		}
	})
}

func TestDamageBeforeTheTailIsReported(t *testing.T) {
	for frame := range 2 {
		spoil(t, frame, func(data []byte, at int) { data[at] ^= 0x10 }, func(dir string) {
			if _, _, err := reopen(t, dir); !errors.Is(err, ErrDamaged) {
				t.Fatalf("got %v, want ErrDamaged", err)
			}
		})
	}
}

func TestMissingSegmentIsReported(t *testing.T) {
	l, dir := newLog(t)
	for index := uint64(1); l.Current() < 6; index++ {
		write(t, l, index)
	}
	must(t, l.Close())
	must(t, os.Remove(segmentPath(dir, 3)))
	if _, _, err := reopen(t, dir); !errors.Is(err, ErrDamaged) {
		t.Fatalf("got %v, want ErrDamaged", err)
	}
}
