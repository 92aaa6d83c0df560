package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"

	"cellar/shard/disk"
)

// Compact replaces the file by a tight copy if a fifth of it or more is unused, since a bbolt file
// never shrinks. Reads go on meanwhile. It must not run beside a flush.
func (s *Store) Compact(ctx context.Context) error {
	if wasteful, err := s.wasteful(); err != nil || !wasteful {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	old, temporary := s.db.Load(), s.path+temporarySuffix
	tight, err := openFile(temporary, os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	if err = guard(func() error { return bolt.Compact(tight, old, stepBytes) }); err == nil {
		err = os.Rename(temporary, s.path)
	}
	if err != nil {
		return errors.Join(err, tight.Close(), os.Remove(temporary))
	}
	s.db.Store(tight)
	// Were the old file to come back after a power cut, it would lack every later flush.
	if err = disk.SyncDir(filepath.Dir(s.path)); err != nil {
		err = fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return errors.Join(err, old.Close())
}

func (s *Store) wasteful() (wasteful bool, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		stats := tx.Cursor().Bucket().Stats()
		used := int64(stats.BranchInuse + stats.LeafInuse)
		wasteful = tx.Size() > used+used/4+growthBytes
		return nil
	})
	return wasteful, err
}
