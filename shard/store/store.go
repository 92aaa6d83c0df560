// Package store is one replica's ordered map, with snapshots: write buffers over a bbolt file.
//
// One goroutine applies writes and freezes the buffer, one at a time flushes, and any number read.
// A write is durable here only after its flush; until then the caller's log must hold it. Writing
// a version again changes nothing, so a log may be replayed from any earlier point.
package store

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"cellar/shard/buffer"
	"cellar/shard/disk"
	"cellar/shard/keys"
)

// Store is a map from keys to versions.
type Store struct {
	path string
	// db is replaced by Compact.
	db     atomic.Pointer[bolt.DB]
	layers atomic.Pointer[layers]
}

const (
	// growthBytes is the spare room that a file gets each time it grows.
	growthBytes     = 128 << 10
	temporarySuffix = ".tmp"
)

var stateKey = []byte("state")

func openFile(path string, flags int) (*bolt.DB, error) {
	db, err := bolt.Open(path, 0o600, &bolt.Options{
		Timeout:      time.Second,
		FreelistType: bolt.FreelistMapType,
		NoStatistics: true,
		PageSize:     4096,
		// Growing the map stops all reads, so reserve address space for it once.
		InitialMmapSize: 8 << 30,
		OpenFile: func(name string, flag int, mode os.FileMode) (*os.File, error) {
			return os.OpenFile(name, flag&^os.O_CREATE|flags, mode)
		},
	})
	if err == nil {
		db.AllocSize = growthBytes
	}
	return db, err
}

// Create makes, or replaces, an empty store whose owner has the given state.
func Create(path string, state []byte) error {
	temporary := path + temporarySuffix
	db, err := openFile(temporary, os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		for _, name := range [][]byte{stateBucket, undoBucket, dueBucket} {
			if _, err := tx.CreateBucket(name); err != nil {
				return err
			}
		}
		return putState(tx, state)
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	return disk.Rename(temporary, path)
}

func putState(tx *bolt.Tx, state []byte) error {
	return tx.Bucket(stateBucket).Put(stateKey, appendRecord(nil, stateKey, buffer.Version{Value: state}))
}

// Open opens a store, and returns the state that its last flush was given.
func Open(path string) (_ *Store, state []byte, err error) {
	s := &Store{path: path}
	s.layers.Store(newLayers(buffer.New()))
	var db *bolt.DB
	if err := guard(func() (err error) { db, err = openFile(path, 0); return err }); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	s.db.Store(db)
	_ = os.Remove(path + temporarySuffix) // A crash may have cut a compaction short.
	err = s.view(func(tx *bolt.Tx) error {
		v, err := parseRecord(stateKey, tx.Bucket(stateBucket).Get(stateKey))
		state = bytes.Clone(v.Value)
		return err
	})
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return s, state, nil
}

// Close closes the file, and loses what was not flushed.
func (s *Store) Close() error { return s.db.Load().Close() }

// guard turns the panics and memory faults by which bbolt shows damage into errors.
func guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
	}()
	return use()
}

func (s *Store) view(read func(*bolt.Tx) error) error {
	for {
		db := s.db.Load()
		err := guard(func() error { return db.View(read) })
		if err == nil || !errors.Is(err, bolterrors.ErrDatabaseNotOpen) || db == s.db.Load() {
			return err
		}
	}
}

func (s *Store) active() *buffer.Buffer { return s.layers.Load().buffers[0] }

// Put adds a version of a key.
func (s *Store) Put(key []byte, v buffer.Version) { s.active().Put(key, v) }

// Drop has the next flush remove the keys with a prefix. Nobody may read them from now on.
func (s *Store) Drop(prefix keys.Prefix) { s.active().Drop(prefix) }

// Buffered returns the memory held by the active buffer and by the frozen one.
func (s *Store) Buffered() (active, frozen int64) {
	buffers := s.layers.Load().buffers
	if len(buffers) > 1 {
		frozen = buffers[1].Size()
	}
	return buffers[0].Size(), frozen
}

// Get returns what a key holds at a timestamp, which must not be below the horizon. The value is
// appended to dst. A key that is absent comes back as deleted.
func (s *Store) Get(dst, key []byte, at keys.Timestamp) (buffer.Version, error) {
	newest, over := buffer.Version{Deleted: true}, s.layers.Load()
	for _, b := range over.buffers {
		if v, ok := b.Get(key, at); ok && v.At > newest.At {
			if newest = v; !v.Late {
				newest.Value = append(dst, v.Value...)
				return newest, nil
			}
		}
	}
	if !newest.Late && over.pastFile(key) {
		return buffer.Version{Value: dst, Deleted: true}, nil
	}
	err := s.view(func(tx *bolt.Tx) error {
		v, ok, err := over.stored(tx, key, at)
		if ok && v.At > newest.At {
			newest = v
		}
		newest.Value = append(dst, newest.Value...)
		return err
	})
	if newest.Late && over != s.layers.Load() {
		return s.Get(dst, key, at) // The tombstone that hid it may have been cleaned up since.
	}
	return newest, err
}

// stored returns the version that the file has of a key at a timestamp.
func (l *layers) stored(tx *bolt.Tx, key []byte, at keys.Timestamp) (buffer.Version, bool, error) {
	prefix, suffix := keys.PrefixOf(key), key[keys.PrefixLen:]
	var found, record, last []byte
	if bucket := tx.Bucket(key[:keys.PrefixLen]); bucket != nil {
		cursor := bucket.Cursor()
		if found, record = cursor.Seek(suffix); found == nil {
			last, _ = cursor.Last()
		}
	}
	if found == nil {
		l.noteCeiling(prefix, last)
	}
	if !bytes.Equal(found, suffix) {
		return buffer.Version{}, false, nil
	}
	return storedVersion(tx, prefix, suffix, record, at)
}

// Estimate returns about how many keys have a prefix.
func (s *Store) Estimate(prefix keys.Prefix) (count uint64, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		if bucket := tx.Bucket(prefix[:]); bucket != nil {
			count = bucket.Sequence()
		}
		return nil
	})
	// A buffered key may or may not be new, so this is off by at most a factor of three.
	for _, b := range s.layers.Load().buffers {
		count = max(count, uint64(b.Count(prefix)))
	}
	return count, err
}

// Prefixes returns the prefixes that take up room and have not been dropped.
func (s *Store) Prefixes() ([]keys.Prefix, error) {
	buffers := s.layers.Load().buffers
	held := map[keys.Prefix]bool{}
	err := s.view(func(tx *bolt.Tx) error {
		return eachPrefix(tx, func(prefix keys.Prefix, _ *bolt.Bucket) error {
			held[prefix] = true
			return nil
		})
	})
	for _, b := range slices.Backward(buffers) {
		for _, prefix := range b.Dropped() {
			delete(held, prefix)
		}
		for _, prefix := range b.Prefixes() {
			held[prefix] = true
		}
	}
	return slices.SortedFunc(maps.Keys(held), keys.Prefix.Compare), err
}

func eachPrefix(tx *bolt.Tx, visit func(keys.Prefix, *bolt.Bucket) error) error {
	return tx.ForEach(func(name []byte, bucket *bolt.Bucket) error {
		if len(name) != keys.PrefixLen {
			return nil
		}
		return visit(keys.PrefixOf(name), bucket)
	})
}
