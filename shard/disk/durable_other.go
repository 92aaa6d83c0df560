//go:build !linux

package disk

import "os"

func openDurable(path string) (*os.File, error) { return os.OpenFile(path, os.O_WRONLY, 0) }

// writeDurably needs Sync, since O_DSYNC does not empty the disk's own cache everywhere.
func writeDurably(file *os.File, data []byte, offset int64) error {
	if _, err := file.WriteAt(data, offset); err != nil {
		return err
	}
	return file.Sync()
}
