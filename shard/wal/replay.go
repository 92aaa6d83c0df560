package wal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
)

// ErrDamaged means that the log has lost something that was once durable.
var ErrDamaged = errors.New("the log is damaged")

// replay reads segments in order. Only one frame is ever unsynced, so a bad frame is a torn write
// if nothing was written after it, and damage if the sequence goes on.
type replay struct {
	visit func(Record) error
	// next is the sequence number that must come next; zero before the first frame.
	next uint64
}

func (r *replay) segment(path string, number Segment) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	salt, ok := parseHeader(data)
	if !ok {
		return fmt.Errorf("%w: %s has a bad header", ErrDamaged, path)
	}
	at := headerLen
	for at < len(data) {
		payload, sequence, ok := parseFrame(data[at:], salt)
		if !ok {
			break
		}
		if r.next != 0 && sequence != r.next {
			return fmt.Errorf("%w: frame %d is missing before %s", ErrDamaged, r.next, path)
		}
		if err := r.frame(payload, number); err != nil {
			return fmt.Errorf("%s at byte %d: %w", path, at, err)
		}
		r.next = sequence + 1
		at += aligned(frameHeaderLen + len(payload))
	}
	if at < len(data) && r.goesOn(data[at:], salt) {
		return fmt.Errorf("%w: %s has a bad frame at byte %d", ErrDamaged, path, at)
	}
	// After a kill, the last frame may be readable and yet not on disk.
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func (r *replay) frame(payload []byte, number Segment) error {
	for len(payload) > 0 {
		record, rest, err := parseRecord(payload)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		record.Segment = number
		if err := r.visit(record); err != nil {
			return err
		}
		payload = rest
	}
	return nil
}

// goesOn reports whether a whole frame stands anywhere in what is left of a segment.
func (r *replay) goesOn(rest []byte, salt uint32) bool {
	for ; len(rest) > frameHeaderLen; rest = rest[frameAlign:] {
		// Noise rarely looks like a sequence number, which spares checksumming it.
		sequence := binary.LittleEndian.Uint64(rest[8:])
		if sequence <= r.next || sequence >= 1<<48 || (r.next != 0 && sequence-r.next > 1<<24) {
			continue
		}
		if _, _, ok := parseFrame(rest, salt); ok {
			return true
		}
	}
	return false
}
