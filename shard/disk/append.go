package disk

import (
	"errors"
	"os"
	"unsafe"
)

const (
	// blockSize is a multiple of what any disk needs direct writes aligned to.
	blockSize = 4096
	// bufferSize is the most that is written at once.
	bufferSize = 1 << 20
)

// Appender adds to a file durably. It writes whole blocks, past the system's cache where it can,
// which saves a system call and a copy for each sync.
type Appender struct {
	file *os.File
	// buffer holds the file from offset, which starts a block, to its end.
	buffer []byte
	offset int64
}

// OpenAppender goes on in a file that starts with head. What follows that is overwritten.
func OpenAppender(path string, head []byte) (*Appender, error) {
	if len(head) >= blockSize {
		return nil, errors.New("the head of a file must fit in a block")
	}
	file, err := openDurable(path)
	if err != nil {
		return nil, err
	}
	memory := make([]byte, bufferSize+blockSize)
	skip := -int(uintptr(unsafe.Pointer(unsafe.SliceData(memory)))) & (blockSize - 1)
	return &Appender{file: file, buffer: append(memory[skip:skip:skip+bufferSize], head...)}, nil
}

// End returns where the next bytes go.
func (a *Appender) End() int64 { return a.offset + int64(len(a.buffer)) }

// Append returns once data is on the disk. After an error the Appender must not be used again.
func (a *Appender) Append(data []byte) error {
	for len(data) > 0 {
		n := min(len(data), bufferSize-len(a.buffer))
		a.buffer, data = append(a.buffer, data[:n]...), data[n:]
		padded := a.buffer[:(len(a.buffer)+blockSize-1)&^(blockSize-1)]
		clear(padded[len(a.buffer):])
		if err := writeDurably(a.file, padded, a.offset); err != nil {
			return err
		}
		whole := len(a.buffer) &^ (blockSize - 1)
		a.buffer, a.offset = append(a.buffer[:0], a.buffer[whole:]...), a.offset+int64(whole)
	}
	return nil
}

// Close closes the file.
func (a *Appender) Close() error { return a.file.Close() }
