package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"testing"

	"cellar/cmd/internal/child"
	"cellar/cmd/internal/installed"
)

// This checks that each suite runs and gets the answers that it expects. Its figures mean nothing.
func TestEverySuiteRunsOnSmallTables(t *testing.T) {
	if runtime.GOOS != "linux" || testing.Short() {
		t.Skip("it needs Linux, and builds both programs")
	}
	// Go's cache of test results sees the folders that a test reads, but not those that a child builds from.
	if err := filepath.WalkDir("../..", func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
		t.Fatal(err)
	}
	programs := t.TempDir()
	if _, err := child.Run(t.Context(), "go", "build", "-tags", "gms_pure_go", "-ldflags=-s", "-o", programs, ".", "../cellar"); err != nil {
		t.Fatal(err)
	}
	for suite, lastRow := range map[string]string{
		"oltp":     `point_select +\d+ +[\d.]+ +0`,
		"wide":     `peak memory while paging +\d+ MiB +\d+ MiB +[\d.]+x`,
		"families": `a default family 100x as large +\d+ µs +\d+ µs +[\d.]+x`,
		"versions": `a scan of dynamic cells +\d+ µs +\d+ µs +[\d.]+x`,
		"queue":    `cellar +\d+ messages/s +\d+ messages/s +[\d.]+x`,
	} {
		t.Run(suite, func(t *testing.T) {
			t.Parallel()
			if suite == "oltp" {
				installed.Need(t, "sysbench", "sysbench", "--version")
			}
			dir := t.TempDir()
			output, err := child.Run(t.Context(), filepath.Join(programs, "cellar-bench"), suite, "--dir", dir,
				"--servers=cellar", "--workloads=point_select", "--rows=2500", "--seconds=1", "--rounds=1")
			if err != nil || !regexp.MustCompile(lastRow).MatchString(output) {
				t.Errorf("got %v and\n%s", err, output)
			}
			if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
				t.Errorf("it left %v behind (%v)", left, err)
			}
		})
	}
}

func TestTheRatioIsOfMediansAndToTheFasterPeer(t *testing.T) {
	cellar, slow, fast := &server{name: cellarName}, &server{name: mysqlName}, &server{name: mariadbName}
	results := map[*server]*turns{
		cellar: {rates: []float64{900, 140, 10}, cpuMicros: []float64{3, 1, 2}, retries: 4},
		slow:   {rates: []float64{50, 70}, cpuMicros: []float64{5, 6}},
		fast:   {rates: []float64{100}, cpuMicros: []float64{7}},
	}
	w, servers := workload{"w", target{atLeast: 1.5}}, []*server{fast, cellar, slow}
	want := []string{"w", "100", "7.0", "0", "140", "2.0", "4", "60", "5.5", "0", "1.40x", "at least 1.5x: MISSED"}
	if got := w.row(servers, results); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	results[fast].err = errors.New("it crashed")
	want = []string{"w", "FAILED", "", "", "140", "2.0", "4", "60", "5.5", "0"}
	if got := w.row(servers, results); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSysbenchsRetriesAreCounted(t *testing.T) {
	got, err := parseSummary(`
    transactions:                        1801   (1789.25 per sec.)
    queries:                             36037  (35801.97 per sec.)
    ignored errors:                      3      (2.98 per sec.)
    reconnects:                          1      (0.99 per sec.)`)
	if want := (summary{transactions: 1801, perSecond: 1789.25, retries: 4}); err != nil || got != want {
		t.Errorf("got %+v and %v", got, err)
	}
}
