package disk

import (
	"errors"
	"os"
	"syscall"
)

func openDurable(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_DSYNC|syscall.O_DIRECT, 0)
	if errors.Is(err, syscall.EINVAL) { // The file system has no direct writes.
		return os.OpenFile(path, os.O_WRONLY|syscall.O_DSYNC, 0)
	}
	return file, err
}

func writeDurably(file *os.File, data []byte, offset int64) error {
	_, err := file.WriteAt(data, offset)
	return err
}
