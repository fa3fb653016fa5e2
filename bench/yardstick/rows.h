// What the yardstick compares. Lower is better in every row.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace stw::bench {

enum class Program : std::uint8_t {
  kStwlab,
  kTwin,
  kGo126,
  kGo126NoSignals,
  kGo113,
  kG1,
  kG1UnpolledLoops,
  kParallelGc,
  kZgc,
  kShenandoah,
  kOcaml,
  kBoehm,
  kMalloc,
};

// A program of `Side::live_mib` gets a heap of this many times that size, on every side.
inline constexpr int kHeapGrowth = 3;

// One side of a row: a process to run. Sides that are the same process share their runs.
struct Side {
  Program program = Program::kStwlab;
  std::string arguments;  // separated by spaces
  int procs = 2;
  int live_mib = 0;                   // 0 leaves the heap to the runtime's defaults
  std::chrono::seconds patience{60};  // after which it counts as hung
  std::string variant = {};           // for stwlab, the policy or collector that the row is about
  double units = 1;                   // the figure is divided by this

  bool operator<(const Side& other) const {
    return std::tie(program, arguments, procs, live_mib) <
           std::tie(other.program, other.arguments, other.procs, other.live_mib);
  }

  Side per(double count) const {
    Side side = *this;
    side.units = count;
    return side;
  }
};
using Sides = std::vector<Side>;

bool is_ours(const Side& side);
std::string name_of(const Side& side);

// One side for each of `programs`, which is otherwise as `model`.
Sides on_each(const std::vector<Program>& programs, const Side& model);

struct Target {
  enum Kind : std::uint8_t { kNone, kRatioAtMost, kOursAtMost, kAgreeWithin, kBothAtMost };
  Kind kind = kNone;
  double value = 0;  // a ratio, a fraction, or else nanoseconds or bytes
};

constexpr Target at_most(double ratio) { return {Target::kRatioAtMost, ratio}; }
// For two figures that should be equal, with room for noise.
inline constexpr Target kNoWorse = at_most(1.25);

struct Row {
  std::string name;
  std::string key;  // of the figure in each side's Trial
  Side ours;
  Sides peers;  // the ratio is against the one with the lowest median
  Target target = {};
  // Rows with the same subject share a line of their section's table of every side.
  std::string subject = {};
  std::optional<Side> floor = {};  // is shown, and does not compete
};

// Ours, the peers, and then the floor.
Sides sides_of(const Row& row);

struct Section {
  std::string title;
  std::string method;
  std::vector<Row> rows;
};

struct Page {
  std::string file;
  std::string title;
  std::vector<Section> sections;
};

// A line of the README's table.
struct Headline {
  std::string row;
  std::string description;
};

std::vector<Page> all_pages();
std::vector<Headline> headlines();

// From stop_rows.cc.
Section time_to_safepoint();
Section bare_pauses();
std::vector<Row> crowded_stops();
std::vector<Section> fidelity();

// From heap_rows.cc.
Section programs();
Section allocation();
Section full_collections();
std::vector<Row> larger_heaps();

}  // namespace stw::bench
