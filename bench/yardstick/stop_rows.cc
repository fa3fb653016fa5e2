// The rows in which a load runs under forced stops.
#include <fmt/core.h>

#include "bench/yardstick/rows.h"

namespace stw::bench {
namespace {

using namespace std::chrono_literals;
using enum Program;

// Whom a row is set against, and the ending that says so in its name.
struct Field {
  std::string suffix;
  std::vector<Program> programs;
};

const Field kGo{"/go", {kGo126}};
const Field kOcamlAlone{"/ocaml", {kOcaml}};

struct Load {
  std::string name;
  std::vector<Program> peers = {};  // those that have a twin of it and can stop it
  int requests = 300;
  int slot_us = 1000;
  int procs = 2;
  std::string workload = name;

  Side under(const std::string& policy, const std::string& options = "") const {
    return {.arguments = fmt::format(
                "{} --preempt {} --gc none --stops {} --gap {}us --deadline {}{}", workload, policy,
                requests, 2 * slot_us, procs > 2 ? "10s" : "250ms", options),
            .procs = procs,
            .variant = policy};
  }

  Side in(Program program) const {
    const bool should_hang = name == "spin" && program == kGo113;
    return {.program = program,
            .arguments =
                fmt::format("stop --load {} --requests {} --slot-us {}", name, requests, slot_us),
            .procs = procs,
            .patience = should_hang ? 1s : 60s};
  }

  Sides in(const std::vector<Program>& programs) const {
    Sides sides;
    for (const Program program : programs) sides.push_back(in(program));
    return sides;
  }
};

// HotSpot's collectors share one way to stop, so only `spin` is run under all four.
const Load kSpin{"spin", {kGo126, kG1, kParallelGc, kZgc, kShenandoah, kOcaml, kBoehm}};
const Load kCalls{"calls", {kGo126, kGo126NoSignals, kGo113, kG1, kOcaml, kBoehm}};
const Load kMemmove{"memmove", {kGo126, kG1, kOcaml, kBoehm}, 120, 3000};
const Load kSyscalls{"syscalls", {kGo126, kG1, kOcaml, kBoehm}, 300, 500};
const Load kChunks{"chunks", {}, 160, 2500};
const Load kLoops{.name = "loops", .workload = "loops.cc"};

// `what` is ttsp or pause. With no `field`, the row is against every peer of the load.
Row stops(const std::string& what, const Load& load, const std::string& policy,
          const std::string& percentile, Target target, const Field& field = {}) {
  return {fmt::format("{}/{}/{}/{}{}", what, load.name, policy, percentile, field.suffix),
          fmt::format("{}_{}_ns", what, percentile),
          load.under(policy),
          load.in(field.programs.empty() ? load.peers : field.programs),
          target,
          load.name + " " + percentile};
}

// A policy that can stop a loop should lose nothing by it where there are calls.
Row calls_against_prologue(const std::string& policy) {
  Row row = stops("ttsp", kCalls, policy, "p50", kNoWorse, {"/prologue", {}});
  row.peers = {kCalls.under("prologue")};
  return row;
}

// A policy should stop a load as its original does. Where the load sets the wait the two agree,
// and elsewhere both are prompt.
constexpr Target kAgree{Target::kAgreeWithin, 0.25};
constexpr Target kPrompt{Target::kBothAtMost, 1e6};

Row likeness(const std::string& policy, Program original, const Load& load, Target target) {
  return {fmt::format("fidelity/{}/{}", policy, load.name),
          "ttsp_p50_ns",
          load.under(policy),
          {load.in(original)},
          target};
}

Row counted_loop_stall() {
  Row row = likeness("hotspot", kG1UnpolledLoops, kChunks, kAgree);
  row.name += "/unpolled";
  row.ours = kChunks.under("hotspot", " --poll-spacing never");
  return row;
}

Row time_slice(const std::string& policy, Program go, const std::string& load) {
  const auto patience = load == "spin" && go == kGo113 ? 1s : 60s;
  return {fmt::format("fidelity/{}/slice/{}", policy, load),
          "slice_p50_ns",
          {kTwin, fmt::format("{} none slices {}", policy, load), 1, 0, patience, policy},
          {{go, "slices --load " + load, 1, 0, patience}},
          kAgree};
}

}  // namespace

Section time_to_safepoint() {
  const Target best = at_most(1);
  const Target half = at_most(1. / 2);
  const Field any_go{"/go", {kGo126, kGo126NoSignals, kGo113}};
  return {"Time to safepoint",
          "One thread runs the load, and another asks for bare stops, in which nothing is "
          "collected. Every side draws its moments as stwlab does, and counts the requests that "
          "fall due during a wait. `loops` has 2,000 call-free loops, which take turns of about "
          "0.1 ms. The rows against `prologue` allow 25% for noise.",
          {
              stops("ttsp", kCalls, "adaptive", "p50", best),
              stops("ttsp", kCalls, "adaptive", "p99", best),
              stops("ttsp", kCalls, "adaptive", "p50", half, any_go),
              stops("ttsp", kCalls, "adaptive", "p99", half, any_go),
              stops("ttsp", kCalls, "prologue", "p50", half, any_go),
              calls_against_prologue("adaptive"),
              calls_against_prologue("patch"),
              stops("ttsp", kSpin, "adaptive", "p50", best),
              stops("ttsp", kSpin, "adaptive", "p99", best),
              stops("ttsp", kSpin, "adaptive", "p50", half, kOcamlAlone),
              stops("ttsp", kSpin, "adaptive", "p50", at_most(1. / 20), kGo),
              stops("ttsp", kSpin, "adaptive", "p99", half, kGo),
              stops("ttsp", kSpin, "patch", "p50", best),
              stops("ttsp", kSpin, "patch", "p50", half, kOcamlAlone),
              stops("ttsp", kSpin, "patch", "p50", at_most(1. / 20), kGo),
              stops("ttsp", kSpin, "loop", "p50", best),
              stops("ttsp", kSpin, "loop", "p50", at_most(1. / 20), kGo),
              stops("ttsp", kSpin, "loop", "p99", half, kGo),
              stops("ttsp", kLoops, "adaptive", "p50", at_most(1. / 5), kGo),
              stops("ttsp", kLoops, "patch", "p50", at_most(1. / 5), kGo),
              stops("ttsp", kMemmove, "adaptive", "p50", best),
              stops("ttsp", kMemmove, "adaptive", "p99", best),
              stops("ttsp", kMemmove, "adaptive", "p50", at_most(1. / 100), kGo),
              stops("ttsp", kMemmove, "adaptive", "p99", half, kGo),
          }};
}

Section bare_pauses() {
  Section section{"A bare stop and restart",
                  "As above. Our pause lasts until the last stopped P runs again. The peers' "
                  "figures end sooner, when the requester has let the others go, and Go's is the "
                  "lower edge of a bucket that is up to 25% wide. In `alloc` neither side frees "
                  "anything.",
                  {}};
  for (const std::string percentile : {"p50", "p99"}) {
    for (const Load& load : {kSpin, kSyscalls}) {
      section.rows.push_back(stops("pause", load, "adaptive", percentile, at_most(1)));
    }
    for (const Load& load : {kSyscalls, Load{"channels"}, Load{"alloc", {}, 300, 500}}) {
      section.rows.push_back(stops("pause", load, "adaptive", percentile, at_most(1. / 2), kGo));
    }
  }
  return section;
}

std::vector<Row> crowded_stops() {
  // The requests are far apart, or all would share the first stop that the OS holds up.
  const Load eight{"calls", {}, 15, 20'000, 8};
  const Load sixty_four{"calls", {}, 6, 20'000, 64};
  const auto against_go = [](const Load& load) {
    return Row{fmt::format("growth/procs/{}/ttsp", load.procs),
               "ttsp_p50_ns",
               load.under("adaptive"),
               {load.in(kGo126)},
               at_most(1)};
  };
  return {against_go(eight),
          against_go(sixty_four),
          {"growth/procs/ttsp-per-p",
           "ttsp_p50_ns",
           sixty_four.under("adaptive").per(63),
           {eight.under("adaptive").per(7)},
           kNoWorse}};
}

std::vector<Section> fidelity() {
  return {
      {"`prologue` against Go 1.13",
       "Each row is the median time to safepoint, at equally random moments. Where the load sets "
       "the wait, a policy and its original should agree, or both hang. Elsewhere each runtime's "
       "own speed sets it, and both should stop the load promptly. `slice` is how long the load "
       "keeps the only P.",
       {likeness("prologue", kGo113, kCalls, kPrompt), likeness("prologue", kGo113, kSpin, kAgree),
        likeness("prologue", kGo113, kChunks, kAgree),
        likeness("prologue", kGo113, kMemmove, kAgree), time_slice("prologue", kGo113, "calls"),
        time_slice("prologue", kGo113, "spin")}},
      {"`signal` against Go 1.26",
       "A signal stops a call-free loop, and is refused inside a copy.",
       {likeness("signal", kGo126, kCalls, kPrompt), likeness("signal", kGo126, kSpin, kPrompt),
        likeness("signal", kGo126, kChunks, kPrompt), likeness("signal", kGo126, kMemmove, kAgree),
        time_slice("signal", kGo126, "calls"), time_slice("signal", kGo126, "spin")}},
      {"`hotspot` against HotSpot 25",
       "A poll at back edges stops a call-free loop. `chunks` spends 20 ms at a time in counted "
       "loops. In the row `unpolled` those have no poll, by `--poll-spacing never` and by "
       "`-XX:-UseCountedLoopSafepoints`, and both sides wait for the end of the loop.",
       {likeness("hotspot", kG1, kSpin, kPrompt), likeness("hotspot", kG1, kChunks, kPrompt),
        counted_loop_stall(), likeness("hotspot", kG1, kMemmove, kAgree)}},
      {"`loop` against OCaml 5",
       "Both compare a word of the thread's at back edges, and neither can stop a copy in libc.",
       {likeness("loop", kOcaml, kSpin, kPrompt), likeness("loop", kOcaml, kChunks, kPrompt),
        likeness("loop", kOcaml, kMemmove, kAgree)}},
  };
}

}  // namespace stw::bench
