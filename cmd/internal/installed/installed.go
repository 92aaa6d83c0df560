// Package installed lets tests depend on programs that a developer may not have.
package installed

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"cellar/cmd/internal/child"
)

// Need skips the test unless a command succeeds and prints a phrase. Where CI is set, it fails it.
func Need(t *testing.T, phrase, program string, arguments ...string) {
	t.Helper()
	output, err := child.Run(t.Context(), program, arguments...)
	if err == nil && !strings.Contains(output, phrase) {
		err = fmt.Errorf("%s does not say %q but:%s", program, phrase, child.LastLines(output))
	}
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}
