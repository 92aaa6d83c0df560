package shard_test

import (
	"context"
	"flag"
	"log/slog"
	"os"
	"testing"

	"cellar/shard"
	"cellar/shard/keys"
	"cellar/shard/ops"
)

var ctx = context.Background()

func TestMain(m *testing.M) {
	// The flags still override these.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "60", "rapid.steps": "100", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// tester is what testing and rapid have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

const (
	// rows is a space that two shards divide at "m". The second also holds derived.
	rows keys.Space = 1 + iota
	derived
)

type fixture struct {
	t       tester
	options shard.Options
	// Node is nil while it is stopped.
	*shard.Node
}

func newFixture(t tester, bufferBytes int64) *fixture {
	dir, err := os.MkdirTemp("", "cellar-shard")
	f := &fixture{t: t, options: shard.Options{
		Dir: dir, BufferBytes: bufferBytes, Logger: slog.New(slog.DiscardHandler),
		Boundaries: []keys.Boundary{{Space: rows, Row: []byte("m")}},
	}}
	f.must(err)
	f.open()
	t.Cleanup(func() {
		if f.Node != nil {
			f.crash()
		}
		f.must(os.RemoveAll(dir))
	})
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%v", err)
	}
}

func (f *fixture) open() {
	f.t.Helper()
	var err error
	f.Node, err = shard.Open(f.options)
	f.must(err)
}

func (f *fixture) stop() {
	f.must(f.Close())
	f.Node = nil
}

func (f *fixture) crash() {
	f.must(f.Abandon())
	f.Node = nil
}

func key(row string) []byte { return keys.New(rows, 0, []byte(row)) }

func (f *fixture) put(row, value string) {
	f.t.Helper()
	txn := f.Begin()
	txn.Write(ops.Op{Key: key(row), Value: []byte(value)})
	f.must(txn.Commit(ctx))
}
