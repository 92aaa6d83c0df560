package main

import (
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"runtime/pprof"
	"syscall"
)

// profileOnSignal has each SIGUSR1 start or end a CPU profile, which replaces the one before.
func profileOnSignal(path string, logger *slog.Logger) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)
	go func() {
		for range signals {
			logger.Info("started the CPU profile")
			if err := profileUntil(signals, path); err != nil {
				logger.Error("cannot write the CPU profile", "error", err)
			} else {
				logger.Info("wrote the CPU profile", "file", path)
			}
		}
	}()
}

func profileUntil(end <-chan os.Signal, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		<-end
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}
