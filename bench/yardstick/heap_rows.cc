// The rows about allocation and collection.
#include <fmt/core.h>

#include "bench/yardstick/rows.h"

namespace stw::bench {
namespace {

using enum Program;

const std::vector<Program> kCollectors{kGo126, kG1, kParallelGc, kZgc, kShenandoah, kOcaml, kBoehm};
constexpr int kBatchObjects = 1024;

// A built-in workload and its twins, which have its default sizes written in.
struct HeapProgram {
  std::string name;
  std::string steps_parameter;
  int live_mib;
  long warm_up;  // enough steps for the JIT, and for every side's heap to reach its full size
  long steps;

  Side under(const std::string& gc) const {
    return {.arguments = fmt::format("{} --preempt adaptive --gc {} --set {}={} --set warm_up={}",
                                     name, gc, steps_parameter, steps, warm_up),
            .live_mib = live_mib,
            .variant = gc};
  }

  Side in(Program program) const {
    return {
        .program = program,
        .arguments = fmt::format("heap --program {} --warm-up {} --steps {}", name, warm_up, steps),
        .live_mib = live_mib};
  }
};

const HeapProgram kTrees{"trees", "trees", 64, 12288, 16384};
const HeapProgram kWindow{"window", "pushes", 200, 700'000, 1'000'000};
const HeapProgram kGcBench{"gcbench", "rounds", 12, 2, 1};
const HeapProgram kSplay{"splay", "replacements", 32, 25'000, 50'000};
const HeapProgram kSurvivors{"survivors", "batches", 20, 4096, 8192};

struct Figure {
  std::string name;
  std::string key;
};

const Figure kWall{"wall", "wall_ns"};
const Figure kWorstDelay{"worst-delay", "worst_delay_ns"};
const Figure kPause{"pause", "gc_pause_p50_ns"};
const Figure kCyclePauses{"cycle-pauses", "cycle_pause_p50_ns"};
const Figure kMemory{"memory", "peak_rss_bytes"};

Row program(const HeapProgram& load, const std::string& gc, const Figure& figure, Target target,
            const std::string& suffix = "", const std::vector<Program>& peers = kCollectors) {
  Row row{fmt::format("gc/{}/{}/{}{}", load.name, gc, figure.name, suffix),
          figure.key,
          load.under(gc),
          on_each(peers, load.in(kGo126)),
          target,
          load.name + " " + figure.name};
  if (figure.key == kWorstDelay.key) row.floor = load.in(kMalloc);
  return row;
}

Row among_survivors(const std::string& gc, Target target, const std::string& suffix = "",
                    const std::vector<Program>& peers = kCollectors) {
  const auto objects = static_cast<double>(kSurvivors.steps * kBatchObjects);
  return {"alloc/survivors/" + gc + suffix,
          "wall_ns",
          kSurvivors.under(gc).per(objects),
          on_each(peers, kSurvivors.in(kGo126).per(objects)),
          target,
          "survivors"};
}

Row on_an_empty_heap(const std::string& gc, Target target, const std::string& suffix = "",
                     const std::vector<Program>& peers = kCollectors) {
  // Nothing lives, but HotSpot needs some heap.
  const HeapProgram twins{"alloc", "", 8, 8192, 4096};
  const long objects = twins.steps * kBatchObjects;
  const Side ours{.program = kTwin,
                  .arguments = fmt::format("adaptive {} op alloc {}", gc, objects),
                  .variant = gc,
                  .units = static_cast<double>(objects)};
  return {"alloc/empty-heap/" + gc + suffix,
          "wall_ns",
          ours,
          on_each(peers, twins.in(kGo126).per(ours.units)),
          target,
          "empty heap"};
}

Side collection(const std::string& gc, int mib, const std::string& order) {
  return {.program = kTwin,
          .arguments = fmt::format("adaptive {} collect {} {}", gc, mib, order),
          .variant = gc};
}

Row against_boehm(const std::string& gc, const std::string& order, Target target) {
  return {fmt::format("collect/{}/{}/boehm", order, gc),
          "collect_p50_ns",
          collection(gc, 64, order),
          {{kBoehm, "collect --mib 64 --order " + order}},
          target};
}

}  // namespace

Section programs() {
  Section section{
      "Programs",
      "Every side does the same steps, which a checksum confirms, on two CPUs and with a heap of "
      "three times the live data. Untimed steps go first, and warm the heap and the JIT. "
      "`worst-delay` is the longest time between two steps of a few microseconds, and its floor is "
      "the same program with `malloc` and `free`. `pause` is the median stop of the world, "
      "`cycle-pauses` the median sum of a cycle's stops, and `memory` the process's peak resident "
      "size.",
      {}};
  auto& rows = section.rows;
  for (const HeapProgram& load : {kTrees, kWindow, kGcBench, kSplay}) {
    rows.push_back(program(load, "parallel", kWall, at_most(1)));
    rows.push_back(program(load, "concurrent", kWall, {}));
    rows.push_back(program(load, "parallel", kWorstDelay, {}));
    rows.push_back(program(load, "concurrent", kWorstDelay, at_most(1)));
    rows.push_back(program(load, "concurrent", kPause, at_most(1)));
    rows.push_back(program(load, "parallel", kMemory, {}));
    rows.push_back(program(load, "concurrent", kMemory, {}));
  }
  const Target half = at_most(1. / 2);
  for (const std::string gc : {"parallel", "concurrent"}) {
    rows.push_back(program(kTrees, gc, kWall, half, "/go", {kGo126}));
    rows.push_back(program(kTrees, gc, kMemory, at_most(1), "/go", {kGo126}));
    rows.push_back(program(kWindow, gc, kMemory, at_most(1), "/go", {kGo126}));
  }
  rows.push_back(program(kTrees, "concurrent", kCyclePauses, half, "/go", {kGo126, kGo113}));
  rows.push_back(program(kTrees, "concurrent", kWorstDelay, half, "/go", {kGo126}));
  rows.push_back(program(kWindow, "concurrent", kWorstDelay, half, "/go", {kGo126}));
  return section;
}

Section allocation() {
  Section section{"Allocation",
                  "Time for one 32-byte object on one thread, collection included. On the empty "
                  "heap every object dies at once, and comes from a function that no side inlines. "
                  "In `survivors`, one in eight replaces a random one of 16 MiB of older objects.",
                  {}};
  for (const std::string gc : {"parallel", "concurrent"}) {
    section.rows.push_back(on_an_empty_heap(gc, at_most(1)));
    section.rows.push_back(on_an_empty_heap(gc, at_most(1. / 3), "/go", {kGo126}));
    section.rows.push_back(among_survivors(gc, at_most(1)));
    section.rows.push_back(among_survivors(gc, at_most(1. / 2), "/go", {kGo126}));
  }
  return section;
}

Section full_collections() {
  return {
      "A full collection",
      "Of one 64 MiB tree, with two markers: the median of three. Its nodes lie in the order of "
      "their addresses, or shuffled, alike on both sides. The peer is stock Boehm, which also "
      "marks with the world stopped and moves nothing.",
      {against_boehm("parallel", "ordered", at_most(1. / 2)),
       against_boehm("parallel", "shuffled", at_most(1. / 2)),
       against_boehm("boehm", "ordered", {}), against_boehm("boehm", "shuffled", {})}};
}

std::vector<Row> larger_heaps() {
  std::vector<Row> rows;
  for (const std::string gc : {"parallel", "concurrent"}) {
    rows.push_back({"growth/heap/" + gc,
                    "collect_p50_ns",
                    collection(gc, 640, "ordered").per(640),
                    {collection(gc, 64, "ordered").per(64)},
                    kNoWorse});
  }
  return rows;
}

}  // namespace stw::bench
