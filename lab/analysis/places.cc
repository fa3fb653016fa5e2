#include "lab/analysis/places.h"

#include <algorithm>

namespace stw::lab {
namespace {

// Below this share of its function's waiting, a group of lines is no loop of its own: brief stops
// have one sample each, and so join no lines.
constexpr double kLeastShareOfLoop = 0.1;

// A stop has no spells if its holdout was never sampled, or if its file predates them. The whole
// wait then goes to the holdout's own place.
std::vector<Spell> spells_of(const StopRecord& stop) {
  const Holdout& holdout = *stop.holdout;
  if (!holdout.spells.empty()) return holdout.spells;
  return {{stop.ttsp_ns, *holdout.cause, Code::kUnknown, holdout.function, holdout.file,
           holdout.line, ""}};
}

bool is_main_place(const Holdout& holdout, const Spell& spell) {
  return spell.cause == holdout.cause && spell.file == holdout.file && spell.line == holdout.line;
}

// Only the stop's main place has a stack.
Holdout holdout_at(const Holdout& holdout, const Spell& spell) {
  return {holdout.goroutine,
          holdout.name,
          spell.cause,
          spell.function,
          spell.file,
          spell.line,
          is_main_place(holdout, spell) ? holdout.stack : std::vector<Frame>(),
          {}};
}

void count_stop(Place& place, const StopRecord& stop, const Spell& spell, bool leads) {
  ++place.stops;
  place.timed_out += stop.timed_out ? 1 : 0;
  if (place.longest_ns < 0 || (leads && (stop.ttsp_ns > place.longest_ns || place.led == 0))) {
    place.longest_ns = stop.ttsp_ns;
    place.holdout = holdout_at(*stop.holdout, spell);
  }
  if (!leads) return;
  ++place.led;
  place.signals_sent += stop.signals.sent;
  place.refused_foreign_code += stop.signals.refused_foreign_code;
  place.refused_runtime += stop.signals.refused_runtime;
}

void add_line(Loop& loop, const PlaceKey& key, const Place& place) {
  loop.lines.emplace_back(key, place);
  loop.waited_ns += place.waited_ns;
  loop.sampled_ns += place.sampled_ns;
  loop.stops += place.led;
  loop.samples += place.samples;
}

// `start`, and all that is linked to it through neighbours and not yet `taken`.
Loop gather(const Places& places, const PlaceKey& start, std::set<PlaceKey>& taken) {
  Loop loop;
  for (std::vector<PlaceKey> pending{start}; !pending.empty();) {
    const PlaceKey key = std::move(pending.back());
    pending.pop_back();
    const auto found = places.find(key);
    if (found == places.end() || !taken.insert(key).second) continue;
    add_line(loop, key, found->second);
    pending.insert(pending.end(), found->second.neighbours.begin(), found->second.neighbours.end());
    // The same line with another cause of waiting still belongs to the same loop.
    for (auto same = places.lower_bound({key.outer_function, key.file, key.line, Cause{}, false});
         !key.file.empty() && same != places.end() && same->first.file == key.file &&
         same->first.line == key.line && same->first.outer_function == key.outer_function;
         ++same) {
      pending.push_back(same->first);
    }
  }
  return loop;
}

// Takes one function's groups of lines, and folds the small ones into the largest.
void add_loops(std::vector<Loop>& loops, std::vector<Loop> groups) {
  std::stable_sort(groups.begin(), groups.end(),
                   [](const Loop& a, const Loop& b) { return a.waited_ns > b.waited_ns; });
  double total_ns = 0;
  for (const Loop& group : groups) total_ns += group.waited_ns;
  const std::size_t largest = loops.size();
  for (Loop& group : groups) {
    if (loops.size() == largest || group.waited_ns >= kLeastShareOfLoop * total_ns) {
      loops.push_back(std::move(group));
    } else {
      for (const auto& [key, place] : group.lines) add_line(loops[largest], key, place);
    }
  }
}

}  // namespace

void Place::merge(const Place& other) {
  const bool is_better =
      std::pair(other.led > 0, other.longest_ns) > std::pair(led > 0, longest_ns);
  if (is_better) {
    longest_ns = other.longest_ns;
    holdout = other.holdout;
    source_line = other.source_line;
  }
  codes.insert(other.codes.begin(), other.codes.end());
  neighbours.insert(other.neighbours.begin(), other.neighbours.end());
  stops += other.stops;
  led += other.led;
  timed_out += other.timed_out;
  waited_ns += other.waited_ns;
  sampled_ns += other.sampled_ns;
  samples += other.samples;
  signals_sent += other.signals_sent;
  refused_foreign_code += other.refused_foreign_code;
  refused_runtime += other.refused_runtime;
}

std::vector<PlacedSpell> add_late_stop(Places& places, const StopRecord& stop) {
  const std::vector<Spell> spells = spells_of(stop);
  std::vector<PlacedSpell> placed;
  std::set<const Place*> counted;
  bool has_leader = false;
  for (const Spell& spell : spells) {
    const PlaceKey key{spell.inlined_in.empty() ? spell.function : spell.inlined_in, spell.file,
                       spell.line, spell.cause, stop.holdout->name == kStopperName};
    const Places::iterator entry = places.try_emplace(key).first;
    Place& place = entry->second;
    // The last spell is stretched to cover the time that the stopper took to notice the arrival.
    const std::int64_t from_ns = placed.empty() ? 0 : placed.back().until_ns;
    const std::int64_t until_ns =
        &spell == &spells.back() ? stop.ttsp_ns : std::clamp(spell.until_ns, from_ns, stop.ttsp_ns);
    place.waited_ns += static_cast<double>(until_ns - from_ns);
    place.codes.insert(spell.code);
    if (counted.insert(&place).second) {
      const bool leads = !has_leader && is_main_place(*stop.holdout, spell);
      has_leader |= leads;
      count_stop(place, stop, spell, leads);
    }
    if (!placed.empty() && placed.back().place->first.outer_function == key.outer_function) {
      place.neighbours.insert(placed.back().place->first);
      placed.back().place->second.neighbours.insert(key);
    }
    placed.push_back({entry, from_ns, until_ns});
  }
  return placed;
}

double Loop::share_of(const Place& line) const {
  return sampled_ns > 0 ? line.sampled_ns / sampled_ns : line.waited_ns / std::max(waited_ns, 1.0);
}

std::vector<Loop> loops_of(const Places& places) {
  std::vector<Loop> loops;
  std::map<std::string, std::vector<Loop>> by_function;
  std::set<PlaceKey> taken;
  for (const auto& [key, place] : places) {
    if (taken.contains(key)) continue;
    (key.file.empty() ? loops : by_function[key.outer_function])
        .push_back(gather(places, key, taken));
  }
  for (auto& [function, groups] : by_function) add_loops(loops, std::move(groups));
  for (Loop& loop : loops) {
    std::stable_sort(loop.lines.begin(), loop.lines.end(), [&](const auto& a, const auto& b) {
      return loop.share_of(a.second) > loop.share_of(b.second);
    });
    // The count so far has only the stops that waited longest here. A stop that waited longer in
    // another function still met this loop, so the count is at least that of its busiest line.
    for (const auto& [key, place] : loop.lines) loop.stops = std::max(loop.stops, place.stops);
  }
  return loops;
}

}  // namespace stw::lab
