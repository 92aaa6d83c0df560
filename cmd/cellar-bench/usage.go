package main

import (
	"context"
	"time"

	"github.com/prometheus/procfs"
)

// A server has settled when it uses less than quietCPU in quietTime, which is long enough for
// work that waits for an idle moment to begin.
const (
	quietTime   = 3 * time.Second
	quietCPU    = quietTime / 20
	mostSettles = 20
)

// cpu returns the processor time, user and system, that the server has used.
func (s *server) cpu() (time.Duration, error) {
	process, err := procfs.NewProc(s.process.Pid)
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	return time.Duration(stat.CPUTime() * float64(time.Second)), err
}

// cpuDuring returns the processor time that the server uses while work runs.
func (s *server) cpuDuring(work func() error) (time.Duration, error) {
	before, err := s.cpu()
	if err != nil {
		return 0, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	after, err := s.cpu()
	return after - before, err
}

// memory returns the server's resident bytes, leaving out mapped files, which are the kernel's cache.
func (s *server) memory() (uint64, error) {
	process, err := procfs.NewProc(s.process.Pid)
	if err != nil {
		return 0, err
	}
	status, err := process.NewStatus()
	return status.RssAnon, err
}

// settle waits, during a turn, for the server to finish the work that it has put off.
func (s *server) settle(ctx context.Context) error {
	for range mostSettles {
		if used, err := s.cpuDuring(func() error { return s.wait(ctx, quietTime) }); err != nil || used < quietCPU {
			return err
		}
	}
	progress("%s is still busy after %v without a client", s.name, mostSettles*quietTime)
	return nil
}
