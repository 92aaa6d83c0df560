package shard_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cellar/shard"
	"cellar/shard/keys"
	"cellar/shard/ops"
	"cellar/shard/store"
)

func TestFolderInUseIsRefused(t *testing.T) {
	f := newFixture(t, 1<<20)
	if _, err := shard.Open(f.options); !errors.Is(err, shard.ErrFolderInUse) {
		t.Fatal(err)
	}
}

func TestIncompleteFolderIsRefusedAndLeftAlone(t *testing.T) {
	for name, test := range map[string]struct {
		remove []string
		format string
		want   string
	}{
		"newer format":        {format: fmt.Sprint(shard.FormatVersion + 1), want: "newer version"},
		"unreadable format":   {format: "one", want: "does not hold a format version"},
		"no format":           {remove: []string{"FORMAT"}, want: "holds data but no FORMAT"},
		"only the shards":     {remove: []string{"FORMAT", "log"}, want: "holds data but no FORMAT"},
		"no log":              {remove: []string{"log"}, want: "log"},
		"without one's shard": {remove: []string{"shards/2.db"}, want: "shard"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 1<<20)
			f.put("a", "precious")
			f.stop()
			for _, path := range test.remove {
				f.must(os.RemoveAll(filepath.Join(f.options.Dir, path)))
			}
			if test.format != "" {
				f.must(os.WriteFile(filepath.Join(f.options.Dir, "FORMAT"), []byte(test.format), 0o600))
			}
			if _, err := shard.Open(f.options); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Fatalf("got %v, want %q", err, test.want)
			}
			if file, err := os.ReadFile(filepath.Join(f.options.Dir, "shards/1.db")); err != nil || !bytes.Contains(file, []byte("precious")) {
				t.Fatalf("the shard's file lost its data: %v", err)
			}
		})
	}
}

func TestDamageTakesOnlyItsShardOutOfService(t *testing.T) {
	f := newFixture(t, 1<<20)
	f.put("a", "precious")
	f.stop()
	path := filepath.Join(f.options.Dir, "shards/1.db")
	file, err := os.ReadFile(path)
	f.must(err)
	f.must(os.WriteFile(path, bytes.ReplaceAll(file, []byte("precious"), []byte("previous")), 0o600))
	f.open()
	if got, err := f.Begin().Get(ctx, nil, key("a"), shard.View{At: keys.Latest}); !errors.Is(err, store.ErrDamaged) {
		t.Fatalf("read %q, %v", got.Bytes, err)
	}
	txn := f.Begin()
	txn.Write(ops.Op{Key: key("b")})
	if err := txn.Commit(ctx); !errors.Is(err, store.ErrDamaged) {
		t.Fatalf("a write got %v", err)
	}
	f.put("z", "elsewhere")
}

func TestDroppedKeysGoAndCompactionShrinksTheFile(t *testing.T) {
	f := newFixture(t, 16<<20)
	size := func() int64 {
		info, err := os.Stat(filepath.Join(f.options.Dir, "shards/1.db"))
		f.must(err)
		return info.Size()
	}
	kept := keys.New(rows, 1, []byte("a"))
	txn := f.Begin()
	txn.Write(ops.Op{Key: kept, Value: []byte("kept")})
	for i := range 20_000 {
		txn.Write(ops.Op{Key: key(fmt.Sprint("a", i)), Value: make([]byte, 100)})
	}
	f.must(txn.Commit(ctx))
	f.must(f.Flush())
	full := size()
	f.must(f.Drop(ctx, []keys.Prefix{keys.PrefixOf(key("a"))}))
	f.must(f.Compact(ctx))
	f.crash()
	f.open()
	prefixes, err := f.Prefixes()
	if f.must(err); len(prefixes) != 1 || prefixes[0] != keys.PrefixOf(kept) || size() > full/8 {
		t.Fatalf("prefixes %x; %d bytes of %d are left", prefixes, size(), full)
	}
	f.must(f.Check())
}
