package main

import (
	"flag"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// The twins of these subcommands are in ../yardstick/twin.cc.

// parked is the memory, page tables included, of goroutines that are blocked on a channel.
func parked(args []string, out figures) {
	flags := flag.NewFlagSet("parked", flag.ExitOnError)
	count := flags.Int("count", 100000, "goroutines")
	flags.Parse(args)

	release := make(chan struct{})
	var started sync.WaitGroup
	started.Add(*count)
	memory := func() int64 { return statusBytes("VmRSS") + statusBytes("VmPTE") }
	before := memory()
	for i := 0; i < *count; i++ {
		go func() {
			started.Done()
			<-release
		}()
	}
	started.Wait()
	out["grown_bytes"] = memory() - before
}

// slices times how long a load keeps the only P each time that it is given it.
func slices(args []string, out figures) {
	flags := flag.NewFlagSet("slices", flag.ExitOnError)
	load := flags.String("load", "calls", "calls|spin")
	flags.Parse(args)
	if loads[*load] == nil || runtime.GOMAXPROCS(0) != 1 {
		fatal("slices needs a known load and GOMAXPROCS=1")
	}

	times := make([]time.Duration, 21)
	go loads[*load]()()
	for i := range times {
		start := now()
		runtime.Gosched()
		times[i] = now() - start
	}
	out["slice_ns"] = times
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// idle is the CPU time that the process uses in a second of sleep.
func idle(args []string, out figures) {
	flag.NewFlagSet("idle", flag.ExitOnError).Parse(args)
	time.Sleep(50 * time.Millisecond)
	before := cpuTime()
	time.Sleep(500 * time.Millisecond)
	out["cpu_ns"] = 2 * (cpuTime() - before)
}
