package wal

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"cellar/shard/disk"
)

// A segment file is a header and then frames, each starting on a multiple of frameAlign:
//
//	header: "cellarlg" | salt u32 | checksum u32
//	frame:  checksum u32 | payload length u32 | sequence number u64 | payload
//
// A frame's checksum starts from the salt. A recycled file gets a new salt, which turns its old
// frames into noise, and keeps users' data from passing for a frame.
const (
	magic          = "cellarlg"
	headerLen      = len(magic) + 8
	frameHeaderLen = 16
	frameAlign     = 8
	segmentSuffix  = ".log"
	freeSuffix     = ".free"
	spareName      = "spare"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Segment numbers a log file. They rise from 1.
type Segment uint64

type segmentFile struct {
	*disk.Appender
	number Segment
	salt   uint32
}

func segmentPath(dir string, number Segment) string {
	return filepath.Join(dir, fmt.Sprintf("%016d%s", number, segmentSuffix))
}

// listFiles returns the segments in order, and the paths of the released ones.
func listFiles(dir string) (numbers []Segment, free []string, err error) {
	files, err := os.ReadDir(dir)
	for _, f := range files {
		if strings.HasSuffix(f.Name(), freeSuffix) {
			free = append(free, filepath.Join(dir, f.Name()))
		}
		if digits, ok := strings.CutSuffix(f.Name(), segmentSuffix); ok {
			if n, err := strconv.ParseUint(digits, 10, 64); err == nil {
				numbers = append(numbers, Segment(n))
			}
		}
	}
	return numbers, free, err
}

// prepareSegment turns the spare file, made if missing, into an empty segment. All its blocks are
// written beforehand, since syncing a growing file costs twice as much.
func prepareSegment(dir string, number Segment, size int64) (*segmentFile, error) {
	spare := filepath.Join(dir, spareName)
	file, err := os.OpenFile(spare, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	header := append(make([]byte, 0, headerLen), magic...)[:len(magic)+4]
	_, _ = rand.Read(header[len(magic):]) // It never fails.
	header = binary.LittleEndian.AppendUint32(header, crc32.Checksum(header, castagnoli))

	err = resize(file, size)
	if err == nil {
		_, err = file.WriteAt(header, 0)
	}
	if err == nil {
		err = file.Sync()
	}
	if err == nil {
		err = disk.Rename(spare, segmentPath(dir, number))
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	appender, err := disk.OpenAppender(segmentPath(dir, number), header)
	return &segmentFile{appender, number, binary.LittleEndian.Uint32(header[len(magic):])}, err
}

func resize(file *os.File, size int64) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() >= size {
		return file.Truncate(size)
	}
	zeros := make([]byte, 64<<10)
	for at := info.Size(); at < size; at += int64(len(zeros)) {
		if _, err := file.WriteAt(zeros[:min(int64(len(zeros)), size-at)], at); err != nil {
			return err
		}
	}
	return nil
}

func parseHeader(data []byte) (salt uint32, ok bool) {
	if len(data) < headerLen || string(data[:len(magic)]) != magic {
		return 0, false
	}
	sum := binary.LittleEndian.Uint32(data[headerLen-4:])
	return binary.LittleEndian.Uint32(data[len(magic):]), sum == crc32.Checksum(data[:headerLen-4], castagnoli)
}

// sealFrame fills in the header at the start of frame.
func sealFrame(frame []byte, salt uint32, sequence uint64) {
	binary.LittleEndian.PutUint32(frame[4:], uint32(len(frame)-frameHeaderLen))
	binary.LittleEndian.PutUint64(frame[8:], sequence)
	binary.LittleEndian.PutUint32(frame, crc32.Update(salt, castagnoli, frame[4:]))
}

// parseFrame returns the payload of the frame that starts data, if there is a whole one.
func parseFrame(data []byte, salt uint32) (payload []byte, sequence uint64, ok bool) {
	if len(data) < frameHeaderLen {
		return nil, 0, false
	}
	end := frameHeaderLen + int(binary.LittleEndian.Uint32(data[4:]))
	if end == frameHeaderLen || end > len(data) ||
		binary.LittleEndian.Uint32(data) != crc32.Update(salt, castagnoli, data[4:end]) {
		return nil, 0, false
	}
	return data[frameHeaderLen:end], binary.LittleEndian.Uint64(data[8:]), true
}

func aligned(n int) int { return (n + frameAlign - 1) &^ (frameAlign - 1) }
