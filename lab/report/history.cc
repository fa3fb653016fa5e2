#include "lab/report/history.h"

#include <algorithm>

namespace stw::lab {
namespace {

// Some 30,000 stops of two Ps, which make about 4 MB of the page.
constexpr std::size_t kMostWeight = 200'000;
constexpr std::size_t kWeightOfRun = 60;
// A run with fewer stops than this shows nothing over time, so whole runs go before any gets there.
constexpr std::size_t kFewestKept = 32;
constexpr std::size_t kNotShown = 0;

std::size_t weight_of(const StopRecord& stop) {
  const std::size_t places =
      stop.holdout ? stop.holdout->stack.size() + stop.holdout->spells.size() : 0;
  return 4 + stop.ps.size() + places;
}

std::size_t weight_of(const ShownRun& run) {
  return kWeightOfRun + run.source_lines.size() + run.history.weight();
}

}  // namespace

// The last stop kept is always the longest of its stretch so far. Returns whether to keep this one.
bool RunHistory::make_room_for(std::size_t index, const StopRecord& stop) {
  if (index % stride_ != 0) {
    const NumberedStop& longest = kept_.back();
    if (stop.pause_ns <= longest.stop.pause_ns) return false;
    if (longest.index % stride_ != 0) {
      weight_ -= weight_of(longest.stop);
      kept_.pop_back();
    }
  }
  weight_ += weight_of(stop);
  return true;
}

void RunHistory::add(const StopRecord& stop) {
  const std::size_t index = stops_++;
  longest_pause_ns_ = std::max(longest_pause_ns_, stop.pause_ns);
  if (make_room_for(index, stop)) kept_.push_back({index, stop});
}

void RunHistory::thin() {
  stride_ *= 2;
  weight_ = 0;
  for (NumberedStop& each : std::exchange(kept_, {})) {
    if (make_room_for(each.index, each.stop)) kept_.push_back(std::move(each));
  }
}

Histories::Histories() : most_for_a_run_(kMostWeight) {}

void Histories::add(const StopRecord& stop) {
  current_.add(stop);
  while (current_.weight() > most_for_a_run_ && current_.kept().size() > kFewestKept) {
    current_.thin();
  }
}

std::size_t Histories::end_run(const RunRecord& run) {
  RunHistory history = std::exchange(current_, {});
  // The runs that --cost times are in no figure of stops.
  if (history.stops() == 0 || is_fault(run.outcome) || run.placement) return kNotShown;
  ShownRun& shown = runs_[++last_number_];
  shown = {std::move(history), nullptr, run.seed, run.wall_ns, {}};
  for (const auto* lines : {&run.source_lines, &run.stack_lines}) {
    for (const SourceLine& line : *lines) shown.source_lines[{line.file, line.line}] = line.text;
  }
  weight_ += weight_of(shown);
  if (weight_ > 2 * kMostWeight) trim();
  return last_number_;
}

void Histories::place_run(std::size_t number, const Cell& cell) {
  if (number == kNotShown) return;
  ++placed_;
  if (const auto run = runs_.find(number); run != runs_.end()) run->second.cell = &cell;
}

// Thins the heaviest runs first. If that is not enough, those with the shortest pauses go.
void Histories::trim() {
  std::set<std::pair<std::size_t, std::size_t>> by_weight;
  std::set<std::pair<std::int64_t, std::size_t>> by_pause;
  weight_ = 0;
  for (const auto& [number, run] : runs_) {
    weight_ += weight_of(run);
    by_weight.emplace(run.history.weight(), number);
    by_pause.emplace(run.history.longest_pause_ns(), number);
  }
  while (weight_ > kMostWeight && !by_weight.empty()) {
    const std::size_t number = by_weight.extract(std::prev(by_weight.end())).value().second;
    RunHistory& history = runs_.at(number).history;
    if (history.kept().size() <= kFewestKept) continue;
    most_for_a_run_ = history.weight();
    weight_ -= history.weight();
    history.thin();
    weight_ += history.weight();
    by_weight.emplace(history.weight(), number);
  }
  for (const auto& [pause_ns, number] : by_pause) {
    if (weight_ <= kMostWeight || runs_.size() == 1) break;
    weight_ -= weight_of(runs_.extract(number).mapped());
  }
}

std::vector<ShownRun> Histories::finish() {
  std::erase_if(runs_, [](const auto& entry) { return entry.second.cell == nullptr; });
  trim();
  std::vector<ShownRun> runs;
  for (auto& [number, run] : std::exchange(runs_, {})) runs.push_back(std::move(run));
  return runs;
}

}  // namespace stw::lab
