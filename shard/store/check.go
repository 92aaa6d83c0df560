package store

import (
	"errors"
	"fmt"

	bolt "go.etcd.io/bbolt"

	"cellar/shard/keys"
)

// Check verifies the whole file: its pages, every checksum, the counts of keys, and that all keys
// are in the shard's range. It must not run beside a flush.
func (s *Store) Check(rows keys.Range) error {
	return s.view(func(tx *bolt.Tx) error {
		var faults error
		for err := range tx.Check() {
			faults = errors.Join(faults, fmt.Errorf("%w: %w", ErrDamaged, err))
		}
		if faults != nil {
			return faults
		}
		err := tx.Bucket(undoBucket).ForEach(func(key, record []byte) error {
			_, err := parseRecord(key, record)
			return err
		})
		if err != nil {
			return err
		}
		return eachPrefix(tx, func(prefix keys.Prefix, bucket *bolt.Bucket) error {
			return checkBucket(prefix, bucket, rows)
		})
	})
}

func checkBucket(prefix keys.Prefix, bucket *bolt.Bucket, rows keys.Range) error {
	var live uint64
	whole := prefix[:]
	err := bucket.ForEach(func(key, record []byte) error {
		if whole = append(whole[:keys.PrefixLen], key...); !rows.Contains(whole) {
			return fmt.Errorf("%w: key %x is outside the shard's range", ErrDamaged, whole)
		}
		v, err := parseRecord(key, record)
		if !v.Deleted {
			live++
		}
		return err
	})
	if err == nil && live != bucket.Sequence() {
		return fmt.Errorf("%w: bucket %x holds %d keys and counts %d", ErrDamaged, prefix, live, bucket.Sequence())
	}
	return err
}
