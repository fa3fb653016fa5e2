// Where late stops waited, and how much of the waiting each place accounts for.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "records/run_record.h"

namespace stw::lab {

// One line of the program, and one cause of waiting there.
struct PlaceKey {
  std::string outer_function;  // that the line's code is part of, after inlining
  std::string file;
  int line = 0;
  Cause cause = Cause::kUnknown;
  bool is_stopper = false;

  auto operator<=>(const PlaceKey&) const = default;  // NOLINT(modernize-use-nullptr): its own 0
};

struct Place {
  Holdout holdout;  // of the longest wait here, without its spells
  std::string source_line;
  std::set<Code> codes;
  std::set<PlaceKey> neighbours;  // where a stop waited next, within the same function
  std::size_t stops = 0;
  std::size_t led = 0;  // the stops that waited here more than anywhere else
  std::size_t timed_out = 0;
  std::int64_t longest_ns = -1;
  double waited_ns = 0;  // by real stops
  // The waiting that the row's samples saw here. For forced stops those are the requests. One that
  // joins a stop misses its beginning, so only this sum is weighted as a random moment would be.
  double sampled_ns = 0;
  std::size_t samples = 0;  // whose wait began here
  std::uint64_t signals_sent = 0;
  std::uint64_t refused_foreign_code = 0;
  std::uint64_t refused_runtime = 0;

  void merge(const Place& other);
};

using Places = std::map<PlaceKey, Place>;

// A stretch of one stop's wait, in nanoseconds from its request.
struct PlacedSpell {
  Places::iterator place;
  std::int64_t from_ns;
  std::int64_t until_ns;
};

// Adds a late stop to the places that it waited in. Returns its spells, in order.
std::vector<PlacedSpell> add_late_stop(Places& places, const StopRecord& stop);

// The lines of one function that hold stops up together, as those of one loop do. Two loops with a
// check between them never share a stop, and so come apart.
struct Loop {
  std::vector<std::pair<PlaceKey, Place>> lines;  // heaviest first
  double waited_ns = 0;
  double sampled_ns = 0;
  std::size_t stops = 0;
  std::size_t samples = 0;

  const Place& main() const { return lines.front().second; }
  // The share of the loop's waiting that was spent at this place, from 0 to 1.
  double share_of(const Place& line) const;
};

std::vector<Loop> loops_of(const Places& places);

}  // namespace stw::lab
