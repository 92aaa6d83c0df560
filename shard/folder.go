package shard

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"cellar/shard/disk"
	"cellar/shard/keys"
	"cellar/shard/replica"
)

// FormatVersion is the newest format of a data folder that this program reads, and the one it writes.
const FormatVersion = 1

const (
	formatFile = "FORMAT"
	lockFile   = "LOCK"
)

// Reasons for which a data folder is refused.
var (
	ErrFolderInUse = errors.New("is in use by another process")
	ErrNewerFormat = errors.New("was written by a newer version of Cellar")
)

// lockFolder claims a data folder until the file is closed or the process ends.
func lockFolder(dir string) (*os.File, error) {
	if err := disk.MakeDir(dir); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, lockFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		return file, nil
	}
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = fmt.Errorf("the data folder %s %w: stop that one, or choose another folder", dir, ErrFolderInUse)
	}
	return nil, errors.Join(err, file.Close())
}

// prepareFolder checks a folder's format, or sets up a new one. The format file is written last,
// so a crash leaves either a whole node or a folder that is set up again.
func prepareFolder(dir string, boundaries []keys.Boundary) error {
	path := filepath.Join(dir, formatFile)
	text, err := os.ReadFile(path)
	if err == nil {
		return checkFormat(dir, strings.TrimSpace(string(text)))
	}
	if !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if used, err := replica.Exists(dir); err != nil {
		return err
	} else if used {
		return fmt.Errorf("the data folder %s holds data but no %s file", dir, formatFile)
	}
	var shards []replica.Descriptor
	var start keys.Boundary
	for i, end := range append(boundaries[:len(boundaries):len(boundaries)], keys.End) {
		shards = append(shards, replica.Descriptor{ID: uint64(i + 1), Rows: keys.Range{Start: start, End: end}, Voters: []uint64{1}})
		start = end
	}
	if err := replica.Create(dir, shards); err != nil {
		return err
	}
	return disk.WriteFile(path, fmt.Appendln(nil, FormatVersion))
}

func checkFormat(dir, text string) error {
	version, err := strconv.Atoi(text)
	switch {
	case err != nil || version < 1:
		return fmt.Errorf("the %s file of the data folder %s does not hold a format version", formatFile, dir)
	case version > FormatVersion:
		return fmt.Errorf("the data folder %s %w: it has format %d, and this one reads up to format %d",
			dir, ErrNewerFormat, version, FormatVersion)
	}
	return nil
}
