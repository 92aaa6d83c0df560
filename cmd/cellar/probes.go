package main

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// What /readyz says before and after SQL is served.
var (
	errStarting = errors.New("starting: opening the data folder and replaying its log")
	errStopping = errors.New("stopping")
)

// probeTimeout bounds how long an HTTP client may hold a connection without using it.
const probeTimeout = 10 * time.Second

// probeServer tells supervisors over HTTP whether the process lives and whether it serves SQL.
type probeServer struct {
	http    *http.Server
	address net.Addr
	check   atomic.Pointer[func() error]
}

func serveProbes(address string, logger *slog.Logger) (*probeServer, error) {
	listener, err := listen("--http-addr", address)
	if err != nil {
		return nil, err
	}
	p := &probeServer{address: listener.Addr()}
	p.unready(errStarting)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, "ok") })
	routes.HandleFunc("GET /readyz", p.readiness)
	p.http = &http.Server{
		Handler: routes, ReadTimeout: probeTimeout, WriteTimeout: probeTimeout,
		ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	go func() {
		if err := p.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			logger.Error("HTTP is no longer served", "error", err)
		}
	}()
	return p, nil
}

// readyWhile has the node be ready whenever check finds no fault.
func (p *probeServer) readyWhile(check func() error) { p.check.Store(&check) }

func (p *probeServer) unready(reason error) { p.readyWhile(func() error { return reason }) }

func (p *probeServer) close() { _ = p.http.Close() } // The process is about to end.

func (p *probeServer) readiness(w http.ResponseWriter, _ *http.Request) {
	if err := (*p.check.Load())(); err != nil {
		reply(w, http.StatusServiceUnavailable, err.Error())
	} else {
		reply(w, http.StatusOK, "ready")
	}
}

func reply(w http.ResponseWriter, status int, text string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text+"\n") // A client that has left needs no answer.
}
