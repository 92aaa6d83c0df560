package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cellar/cmd/internal/child"
)

const (
	cellarName  = "cellar"
	mysqlName   = "mysql"
	mariadbName = "mariadb"
)

// installers make a server's data folder, if it needs that, and return the command that starts it.
var installers = map[string]func(context.Context, *server, *options) ([]string, error){
	cellarName:  installCellar,
	mysqlName:   installMySQL,
	mariadbName: installMariaDB,
}

// installCellar leaves every setting that bears on speed at its default.
func installCellar(_ context.Context, s *server, o *options) ([]string, error) {
	program := o.Cellar
	if program == "" {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		program = filepath.Join(filepath.Dir(self), "cellar")
	}
	return []string{program, "start", "--data=" + s.path("data"), "--sql-addr=" + s.address.String(),
		"--http-addr=127.0.0.1:0", "--cpu-profile=" + s.path(profileFileName)}, nil
}

func installMySQL(ctx context.Context, s *server, o *options) ([]string, error) {
	version, err := child.Run(ctx, o.Mysqld, "--no-defaults", "--version")
	if err != nil {
		return nil, fmt.Errorf("%w; name MySQL's server with --mysqld, or leave it out of --servers", err)
	}
	if strings.Contains(version, "MariaDB") {
		return nil, errors.New(o.Mysqld + " is MariaDB; name MySQL's server with --mysqld, or leave it out of --servers")
	}
	if _, err := child.Run(ctx, o.Mysqld, append(peerFolder(s), "--initialize-insecure")...); err != nil {
		return nil, err
	}
	return peerCommand(s, o, o.Mysqld, "--innodb-redo-log-capacity="+redoLogSize, "--collation-server=utf8mb4_0900_ai_ci",
		"--mysqlx=OFF", "--innodb-log-writer-threads=OFF")
}

func installMariaDB(ctx context.Context, s *server, o *options) ([]string, error) {
	if _, err := child.Run(ctx, o.MariadbInstallDB, append(peerFolder(s), "--skip-test-db")...); err != nil {
		return nil, fmt.Errorf("%w; name it with --mariadb-install-db, or leave mariadb out of --servers", err)
	}
	return peerCommand(s, o, o.Mariadbd, "--innodb-log-file-size="+redoLogSize)
}

const (
	redoLogSize = "2G"
	// The buffer pool has room for sysbench's table, and all that a run adds to it, several times over.
	bufferPoolBase   = 2 << 30
	bufferPoolPerRow = 1 << 10
)

// peerFolder starts the arguments of a peer's programs. It keeps them off the machine's own settings and data.
func peerFolder(s *server) []string {
	arguments := []string{"--no-defaults", "--datadir=" + s.path("data")}
	if os.Geteuid() == 0 {
		arguments = append(arguments, "--user=root")
	}
	return arguments
}

// peerCommand runs a peer at its best: commits are durable, and nothing else is written or waited for.
func peerCommand(s *server, o *options, program string, own ...string) ([]string, error) {
	setPassword := fmt.Appendf(nil, "ALTER USER root@localhost IDENTIFIED BY '%s';\n", s.password)
	return slices.Concat([]string{program}, peerFolder(s), own, []string{
		"--bind-address=127.0.0.1", fmt.Sprint("--port=", s.address.Port), "--socket=" + s.path("socket"),
		"--init-file=" + s.path("init.sql"), "--character-set-server=utf8mb4",
		"--innodb-flush-log-at-trx-commit=1", "--skip-log-bin", "--performance-schema=OFF",
		fmt.Sprint("--innodb-buffer-pool-size=", bufferPoolBase+o.Rows*bufferPoolPerRow),
		fmt.Sprint("--max-connections=", o.Connections+100), "--max-prepared-stmt-count=1000000",
	}), os.WriteFile(s.path("init.sql"), setPassword, 0o600)
}
