package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// workload is one of sysbench's oltp_* scripts. Its target is Cellar's rate over the faster peer's.
type workload struct {
	name   string
	target target
}

// workloads run in this order on one table, so those that change its size come last.
var workloads = []workload{
	{"point_select", target{atLeast: 1}},
	{"read_only", target{}},
	{"update_non_index", target{atLeast: 1.5}},
	{"update_index", target{atLeast: 1.5}},
	{"write_only", target{}},
	{"read_write", target{}},
	{"insert", target{atLeast: 1.5}},
	{"delete", target{}},
}

// turns is how one server did in one workload.
type turns struct {
	rates, cpuMicros []float64
	retries          float64
	err              error
}

func runOLTP(ctx context.Context, o *options, servers []*server) error {
	for _, s := range servers {
		if err := s.turn(ctx, func() error { return loadTable(ctx, o, s) }); err != nil {
			return err
		}
	}
	header := []string{"workload"}
	for _, s := range servers {
		header = append(header, s.name+" tx/s", "CPU µs/tx", "retries")
	}
	rows := [][]string{append(header, "to faster peer", "target")}
	var failures error
	for _, w := range workloads {
		if !slices.Contains(o.Workloads, w.name) || ctx.Err() != nil {
			continue
		}
		results := w.run(ctx, o, servers)
		rows = append(rows, w.row(servers, results))
		for _, s := range servers {
			if err := results[s].err; err != nil {
				failures = errors.Join(failures, fmt.Errorf("%s: %w", w.name, err))
			}
		}
	}
	title := fmt.Sprintf("sysbench oltp_* on %s\n%d rows, %d connections, %d cores; medians of %d turns of %d s",
		versionsOf(servers), o.Rows, o.Connections, runtime.NumCPU(), o.Rounds, o.Seconds)
	return errors.Join(printTable(title, rows), failures)
}

func loadTable(ctx context.Context, o *options, s *server) error {
	began := time.Now()
	if _, err := sysbench(ctx, o, s, "read_write", "prepare"); err != nil {
		return err
	}
	progress("%s loaded and indexed %d rows in %.1f s", s.name, o.Rows, time.Since(began).Seconds())
	if err := s.expect(ctx, "SELECT COUNT(*) FROM sbtest1", o.Rows); err != nil {
		return err
	}
	return s.settle(ctx)
}

func (w workload) run(ctx context.Context, o *options, servers []*server) map[*server]*turns {
	results := map[*server]*turns{}
	for _, s := range servers {
		results[s] = &turns{}
	}
	for round := range o.Rounds {
		for _, s := range inTurn(servers, round) {
			result := results[s]
			if result.err != nil {
				continue
			}
			work := func() error { return w.measure(ctx, o, s, result) }
			if round == o.Rounds-1 {
				result.err = s.turn(ctx, func() error { return w.lastTurn(ctx, o, s, work) })
			} else {
				result.err = s.turn(ctx, work)
			}
		}
	}
	return results
}

func (w workload) measure(ctx context.Context, o *options, s *server, result *turns) error {
	var output string
	cpu, err := s.cpuDuring(func() (err error) {
		output, err = sysbench(ctx, o, s, w.name, "run")
		return err
	})
	if err != nil {
		return err
	}
	run, err := parseSummary(output)
	if err != nil {
		return err
	}
	micros := float64(cpu.Microseconds()) / run.transactions
	result.rates, result.cpuMicros = append(result.rates, run.perSecond), append(result.cpuMicros, micros)
	result.retries += run.retries
	progress("%-16s %-8s %8.0f tx/s %7.1f CPU µs/tx %5.0f retries", w.name, s.name, run.perSecond, micros, run.retries)
	return nil
}

// lastTurn also lets the server settle, so that the next workload inherits none of this one's work.
func (w workload) lastTurn(ctx context.Context, o *options, s *server, work func() error) error {
	if o.Profiles == "" || s.name != cellarName {
		if err := work(); err != nil {
			return err
		}
		return s.settle(ctx)
	}
	toggleProfile := func() error { return s.process.Signal(syscall.SIGUSR1) }
	if err := errors.Join(toggleProfile(), work(), toggleProfile(), s.settle(ctx)); err != nil {
		return err
	}
	profile, err := os.ReadFile(s.path(profileFileName))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(o.Profiles, w.name+".pprof"), profile, 0o644)
}

// row shows a ratio only if every server finished, since the one that failed may be the faster peer.
func (w workload) row(servers []*server, results map[*server]*turns) []string {
	row, complete := []string{w.name}, true
	var cellar, fasterPeer float64
	for _, s := range servers {
		result := results[s]
		if result.err != nil {
			row, complete = append(row, "FAILED", "", ""), false
			continue
		}
		rate := median(result.rates)
		row = append(row, fmt.Sprintf("%.0f", rate), fmt.Sprintf("%.1f", median(result.cpuMicros)), fmt.Sprintf("%.0f", result.retries))
		if s.name == cellarName {
			cellar = rate
		} else {
			fasterPeer = max(fasterPeer, rate)
		}
	}
	if complete && cellar > 0 && fasterPeer > 0 {
		row = append(row, w.target.judge(cellar/fasterPeer)...)
	}
	return row
}
