// Cellar-bench measures Cellar beside MySQL and MariaDB, and against its own targets. It needs Linux.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

type options struct {
	Suites      []string `arg:"" optional:"" default:"oltp" enum:"${suites}" help:"What to measure, of ${suites} (default: oltp)."`
	Servers     []string `default:"cellar,mysql,mariadb" enum:"cellar,mysql,mariadb" help:"The servers for oltp and queue."`
	Workloads   []string `default:"${workloads}" enum:"${workloads}" help:"The workloads of oltp."`
	Rows        int      `default:"1000000" help:"The rows of sysbench's table. The other suites scale with it."`
	Connections int      `default:"16" help:"The connections of oltp."`
	Seconds     int      `default:"10" help:"The length of a turn of oltp. The other suites take turns a fifth as long."`
	Rounds      int      `default:"3" help:"How many turns each server gets."`
	Dir         string   `type:"existingdir" help:"Where the servers' folders are made. It should be on a disk (default: the temporary folder)."`
	Profiles    string   `type:"existingdir" placeholder:"DIR" help:"Save a CPU profile of Cellar's last turn of each oltp workload."`

	SysbenchOption []string `sep:"none" placeholder:"NAME=VALUE" help:"Pass an option to sysbench, such as rand-type=uniform or db-ps-mode=disable."`

	Cellar           string `group:"Programs" placeholder:"PATH" help:"(default: beside this program)"`
	Mysqld           string `group:"Programs" default:"mysqld"`
	Mariadbd         string `group:"Programs" default:"mariadbd"`
	MariadbInstallDB string `group:"Programs" default:"mariadb-install-db"`
	Sysbench         string `group:"Programs" default:"sysbench"`
}

// minRows leaves the smallest table that is derived from --rows a few rows.
const minRows = 1000

func (o *options) Validate() error {
	if o.Rows < minRows || min(o.Connections, o.Seconds, o.Rounds) < 1 {
		return fmt.Errorf("--rows must be at least %d, and --connections, --seconds and --rounds at least 1", minRows)
	}
	return nil
}

type suite struct {
	name string
	// withPeers is set if MySQL and MariaDB can run the suite too.
	withPeers bool
	run       func(context.Context, *options, []*server) error
}

var suites = []suite{
	{"oltp", true, runOLTP},
	{"wide", false, runWideRow},
	{"families", false, runFamilies},
	{"versions", false, runVersions},
	{"queue", true, runQueue},
}

func main() {
	var o options
	command := kong.Parse(&o,
		kong.Name("cellar-bench"),
		kong.Description("Start Cellar, MySQL and MariaDB in temporary folders, and measure them in turn."),
		kong.Vars{
			"suites":    joinNames(suites, func(s suite) string { return s.name }),
			"workloads": joinNames(workloads, func(w workload) string { return w.name }),
		},
	)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	for _, s := range suites {
		if slices.Contains(o.Suites, s.name) && ctx.Err() == nil {
			err = errors.Join(err, s.runOnNewServers(ctx, &o))
		}
	}
	stop()
	command.FatalIfErrorf(err)
}

func joinNames[T any](items []T, name func(T) string) string {
	var names []string
	for _, item := range items {
		names = append(names, name(item))
	}
	return strings.Join(names, ",")
}

// runOnNewServers gives the suite servers of its own, so that it inherits no work from another.
func (s suite) runOnNewServers(ctx context.Context, o *options) (err error) {
	names := []string{cellarName}
	if s.withPeers {
		names = o.Servers
	}
	var servers []*server
	defer func() {
		for _, server := range servers {
			err = errors.Join(err, server.remove())
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", s.name, err)
		}
	}()
	for _, name := range names {
		server, err := newServer(ctx, name, o)
		if err != nil {
			return err
		}
		servers = append(servers, server)
	}
	return s.run(ctx, o, servers)
}
