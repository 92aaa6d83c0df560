package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"cellar/engine"
	"cellar/sqlfront"
	"cellar/sqlfront/accounts"
	"cellar/sqlfront/wire"
)

// rootPasswordVariable has no flag, since anyone can read a process's arguments.
const rootPasswordVariable = "CELLAR_ROOT_PASSWORD"

type startCommand struct {
	Data       string     `env:"CELLAR_DATA" default:"cellar-data" placeholder:"DIR" help:"The data folder, made if it is missing (default: ${default})."`
	SQLAddr    string     `name:"sql-addr" env:"CELLAR_SQL_ADDR" default:"127.0.0.1:3306" help:"Where MySQL clients connect. Port 0 takes a free port."`
	HTTPAddr   string     `name:"http-addr" env:"CELLAR_HTTP_ADDR" default:"127.0.0.1:8306" help:"Where /healthz and /readyz are served."`
	Name       string     `env:"CELLAR_NAME" default:"${hostname}" help:"The node's name in its log and its certificate."`
	Memory     memorySize `env:"CELLAR_MEMORY" default:"${memory}" placeholder:"SIZE" help:"Memory for buffers, beside the system's file cache (default: ${default})."`
	CPUProfile string     `name:"cpu-profile" hidden:"" placeholder:"FILE" help:"Write a CPU profile from one SIGUSR1 to the next."`
}

func (*startCommand) Help() string {
	return "The first start takes root's password from " + rootPasswordVariable + " or makes one, and writes it to " +
		clientFileName + " in the data folder."
}

// Validate refuses empty values, such as an unset shell variable gives: they would mean the
// working folder, and every network interface.
func (c *startCommand) Validate() error {
	if c.Data == "" || c.SQLAddr == "" || c.HTTPAddr == "" {
		return errors.New("--data, --sql-addr, --http-addr and their variables cannot be empty")
	}
	return nil
}

func (c *startCommand) Run() (err error) {
	logger := slog.New(slog.NewTextHandler(os.Stderr, nil)).With("node", c.Name)
	tuneRuntime()
	signal.Ignore(syscall.SIGPIPE) // A closed log pipe is no reason to stop serving.
	ctx, stopListening := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stopListening()
	context.AfterFunc(ctx, stopListening) // A second signal ends the process at once.
	if c.CPUProfile != "" {
		profileOnSignal(c.CPUProfile, logger)
	}
	if c.Data, err = filepath.Abs(c.Data); err != nil {
		return err
	}

	// Probes are answered during recovery. A busy port is reported after the folder is tried,
	// since for a node that is started twice the folder is the real cause.
	probes, probesErr := serveProbes(c.HTTPAddr, logger)
	if probesErr == nil {
		defer probes.close()
	}
	db, err := engine.Open(engine.Options{Dir: c.Data, MemoryBytes: int64(c.Memory), Logger: logger})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if probesErr != nil {
		return probesErr
	}
	return c.serve(ctx, db, probes, logger)
}

// serve answers SQL clients until the context ends.
func (c *startCommand) serve(ctx context.Context, db *engine.Engine, probes *probeServer, logger *slog.Logger) error {
	listener, err := listen("--sql-addr", c.SQLAddr)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }() // The server closes it first, if it gets that far.
	client := newClientFile(c.Data, listener.Addr().(*net.TCPAddr))
	password, err := prepareLogin(db, client, logger)
	if err != nil {
		return err
	}
	tlsConfig, err := loadCertificate(c.Data, c.Name, client.host)
	if err != nil {
		return err
	}
	server, err := sqlfront.NewServer(sqlfront.Config{Engine: db, TLS: tlsConfig, RootPassword: password, Logger: logger})
	if err != nil {
		return err
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	probes.readyWhile(db.Err)
	fmt.Printf("Cellar is ready.\n  data  %s\n  sql   %s\n  http  http://%s\nConnect with:\n  %s\n",
		c.Data, listener.Addr(), probes.address, client.command())

	select {
	case err = <-served:
	case <-ctx.Done():
		logger.Info("stopping", "reason", context.Cause(ctx))
	}
	probes.unready(errStopping)
	return errors.Join(err, server.Close())
}

// prepareLogin brings the client file up to date, and returns root's password if root is yet to
// be made. The file is written before the account, so no crash leaves a password that nobody knows.
func prepareLogin(db *engine.Engine, client clientFile, logger *slog.Logger) (string, error) {
	password := os.Getenv(rootPasswordVariable)
	switch exist, err := accounts.Exist(db); {
	case err != nil:
		return "", err
	case exist:
		if password != "" && !client.holds(password) {
			logger.Warn(rootPasswordVariable + " counts only at the first start; ALTER USER changes a password")
		}
		return "", client.updateAddress()
	case len(password) > wire.MaxPasswordBytes:
		return "", fmt.Errorf("%s is longer than %d bytes", rootPasswordVariable, wire.MaxPasswordBytes)
	case password == "":
		password = rand.Text()
	}
	return password, client.create(password)
}

func listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with %s", err, flag)
	}
	return listener, nil
}
