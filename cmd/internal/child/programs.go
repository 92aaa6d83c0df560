package child

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
)

// Run returns what a program prints. An error carries the end of that.
func Run(ctx context.Context, program string, arguments ...string) (string, error) {
	command := exec.CommandContext(ctx, program, arguments...)
	command.Env = Environment()
	output, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w%s", program, err, LastLines(string(output)))
	}
	return string(output), nil
}

// LastLines indents the end of a program's output, to follow an error.
func LastLines(output string) string {
	const kept = 8
	lines := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' })
	return strings.Join(append([]string{""}, lines[max(len(lines)-kept, 0):]...), "\n    ")
}
