//go:build !go1.26
// +build !go1.26

package main

import (
	"time"
	_ "unsafe" // for go:linkname
)

// This file is world.go for Go 1.13.

//go:linkname stopTheWorld runtime.stopTheWorld
func stopTheWorld(reason string)

//go:linkname startTheWorld runtime.startTheWorld
func startTheWorld()

func bareStop() time.Duration {
	start := now()
	stopTheWorld("yardstick")
	took := now() - start
	startTheWorld()
	return took
}

// watchPauses finds none, since this runtime keeps only each cycle's sum.
func watchPauses(string) func() []time.Duration {
	return func() []time.Duration { return nil }
}

func runningPs() int {
	fatal("counting the running Ps needs Go 1.26")
	return 0
}
