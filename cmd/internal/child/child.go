// Package child starts the servers that benchmarks and tests run, so that none outlives its parent.
package child

import (
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Process is a running program. Its methods are safe for concurrent use.
type Process struct {
	*os.Process
	// Ended is closed once the process has ended.
	Ended chan struct{}
	err   error
}

// Start starts a command. Where the system allows, it is killed if this process ends first.
func Start(command *exec.Cmd) (*Process, error) {
	command.SysProcAttr = endWithParent()
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &Process{Process: command.Process, Ended: make(chan struct{})}
	go func() {
		p.err = command.Wait()
		close(p.Ended)
	}()
	return p, nil
}

// Wait waits for the process to end, and returns nil if it did so with status 0.
func (p *Process) Wait() error {
	<-p.Ended
	return p.err
}

// Stop sends a signal, and then waits like Wait.
func (p *Process) Stop(signal os.Signal) error {
	_ = p.Signal(signal) // It fails only if the process has ended already.
	return p.Wait()
}

// Environment returns this process's variables, without those that would configure Cellar or a
// MySQL program, and with the given ones.
func Environment(extra ...string) []string {
	configures := func(variable string) bool {
		return strings.HasPrefix(variable, "CELLAR_") || strings.HasPrefix(variable, "MYSQL_")
	}
	return append(slices.DeleteFunc(os.Environ(), configures), extra...)
}
