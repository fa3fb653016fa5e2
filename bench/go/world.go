//go:build go1.26
// +build go1.26

package main

import (
	"math"
	"runtime/metrics"
	"time"
	_ "unsafe" // for go:linkname, which here needs -ldflags=-checklinkname=0
)

// worldStop has the layout of the runtime's type of that name.
type worldStop struct {
	_       uint8
	_, _, _ int64
}

//go:linkname stopTheWorld runtime.stopTheWorld
func stopTheWorld(reason uint8) worldStop

//go:linkname startTheWorld runtime.startTheWorld
func startTheWorld(worldStop)

// bareStop stops the world, restarts it at once, and returns the time to
// safepoint. Every public function that stops the world does work meanwhile.
func bareStop() time.Duration {
	start := now()
	stopped := stopTheWorld(0)
	took := now() - start
	startTheWorld(stopped)
	return took
}

// watchPauses returns a function that gives the pauses since this call, of the
// kind "gc" or "other". The runtime counts them in buckets, four to a doubling,
// and each is given as its bucket's lower edge.
func watchPauses(kind string) func() []time.Duration {
	name := "/sched/pauses/total/" + kind + ":seconds"
	before := readMetric(name).Float64Histogram()
	return func() []time.Duration {
		var pauses []time.Duration
		after := readMetric(name).Float64Histogram()
		for i := range after.Counts {
			for n := before.Counts[i]; n < after.Counts[i]; n++ {
				pauses = append(pauses, time.Duration(math.Round(after.Buckets[i]*1e9)))
			}
		}
		return pauses
	}
}

func runningPs() int { return int(readMetric("/sched/goroutines/running:goroutines").Uint64()) }

func readMetric(name string) metrics.Value {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value
}
