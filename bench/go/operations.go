package main

import (
	"flag"
	"io"
	"net"
	"runtime"
	"sync"
	"time"
	_ "unsafe" // for go:linkname
)

// operations each do something n times. Their twins are in ../runtime/operations.cc.
var operations = map[string]func(n int){
	"yield":      yields,
	"round_trip": roundTrips,
	"buffered":   bufferedSends,
	"select":     selects,
	"spawn":      func(n int) { inParallel(n, func(int) {}) },
	"fan_out":    fanOut,
	"mutex":      lockedIncrements,
	"blocking":   emptySyscalls,
	"echo":       echoes,
	"timers":     timers,
	"sleepers":   sleepers,
	"alloc":      allocations,
}

// latencies is left by an operation that times each of its steps.
var latencies []time.Duration

// op times one operation, after a round that warms the runtime's caches.
func op(args []string, out figures) {
	flags := flag.NewFlagSet("op", flag.ExitOnError)
	name := flags.String("name", "yield", "the operation")
	count := flags.Int("count", 1000000, "times to do it")
	flags.Parse(args)
	run := operations[*name]
	if run == nil {
		fatal("no operation " + *name)
	}
	run(*count)
	runtime.GC()
	start := now()
	run(*count)
	out["wall_ns"] = now() - start
	out["latency_ns"] = latencies
}

// inParallel runs body(0) to body(n-1), each in its own goroutine, and waits.
func inParallel(n int, body func(int)) {
	var done sync.WaitGroup
	done.Add(n)
	for i := 0; i < n; i++ {
		go func(i int) {
			body(i)
			done.Done()
		}(i)
	}
	done.Wait()
}

func yields(ops int) {
	inParallel(2, func(int) {
		for i := 0; i < ops/2; i++ {
			runtime.Gosched()
		}
	})
}

func roundTrips(ops int) {
	ping, pong := make(chan int), make(chan int)
	go echo(ping, pong)
	for i := 0; i < ops; i++ {
		ping <- i
		<-pong
	}
	close(ping)
}

func produce(out chan<- int, count int) {
	for i := 0; i < count; i++ {
		out <- i
	}
}

func bufferedSends(ops int) {
	values := make(chan int, 128)
	go produce(values, ops)
	for i := 0; i < ops; i++ {
		<-values
	}
}

func selects(ops int) {
	var from [4]chan int
	for i := range from {
		from[i] = make(chan int, 128)
		go produce(from[i], ops/4)
	}
	for i := 0; i < ops/4*4; i++ {
		select {
		case <-from[0]:
		case <-from[1]:
		case <-from[2]:
		case <-from[3]:
		}
	}
}

// fanOut starts ten goroutines that each do the same, until there are this many leaves.
func fanOut(leaves int) {
	if leaves > 1 {
		inParallel(10, func(int) { fanOut(leaves / 10) })
	}
}

func lockedIncrements(ops int) {
	var mu sync.Mutex
	total := 0
	inParallel(4, func(int) {
		for i := 0; i < ops/4; i++ {
			mu.Lock()
			total++
			mu.Unlock()
		}
	})
}

//go:linkname entersyscall runtime.entersyscall
func entersyscall()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()

// emptySyscalls is syscall.Syscall without the trip to the kernel.
//
//go:nosplit
func emptySyscalls(ops int) {
	for i := 0; i < ops; i++ {
		entersyscall()
		exitsyscall()
	}
}

// echoes sends 64-byte requests over 16 loopback connections, one at a time on each.
func echoes(ops int) {
	const connections = 16
	each := ops / connections
	latencies = make([]time.Duration, each*connections)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	defer listener.Close()
	inParallel(2*connections, func(id int) {
		var message [64]byte
		if id >= connections {
			peer, err := listener.Accept()
			check(err)
			defer peer.Close()
			for i := 0; i < each; i++ {
				_, err = io.ReadFull(peer, message[:])
				check(err)
				_, err = peer.Write(message[:])
				check(err)
			}
			return
		}
		peer, err := net.Dial("tcp", listener.Addr().String())
		check(err)
		defer peer.Close()
		for i := 0; i < each; i++ {
			start := now()
			_, err = peer.Write(message[:])
			check(err)
			_, err = io.ReadFull(peer, message[:])
			check(err)
			latencies[id*each+i] = now() - start
		}
	})
}

// scattered spreads timers over 10 ms, in no order.
func scattered(i int) time.Duration { return time.Duration(i*7919%10000) * time.Microsecond }

func timers(ops int) {
	due := make([]<-chan time.Time, ops)
	for i := range due {
		due[i] = time.After(scattered(i))
	}
	for _, timer := range due {
		<-timer
	}
}

func sleepers(ops int) {
	inParallel(ops, func(i int) { time.Sleep(scattered(i)) })
}

func allocations(ops int) {
	for i := 0; i < ops; i++ {
		newNode()
	}
}
