package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	// gcPercent lets the heap triple between collections. Most of what stays live is write buffers,
	// which --memory bounds.
	gcPercent = 200
	// diskThreads counts the log's writer and the flusher. Each keeps one of Go's processors while
	// it waits for the disk, since the waits are too short for the runtime to take it back.
	diskThreads = 2
)

// tuneRuntime sets Go's runtime up for a server, unless its own variables say otherwise.
func tuneRuntime() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + diskThreads)
	}
}
