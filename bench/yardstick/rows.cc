#include "bench/yardstick/rows.h"

#include <fmt/core.h>

namespace stw::bench {
namespace {

using enum Program;

Row operation(const std::string& name, const std::string& op, int procs, long count, Target target,
              const std::string& key = "wall_ns") {
  const double units = key == "wall_ns" ? static_cast<double>(count) : 1;
  const Side ours{kTwin, fmt::format("adaptive boehm op {} {}", op, count), procs};
  const Side go{kGo126, fmt::format("op --name {} --count {}", op, count), procs};
  return {name, key, ours.per(units), on_each({kGo126, kGo113}, go.per(units)), target};
}

Section scheduler() {
  const Target half = at_most(1. / 2);
  const Target equal = at_most(1);
  return {"The scheduler",
          "Against Go, whose scheduler it follows. Time for one operation, under the default "
          "settings and on two Ps unless the name says one, after an untimed round of the same "
          "size on each side. `spawn` starts and joins 100,000 goroutines, and `fan-out` a ten-way "
          "tree with a million leaves. Buffered channels hold 128 values. `echo` has 16 loopback "
          "connections. `timers` waits for 100,000 `after` channels spread over 10 ms, and "
          "`sleepers` for as many sleeping goroutines.",
          {operation("op/yield/1p", "yield", 1, 1'000'000, half),
           operation("op/round-trip/1p", "round_trip", 1, 300'000, half),
           operation("op/round-trip", "round_trip", 2, 300'000, half),
           operation("op/buffered", "buffered", 2, 1'000'000, half),
           operation("op/select", "select", 2, 500'000, half),
           operation("op/spawn", "spawn", 2, 100'000, half),
           operation("op/fan-out", "fan_out", 2, 1'000'000, half),
           operation("op/mutex", "mutex", 2, 3'000'000, equal),
           operation("op/blocking", "blocking", 2, 2'000'000, equal),
           operation("op/echo", "echo", 2, 16'000, equal),
           operation("op/echo/p99", "echo", 2, 16'000, equal, "latency_p99_ns"),
           operation("op/timers", "timers", 2, 100'000, equal),
           operation("op/sleepers", "sleepers", 2, 100'000, {})}};
}

Side parked(const std::string& arguments) { return {kTwin, "adaptive none parked " + arguments}; }

Row parked_memory(const std::string& name, const std::string& stack_kib) {
  const Side go{kGo126, "parked --count 100000"};
  return {name, "grown_bytes", parked("100000 " + stack_kib).per(1e5),
          on_each({kGo126, kGo113}, go.per(1e5)), at_most(1)};
}

Section growth() {
  Section section{
      "Growth",
      "Memory is for each of 100,000 parked goroutines: its resident pages and its page tables, "
      "with stacks of the default 8 MiB and of 512 KiB. Where the peer is stwlab itself, the row "
      "asks whether a cost is flat, and allows 25% for noise: time to safepoint beside a million "
      "parked goroutines against ten; the same for each running P, on 64 Ps against 8; and a "
      "collection for each MiB, of 640 MiB against 64. On 8 and 64 Ps, each side asks for a stop "
      "only once all its Ps are running again. `idle` is the CPU time that a second of sleep "
      "takes.",
      {parked_memory("growth/parked/memory", "8192"),
       parked_memory("growth/parked/memory/512KiB", "512"),
       {"growth/parked/ttsp", "ttsp_p50_ns", parked("1000000"), {parked("10")}, kNoWorse},
       {"growth/idle",
        "cpu_ns",
        {kTwin, "adaptive boehm idle"},
        on_each({kGo126, kGo113}, {kGo126, "idle"}),
        {Target::kOursAtMost, 1e6}},
       operation("growth/procs/8/spawn", "spawn", 8, 100'000, {}),
       operation("growth/procs/64/spawn", "spawn", 64, 100'000, {}),
       operation("growth/procs/64/round-trip", "round_trip", 64, 100'000, {})}};
  for (const std::vector<Row>& more : {crowded_stops(), larger_heaps()}) {
    section.rows.insert(section.rows.end(), more.begin(), more.end());
  }
  return section;
}

}  // namespace

bool is_ours(const Side& side) { return side.program == kStwlab || side.program == kTwin; }

std::string name_of(const Side& side) {
  switch (side.program) {
    case kStwlab:
    case kTwin: return side.variant.empty() ? "stwlab" : "stwlab " + side.variant;
    case kGo126: return "Go 1.26";
    case kGo126NoSignals: return "Go 1.26, signals off";
    case kGo113: return "Go 1.13";
    case kG1: return "HotSpot G1";
    case kG1UnpolledLoops: return "HotSpot G1, counted loops unpolled";
    case kParallelGc: return "HotSpot Parallel";
    case kZgc: return "HotSpot ZGC";
    case kShenandoah: return "HotSpot Shenandoah";
    case kOcaml: return "OCaml 5";
    case kBoehm: return "Boehm";
    case kMalloc: return "malloc";
  }
  return {};
}

Sides on_each(const std::vector<Program>& programs, const Side& model) {
  Sides sides;
  for (const Program program : programs) sides.emplace_back(model).program = program;
  return sides;
}

Sides sides_of(const Row& row) {
  Sides sides = row.peers;
  sides.insert(sides.begin(), row.ours);
  if (row.floor) sides.push_back(*row.floor);
  return sides;
}

std::vector<Page> all_pages() {
  return {{"peers.md",
           "stwlab against its peers",
           {time_to_safepoint(), bare_pauses(), programs(), allocation(), full_collections(),
            scheduler(), growth()}},
          {"fidelity.md", "Fidelity to Go, HotSpot and OCaml", fidelity()}};
}

std::vector<Headline> headlines() {
  return {{"ttsp/calls/adaptive/p50", "Time-to-safepoint, calling loop"},
          {"ttsp/spin/adaptive/p50", "Time-to-safepoint, call-free loop"},
          {"ttsp/loops/adaptive/p50/go", "Time-to-safepoint, among 2,000 loops, against Go"},
          {"ttsp/memmove/adaptive/p50", "Time-to-safepoint, inside a 64 MiB memmove"},
          {"gc/trees/parallel/wall", "Wall time of trees"},
          {"gc/gcbench/parallel/wall", "Wall time of GCBench"},
          {"gc/splay/parallel/wall", "Wall time of splay"},
          {"gc/trees/concurrent/worst-delay", "Worst delay in trees"},
          {"gc/splay/concurrent/worst-delay", "Worst delay in splay"},
          {"gc/window/concurrent/worst-delay", "Worst delay in window"},
          {"alloc/empty-heap/parallel", "Allocation on an empty heap"},
          {"alloc/survivors/parallel", "Allocation, one object in eight surviving"},
          {"collect/ordered/parallel/boehm", "Full collection of 64 MiB, against Boehm"},
          {"op/round-trip", "Channel round trip, against Go"},
          {"growth/parked/memory", "A parked goroutine with its page tables, against Go"},
          {"growth/parked/memory/512KiB", "The same with 512 KiB stacks"}};
}

}  // namespace stw::bench
