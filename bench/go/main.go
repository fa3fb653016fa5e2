// Command gopeer measures stop-the-world latency and basic runtime costs of Go.
// Each subcommand prints one JSON line. Linux only.
//
// Run it under an external timeout: some loads hang the whole process by
// design, and no watchdog goroutine can run while the world is stopping.
package main

import (
	"encoding/json"
	"fmt"
	"io/ioutil"
	"math"
	"os"
	"runtime"
	"sort"
	"strconv"
	"strings"
	"time"
)

// figures is one line of output. Keys end in their unit.
type figures map[string]interface{}

func main() {
	commands := map[string]func([]string, figures){
		"stop": stop, "trees": trees, "window": window, "op": op, "parked": parked,
		"slices": slices, "idle": idle,
	}
	if len(os.Args) < 2 || commands[os.Args[1]] == nil {
		fatal("usage: gopeer stop|trees|window|op|parked|slices|idle [flags]")
	}
	out := figures{
		"case":       os.Args[1],
		"runtime":    runtime.Version(),
		"godebug":    os.Getenv("GODEBUG"),
		"gomaxprocs": runtime.GOMAXPROCS(0),
	}
	commands[os.Args[1]](os.Args[2:], out)
	check(json.NewEncoder(os.Stdout).Encode(out))
}

func fatal(why interface{}) {
	fmt.Fprintln(os.Stderr, "gopeer:", why)
	os.Exit(2)
}

func check(err error) {
	if err != nil {
		fatal(err)
	}
}

var epoch = time.Now()

// now reads the monotonic clock.
func now() time.Duration { return time.Since(epoch) }

func micros(d time.Duration) float64 { return float64(d) / 1e3 }
func millis(d time.Duration) float64 { return float64(d) / 1e6 }

var quantiles = map[string]float64{"p50": 0.5, "p99": 0.99, "max": 1}

// rank is the 1-based nearest rank of quantile q among n samples.
func rank(q float64, n int) int { return int(math.Ceil(q * float64(n))) }

// addSamples sorts samples and records their quantiles as name_p50_us etc.
func (f figures) addSamples(name string, samples []time.Duration) {
	f[name+"_n"] = len(samples)
	if len(samples) == 0 {
		return
	}
	sort.Slice(samples, func(i, j int) bool { return samples[i] < samples[j] })
	for label, q := range quantiles {
		f[name+"_"+label+"_us"] = micros(samples[rank(q, len(samples))-1])
	}
}

// statusKiB reads a field such as VmRSS from /proc/self/status.
func statusKiB(field string) float64 {
	text, err := ioutil.ReadFile("/proc/self/status")
	check(err)
	for _, line := range strings.Split(string(text), "\n") {
		if words := strings.Fields(line); len(words) > 1 && words[0] == field+":" {
			kib, err := strconv.ParseFloat(words[1], 64)
			check(err)
			return kib
		}
	}
	fatal("no " + field + " in /proc/self/status")
	return 0
}
