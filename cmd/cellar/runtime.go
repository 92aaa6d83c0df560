package main

import (
	"os"
	"runtime/debug"
)

// gcPercent lets the heap triple between collections. Most of what stays live is write buffers,
// which --memory bounds.
const gcPercent = 200

// tuneRuntime sets Go's runtime up for a server, unless its own variables say otherwise.
func tuneRuntime() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}
