// Package layout_test holds the source tree to its layers.
package layout_test

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// layers lists the top-level folders. Each may import only itself and those after it.
var layers = []string{"cmd", "sqlfront", "engine", "indexes", "catalog", "shard"}

var typedLayers = layers[:len(layers)-1]

// libraries says who may import what. The first pattern that matches decides.
var libraries = []struct {
	pattern string
	users   []string
}{
	{"github.com/dolthub/go-mysql-server/sql", typedLayers},
	{"github.com/dolthub/go-mysql-server/sql/types", typedLayers},
	{"github.com/dolthub/go-mysql-server/...", []string{"sqlfront"}},
	{"github.com/dolthub/vitess/go/vt/sqlparser", []string{"sqlfront"}},
	{"github.com/dolthub/vitess/...", typedLayers}, // The library's types and errors are made of it.
	{"go.etcd.io/bbolt/...", []string{"shard"}},
	{"go.etcd.io/raft/...", []string{"shard"}},
}

func mayImport(layer, imported string) bool {
	if inside, ok := strings.CutPrefix(imported, "cellar/"); ok {
		other, _, _ := strings.Cut(inside, "/")
		return slices.Index(layers, other) >= slices.Index(layers, layer)
	}
	for _, library := range libraries {
		root, withSubpackages := strings.CutSuffix(library.pattern, "/...")
		if imported == root || withSubpackages && strings.HasPrefix(imported, root+"/") {
			return slices.Contains(library.users, layer)
		}
	}
	return true
}

// violations reads every Go file of a tree, tests and those for other systems too.
func violations(t *testing.T, tree fs.FS) (found []string) {
	t.Helper()
	err := fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" {
			return err
		}
		layer, _, _ := strings.Cut(name, "/")
		if !slices.Contains(layers, layer) {
			found = append(found, name+" is in no layer")
			return nil
		}
		source, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if imported := strings.Trim(spec.Path.Value, "\"`"); !mayImport(layer, imported) {
				found = append(found, fmt.Sprintf("%s may not import %s", name, imported))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestImportsPointDown(t *testing.T) {
	tree := os.DirFS("../../..")
	if _, err := fs.Stat(tree, "go.mod"); err != nil {
		t.Fatal(err)
	}
	for _, violation := range violations(t, tree) {
		t.Error(violation)
	}
}

func TestAPlantedViolationIsFound(t *testing.T) {
	for _, planted := range []struct {
		file, imported string
		want           int
	}{
		{"engine/a.go", "cellar/shard/keys", 0},
		{"shard/store/a.go", "cellar/catalog", 1},
		{"indexes/a_test.go", "cellar/engine", 1},
		{"sqlfront/a_windows.go", "cellar/cmd/internal/child", 1},
		{"catalog/a.go", "github.com/dolthub/go-mysql-server/sql/types", 0},
		{"shard/a.go", "github.com/dolthub/go-mysql-server/sql", 1},
		{"engine/a.go", "github.com/dolthub/go-mysql-server/sql/expression", 1},
		{"cmd/cellar/a.go", "github.com/dolthub/go-mysql-server", 1},
		{"engine/a.go", "github.com/dolthub/vitess/go/vt/sqlparser", 1},
		{"engine/a.go", "go.etcd.io/bbolt", 1},
		{"sqlfront/a.go", "go.etcd.io/raft/v3/raftpb", 1},
		{"util/a.go", "fmt", 1},
	} {
		tree := fstest.MapFS{planted.file: {Data: fmt.Appendf(nil, "package a\nimport _ %q\n", planted.imported)}}
		if found := violations(t, tree); len(found) != planted.want {
			t.Errorf("%s imports %s: found %q", planted.file, planted.imported, found)
		}
	}
}
