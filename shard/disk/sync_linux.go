package disk

import (
	"os"
	"syscall"
)

// SyncData makes a file's contents durable, without waiting for its times to be written.
func SyncData(f *os.File) error {
	return os.NewSyscallError("fdatasync", syscall.Fdatasync(int(f.Fd())))
}
