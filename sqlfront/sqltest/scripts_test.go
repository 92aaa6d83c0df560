package sqltest_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cellar/sqlfront/sqltest"
)

// TestScripts runs every .txt file under the project's testdata. With -rewrite it records their output.
func TestScripts(t *testing.T) {
	root := filepath.Join("..", "..", "testdata")
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		if name, isScript := strings.CutSuffix(path, ".txt"); isScript {
			t.Run(name, func(t *testing.T) { sqltest.RunScript(t, filepath.Join(root, path)) })
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
