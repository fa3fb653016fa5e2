// Command gopeer is Go's side of the yardstick. Each subcommand prints one line
// of JSON, as ../yardstick/trial.h describes. Linux only.
//
// Run it under an external timeout: some loads hang the whole process by
// design, and no watchdog goroutine can run while the world is stopping.
package main

import (
	"encoding/json"
	"fmt"
	"io/ioutil"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// figures is one line of output. A time.Duration is written in nanoseconds.
type figures map[string]interface{}

func main() {
	commands := map[string]func([]string, figures){
		"stop": stop, "heap": heap, "op": op, "parked": parked, "slices": slices, "idle": idle,
	}
	if len(os.Args) < 2 || commands[os.Args[1]] == nil {
		fatal("usage: gopeer stop|heap|op|parked|slices|idle [flags]")
	}
	out := figures{"runtime": "Go " + strings.TrimPrefix(runtime.Version(), "go")}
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

// statusBytes reads a field such as VmRSS from /proc/self/status.
func statusBytes(field string) int64 {
	text, err := ioutil.ReadFile("/proc/self/status")
	check(err)
	for _, line := range strings.Split(string(text), "\n") {
		if words := strings.Fields(line); len(words) > 1 && words[0] == field+":" {
			kib, err := strconv.ParseInt(words[1], 10, 64)
			check(err)
			return kib << 10
		}
	}
	fatal("no " + field + " in /proc/self/status")
	return 0
}
