package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	bolt "go.etcd.io/bbolt"

	"cellar/shard/buffer"
	"cellar/shard/keys"
)

// A flush is a series of bbolt transactions, each over a run of sorted keys. That touches no more
// leaves than one transaction would, but bounds its memory and the time for which its fsync can
// hold up the log's. Only the last one records the owner's state, so a crash replays them all.
const (
	stepKeys  = 16 << 10
	stepBytes = 8 << 20
	// stepSeeks bounds the keys that land away from the one before, and so dirty a page of their own.
	stepSeeks = 4 << 10
)

// Freeze sets the active buffer aside for Flush. The flush before must have succeeded.
func (s *Store) Freeze() { s.layers.Store(newLayers(buffer.New(), s.active())) }

// Flush makes the frozen buffer durable, with the owner's state as of Freeze, and discards the
// versions that no read at or above the horizon can see. After an error it can be tried again.
func (s *Store) Flush(horizon keys.Timestamp, state []byte) error {
	frozen := s.layers.Load().buffers[1]
	f := flush{frozen: frozen, horizon: horizon, dropped: frozen.Dropped()}
	for _, prefix := range frozen.Prefixes() {
		f.spans = append(f.spans, prefix.Span())
	}
	for done := false; !done; {
		err := guard(func() error {
			return s.db.Load().Update(func(tx *bolt.Tx) (err error) {
				if done, err = f.step(tx); err != nil || !done {
					return err
				}
				return putState(tx, state)
			})
		})
		if err != nil {
			return err
		}
	}
	s.layers.Store(newLayers(s.active()))
	return nil
}

// NextCleanup returns the horizon at which a flush would free old versions, or zero if there are none.
func (s *Store) NextCleanup() (at keys.Timestamp, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		if due, _ := tx.Bucket(dueBucket).Cursor().First(); due != nil {
			at = keys.Timestamp(binary.BigEndian.Uint64(due))
		}
		return nil
	})
	return at, err
}

type flush struct {
	frozen  *buffer.Buffer
	horizon keys.Timestamp
	dropped []keys.Prefix
	// spans is what is left to write.
	spans   []keys.Span
	cleaned bool

	tx *bolt.Tx
	// records backs the values of the open transaction, which bbolt does not copy.
	records     []byte
	keys, seeks int
	// undo and due collect the open transaction's puts to those buckets.
	undo, due []pair
}

type pair struct{ key, value []byte }

func (f *flush) full() bool {
	return f.keys >= stepKeys || f.seeks >= stepSeeks || len(f.records) >= stepBytes
}

func (f *flush) step(tx *bolt.Tx) (done bool, err error) {
	f.tx, f.records, f.keys, f.seeks = tx, f.records[:0], 0, 0
	// Cleaning comes first: a key deleted outright must leave no undo record behind.
	if !f.cleaned {
		if err := f.clean(); err != nil || f.full() {
			return false, err
		}
		f.cleaned = true
	}
	if err := f.dropBuckets(); err != nil {
		return false, err
	}
	for len(f.spans) > 0 && !f.full() {
		if err := f.writeSpan(); err != nil {
			return false, err
		}
	}
	if err := putSorted(tx.Bucket(undoBucket), &f.undo); err != nil {
		return false, err
	}
	return len(f.spans) == 0, putSorted(tx.Bucket(dueBucket), &f.due)
}

// putSorted spares bbolt the quadratic cost of unsorted puts.
func putSorted(bucket *bolt.Bucket, pairs *[]pair) error {
	slices.SortFunc(*pairs, func(a, b pair) int { return bytes.Compare(a.key, b.key) })
	for _, p := range *pairs {
		if err := bucket.Put(p.key, p.value); err != nil {
			return err
		}
	}
	*pairs = (*pairs)[:0]
	return nil
}

// clean removes the undo records and tombstones that the horizon has passed.
func (f *flush) clean() error {
	var passed [][]byte
	cursor := f.tx.Bucket(dueBucket).Cursor()
	for due, _ := cursor.First(); due != nil && !f.full(); due, _ = cursor.Next() {
		if keys.Timestamp(binary.BigEndian.Uint64(due)) > f.horizon {
			break
		}
		passed = append(passed, due)
		f.seeks++
	}
	// Deleting under a cursor skips keys, so all are found before any is removed.
	var undone [][]byte
	for _, due := range passed {
		at, key := keys.Timestamp(binary.BigEndian.Uint64(due)), due[8:]
		from := undoKey(keys.PrefixOf(key), key[keys.PrefixLen:], at-1)
		cursor := f.tx.Bucket(undoBucket).Cursor()
		for undo, _ := cursor.Seek(from); bytes.HasPrefix(undo, from[:len(from)-8]); undo, _ = cursor.Next() {
			undone = append(undone, undo)
		}
		if err := f.removeTombstone(key); err != nil {
			return err
		}
	}
	if err := deleteAll(f.tx.Bucket(undoBucket), undone); err != nil {
		return err
	}
	return deleteAll(f.tx.Bucket(dueBucket), passed)
}

func deleteAll(bucket *bolt.Bucket, keys [][]byte) error {
	for _, key := range keys {
		if err := bucket.Delete(key); err != nil {
			return err
		}
	}
	return nil
}

func (f *flush) removeTombstone(key []byte) error {
	bucket, suffix := f.tx.Bucket(key[:keys.PrefixLen]), key[keys.PrefixLen:]
	if _, rewritten := f.frozen.Get(key, keys.Latest); rewritten || bucket == nil {
		return nil
	}
	record := bucket.Get(suffix)
	if record == nil {
		return nil
	}
	if v, err := parseRecord(suffix, record); err != nil || !v.Deleted || v.At > f.horizon {
		return err
	}
	return bucket.Delete(suffix)
}

func (f *flush) dropBuckets() error {
	for _, prefix := range f.dropped {
		if f.tx.Bucket(prefix[:]) == nil {
			continue
		}
		if err := f.tx.DeleteBucket(prefix[:]); err != nil {
			return err
		}
	}
	f.dropped = nil
	return nil
}

// writeSpan writes keys of the first span until it ends or the transaction is full.
func (f *flush) writeSpan() error {
	prefix := f.spans[0].Prefix()
	bucket, err := f.tx.CreateBucketIfNotExists(prefix[:])
	if err != nil {
		return err
	}
	w := bucketWriter{flush: f, prefix: prefix, bucket: bucket, cursor: bucket.Cursor(), live: bucket.Sequence()}
	var last []byte
	f.frozen.Histories(f.spans[0], f.horizon, func(key []byte, versions []buffer.Version) bool {
		if err = w.write(key, versions); err == nil && f.full() {
			last = key
		}
		return err == nil && last == nil
	})
	if err != nil {
		return err
	}
	if last != nil {
		f.spans[0] = f.spans[0].Past(last, false)
	} else {
		f.spans = f.spans[1:]
	}
	// Long runs of new keys are appends, to the bucket or to a part of it: nothing will come
	// between them, so their pages are filled.
	if 16*w.appended >= 15*w.written {
		bucket.FillPercent = 1
	}
	return bucket.SetSequence(w.live)
}

// bucketWriter merges buffered versions into one bucket, within one transaction.
type bucketWriter struct {
	*flush
	prefix keys.Prefix
	bucket *bolt.Bucket
	cursor *bolt.Cursor
	// live counts the bucket's keys that are not deleted.
	live uint64
	// successor is the first stored key after the one last written, if known.
	successor         []byte
	knowsSuccessor    bool
	written, appended int
}

// stored returns a key's record. Keys come in order, so most of a run needs no search.
func (w *bucketWriter) stored(key []byte) []byte {
	if w.knowsSuccessor && (w.successor == nil || bytes.Compare(key, w.successor) < 0) {
		w.appended++
		return nil
	}
	if !w.knowsSuccessor || !bytes.Equal(key, w.successor) {
		w.seeks++
	}
	found, record := w.cursor.Seek(key)
	w.knowsSuccessor = true
	if !bytes.Equal(found, key) {
		w.successor = found
		return nil
	}
	w.successor, _ = w.cursor.Next()
	return record
}

func (w *bucketWriter) write(key []byte, versions []buffer.Version) error {
	w.keys++
	w.written++
	record, buffered := w.stored(key), versions[0].At
	if record != nil {
		stored, err := parseRecord(key, record)
		if err != nil {
			return err
		}
		if !stored.Deleted {
			w.live--
		}
		// A shipped or replayed version can be older than the stored one, or be that one again.
		place, again := slices.BinarySearchFunc(versions, stored.At, func(v buffer.Version, at keys.Timestamp) int {
			return cmp.Compare(at, v.At)
		})
		if !again && (place == 0 || versions[place-1].At > w.horizon) {
			versions = slices.Insert(versions, place, stored)
		}
	}
	newest := versions[0]
	// A tombstone that hides a late write must outlast the buffer in which readers find that write.
	lasting := newest.At > w.horizon || newest.At > buffered
	if newest.At <= w.horizon {
		versions = versions[:1]
	}
	if lasting {
		w.keepHistory(key, versions)
	}
	if !newest.Deleted {
		w.live++
	} else if !lasting {
		if record == nil {
			return nil
		}
		return w.bucket.Delete(key)
	}
	return w.bucket.Put(key, w.encode(key, newest))
}

// keepHistory keeps what a snapshot between the horizon and the key's newest version could see.
func (w *bucketWriter) keepHistory(key []byte, versions []buffer.Version) {
	if len(versions) == 1 && !versions[0].Deleted {
		return
	}
	for _, v := range versions[1:] {
		undo := undoKey(w.prefix, key, v.At)
		w.undo = append(w.undo, pair{undo, w.encode(undo, v)})
		if v.At <= w.horizon {
			break
		}
	}
	due := binary.BigEndian.AppendUint64(nil, uint64(versions[0].At))
	w.due = append(w.due, pair{key: append(append(due, w.prefix[:]...), key...)})
}

func (f *flush) encode(key []byte, v buffer.Version) []byte {
	start := len(f.records)
	f.records = appendRecord(f.records, key, v)
	return f.records[start:]
}
