// Cellar is a wide-column database that speaks MySQL's protocol and dialect.
package main

import (
	"fmt"
	"math"
	"os"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"cellar/engine"
)

type commandLine struct {
	Start startCommand `cmd:"" help:"Run a node until it is interrupted."`
}

func main() {
	// Without a host name, the default is an empty name, which only shortens the messages.
	hostname, _ := os.Hostname()
	command := kong.Parse(&commandLine{},
		kong.Name("cellar"),
		kong.Description("A wide-column database that you use as if it were MySQL."),
		kong.Vars{"hostname": hostname, "memory": humanize.IBytes(engine.DefaultMemory)},
	)
	command.FatalIfErrorf(command.Run())
}

// memorySize is a number of bytes, written with a unit.
type memorySize int64

// minMemory also catches a size whose unit was left out.
const minMemory = 16 << 20

func (m *memorySize) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(string(text))
	if err != nil || bytes < minMemory || bytes > math.MaxInt64 {
		return fmt.Errorf("%q is not a size of at least %s; write it as in 512MiB or 4GiB", text, humanize.IBytes(minMemory))
	}
	*m = memorySize(bytes)
	return nil
}
