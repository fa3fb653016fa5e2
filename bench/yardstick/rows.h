// What the yardstick compares. Lower is better in every row.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace stw::bench {

enum class Program : std::uint8_t { kStwlab, kTwin, kGo126, kGo126NoSignals, kGo113, kBoehm };

// One process to run. Rows that name equal commands share their runs.
struct Command {
  Program program = Program::kStwlab;
  int procs = 2;
  std::string arguments;              // separated by spaces
  std::chrono::seconds patience{60};  // after which it counts as hung

  bool operator<(const Command& other) const {
    return std::tie(program, procs, arguments) <
           std::tie(other.program, other.procs, other.arguments);
  }
};

struct Measure {
  Command command;
  std::string key;  // in the command's output; it ends in its unit
  double scale = 1;
};

struct Target {
  enum Kind : std::uint8_t { kNone, kRatioAtMost, kOursAtMost, kAgreeWithin, kSameHangs };
  Kind kind = kNone;
  double value = 0;  // a ratio, nanoseconds or bytes, or a fraction
};

struct Row {
  std::string name;
  Measure ours;
  std::vector<Measure> peers;  // the one with the lowest median is the yardstick
  Target target;
};

struct Section {
  std::string title;
  std::string method;
  std::vector<Row> rows;
};

std::vector<Section> ratio_sections();
std::vector<Section> fidelity_sections();

}  // namespace stw::bench
