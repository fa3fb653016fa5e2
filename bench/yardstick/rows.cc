#include "bench/yardstick/rows.h"

#include <fmt/core.h>

namespace stw::bench {
namespace {

using namespace std::chrono_literals;
using enum Program;

Target at_most(double ratio) { return {Target::kRatioAtMost, ratio}; }

// A load under forced stops, as each side names it.
struct Load {
  std::string ours;
  std::string go;
  int stops = 300;
  std::string gap = "1ms";
  int procs = 2;

  Command under(const std::string& policy) const {
    return {kStwlab, procs,
            fmt::format("{} --preempt {} --gc none --stops {} --gap {} --deadline {}", ours, policy,
                        stops, gap, procs > 2 ? "10s" : "250ms")};
  }

  Command in(Program program) const {
    const bool should_hang = go == "spin" && program == kGo113;
    // Our requester always waits until every P has resumed. With one other P, so does Go's.
    return {program, procs,
            fmt::format("stop --load {} --goroutines {} --stops {} --gap 0 --jitter {}{}", go,
                        procs - 1, stops, gap, procs > 2 ? " --every-p" : ""),
            should_hang ? 2s : 60s};
  }
};

const Load kCalls{"calls", "calls"};
const Load kSpin{"spin", "spin"};
const Load kChunks{"chunks", "chunks", 70, "40ms"};
const Load kMemmove{"memmove", "memmove", 120, "10ms"};

std::vector<Measure> both_gos(int procs, const std::string& arguments, const std::string& key) {
  return {{{kGo126, procs, arguments}, key}, {{kGo113, procs, arguments}, key}};
}

Row ttsp(const Load& load, const std::string& policy, const std::string& percentile, Program go,
         Target target) {
  return {fmt::format("ttsp/{}/{}/{}{}", load.ours, policy, percentile,
                      go == kGo126NoSignals ? "/no-signals" : ""),
          {load.under(policy), "tts_" + percentile + "_us"},
          {{load.in(go), "tts_" + percentile + "_lo_us"}},
          target};
}

Section time_to_safepoint() {
  const auto against_boehm = [](const std::string& policy) {
    return Row{"ttsp/spin/" + policy + "/p50/boehm",
               {kSpin.under(policy), "tts_p50_us"},
               {{{kBoehm, 2, "stop"}, "tts_p50_us"}},
               {}};
  };
  return {"Time to safepoint",
          "Two Ps: one runs the load and one asks for stops, at uniformly random moments. Go is "
          "asked by `runtime.ReadMemStats`, and stwlab runs the collector `none`. Go gives this "
          "time in buckets 14-25% wide, and its figure here is the lower edge.",
          {ttsp(kCalls, "prologue", "p50", kGo126NoSignals, at_most(1. / 2)),
           ttsp(kCalls, "adaptive", "p50", kGo126NoSignals, at_most(1. / 2)),
           ttsp(kCalls, "adaptive", "p50", kGo126, at_most(1. / 20)),
           ttsp(kCalls, "adaptive", "p99", kGo126, at_most(1. / 2)),
           ttsp(kSpin, "loop", "p50", kGo126, at_most(1. / 20)),
           ttsp(kSpin, "loop", "p99", kGo126, at_most(1. / 2)),
           ttsp(kSpin, "adaptive", "p50", kGo126, at_most(1. / 2)),
           ttsp(kSpin, "adaptive", "p99", kGo126, at_most(1. / 2)),
           ttsp(kMemmove, "adaptive", "p50", kGo126, at_most(1. / 100)),
           ttsp(kMemmove, "adaptive", "p99", kGo126, at_most(1. / 2)), against_boehm("loop"),
           against_boehm("adaptive")}};
}

Section bare_pauses() {
  Section section{"A bare stop and restart",
                  "As above, under `adaptive`. Our pause lasts until the last stopped P runs "
                  "again. Go's is the lower edge of its bucket in `/sched/pauses/total/other`, "
                  "which does not wait for that, but includes the work of `ReadMemStats`.",
                  {}};
  for (const Load& load : {Load{"channels", "chan"}, {"alloc", "alloc"}, {"syscalls", "syscall"}}) {
    for (const std::string percentile : {"p50", "p99"}) {
      section.rows.push_back({fmt::format("pause/{}/{}", load.ours, percentile),
                              {load.under("adaptive"), "pause_" + percentile + "_us"},
                              {{load.in(kGo126), "stw_" + percentile + "_lo_us"}},
                              at_most(1. / 2)});
    }
  }
  return section;
}

Row operation(const std::string& name, const std::string& op, int procs, long count, Target target,
              const std::string& key = "op_ns", const std::string& gc = "boehm") {
  return {name,
          {{kTwin, procs, fmt::format("adaptive {} op {} {}", gc, op, count)}, key},
          both_gos(procs, fmt::format("op --name {} --count {}", op, count), key),
          target};
}

Section scheduler() {
  const Target half = at_most(1. / 2);
  const Target equal = at_most(1);
  return {"The scheduler",
          "Time for one operation, under the default settings and on two Ps unless the name says "
          "one, after an untimed round of the same size on each side. `spawn` starts and joins "
          "100,000 goroutines, and `fan-out` a ten-way tree with a million leaves. Buffered "
          "channels hold 128 values. `echo` has 16 loopback connections. `timers` waits for "
          "100,000 `after` channels spread over 10 ms, and `sleepers` for as many sleeping "
          "goroutines.",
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
           operation("op/echo/p99", "echo", 2, 16'000, equal, "latency_p99_us"),
           operation("op/timers", "timers", 2, 100'000, equal),
           operation("op/sleepers", "sleepers", 2, 100'000, {})}};
}

Measure collection(const std::string& gc, int mib, const std::string& order, double scale = 1) {
  return {{kTwin, 2, fmt::format("adaptive {} collect {} {}", gc, mib, order)},
          "collect_p50_us",
          scale};
}

Row program(const std::string& name, const std::string& gc, const std::string& what,
            const std::string& our_key, const std::string& go_key, Target target) {
  return {fmt::format("gc/{}/{}/{}", gc, name, what),
          {{kStwlab, 2, fmt::format("{} --preempt adaptive --gc {}", name, gc)}, our_key},
          {{{kGo126, 2, name}, go_key}},
          target};
}

Section collectors() {
  Section section{"The collectors",
                  "Two Ps, under `adaptive`. `collect` is a full collection of a 64 MiB tree, the "
                  "median of three; stock Boehm has two markers. `alloc` is one 32-byte "
                  "allocation, collection included. `pauses` is the median sum of a cycle's "
                  "pauses, and `memory` the peak resident size.",
                  {}};
  auto& rows = section.rows;
  for (const std::string order : {"ordered", "shuffled"}) {
    const Measure boehm{{kBoehm, 2, "collect 64 " + order}, "collect_p50_us"};
    rows.push_back({"gc/parallel/collect/" + order,
                    collection("parallel", 64, order),
                    {boehm},
                    at_most(1. / 2)});
    rows.push_back({"gc/boehm/collect/" + order, collection("boehm", 64, order), {boehm}, {}});
  }
  for (const std::string gc : {"parallel", "concurrent"}) {
    rows.push_back(
        operation("gc/" + gc + "/alloc", "alloc", 2, 5'000'000, at_most(1. / 3), "op_ns", gc));
    rows.push_back(program("trees", gc, "wall", "wall_ns", "wall_ms", at_most(1. / 2)));
    for (const std::string name : {"trees", "window"}) {
      rows.push_back(program(name, gc, "memory", "peak_rss_bytes", "peak_rss_mib", at_most(1)));
    }
  }
  const std::string gc = "concurrent";
  const Target half = at_most(1. / 2);
  rows.push_back(program("trees", gc, "pauses", "cycle_stw_p50_us", "cycle_stw_p50_us", half));
  rows.back().peers = both_gos(2, "trees", "cycle_stw_p50_us");
  rows.push_back(program("trees", gc, "worst-delay", "worst_delay_ns", "mutator_worst_ms", half));
  rows.push_back(program("window", gc, "worst-delay", "worst_delay_ns", "push_max_us", half));
  return section;
}

Measure parked(long count, const std::string& key) {
  return {{kTwin, 2, fmt::format("adaptive none parked {}", count)}, key};
}

Section growth() {
  constexpr long kMillion = 1'000'000;
  const Target flat = at_most(1.25);
  const auto memory = [](const std::string& name, const std::string& key, Target target) {
    return Row{name, parked(kMillion, key), both_gos(2, "parked --count 100000", key), target};
  };
  const Load eight{"calls", "calls", 20, "1ms", 8};
  const Load sixty_four{"calls", "calls", 6, "1ms", 64};
  const auto crowded = [](const Load& load) {
    return Row{fmt::format("growth/procs/{}/ttsp", load.procs),
               {load.under("adaptive"), "tts_p50_us"},
               {{load.in(kGo126), "tts_p50_lo_us"}},
               at_most(1)};
  };
  return {
      "Growth",
      "Memory is per goroutine, with a million parked in stwlab and 100,000 in Go. Where the peer "
      "is stwlab itself, the row asks whether a cost is flat, and allows 25% for noise: time to "
      "safepoint beside a million parked goroutines against ten; the same for each running P, on "
      "64 Ps against 8; and a collection for each MiB, of 640 MiB against 64. On 8 and 64 Ps, each "
      "side asks for a stop only once all its Ps are running again. `idle` is the CPU time that a "
      "second of sleep takes.",
      {memory("growth/parked/resident", "resident_bytes", {Target::kOursAtMost, 5 << 10}),
       memory("growth/parked/page-tables", "page_table_bytes", {}),
       {"growth/parked/ttsp", parked(kMillion, "tts_p50_us"), {parked(10, "tts_p50_us")}, flat},
       crowded(eight),
       crowded(sixty_four),
       {"growth/procs/ttsp-per-p",
        {sixty_four.under("adaptive"), "tts_p50_us", 1. / 63},
        {{eight.under("adaptive"), "tts_p50_us", 1. / 7}},
        flat},
       operation("growth/procs/8/spawn", "spawn", 8, 100'000, {}),
       operation("growth/procs/64/spawn", "spawn", 64, 100'000, {}),
       operation("growth/procs/64/round-trip", "round_trip", 64, 100'000, {}),
       {"growth/heap/parallel",
        collection("parallel", 640, "ordered", 1. / 640),
        {collection("parallel", 64, "ordered", 1. / 64)},
        flat},
       {"growth/heap/concurrent",
        collection("concurrent", 640, "ordered", 1. / 640),
        {collection("concurrent", 64, "ordered", 1. / 64)},
        flat},
       {"growth/idle",
        {{kTwin, 2, "adaptive boehm idle"}, "cpu_us"},
        both_gos(2, "idle", "cpu_us"),
        {Target::kOursAtMost, 1e6}}}};
}

Section fidelity(const std::string& policy, Program go, const std::string& title) {
  const Target agree{Target::kAgreeWithin, 0.25};
  Section section{title,
                  "The median pause with the collector `none`, against the median time that "
                  "`runtime.ReadMemStats` takes, at equally random moments. Where the load sets "
                  "the wait, the two should agree; elsewhere each runtime's own speed does, and "
                  "only the hangs should match. `slice` is how long the load keeps the only P.",
                  {}};
  for (const Load& load : {kCalls, kSpin, kChunks, kMemmove}) {
    const bool set_by_load = load.ours == "memmove" || (load.ours == "chunks" && go == kGo113);
    section.rows.push_back({fmt::format("fidelity/{}/{}", policy, load.ours),
                            {load.under(policy), "pause_p50_us"},
                            {{load.in(go), "call_p50_us"}},
                            set_by_load ? agree : Target{Target::kSameHangs, 0}});
  }
  for (const std::string load : {"calls", "spin"}) {
    const auto patience = load == "spin" && go == kGo113 ? 1s : 60s;
    section.rows.push_back(
        {fmt::format("fidelity/{}/slice/{}", policy, load),
         {{kTwin, 1, fmt::format("{} none slices {}", policy, load), patience}, "slice_p50_us"},
         {{{go, 1, "slices --load " + load, patience}, "slice_p50_us"}},
         agree});
  }
  return section;
}

}  // namespace

std::vector<Section> ratio_sections() {
  return {time_to_safepoint(), bare_pauses(), scheduler(), collectors(), growth()};
}

std::vector<Section> fidelity_sections() {
  return {fidelity("prologue", kGo113, "`prologue` against Go 1.13"),
          fidelity("signal", kGo126, "`signal` against Go 1.26")};
}

}  // namespace stw::bench
