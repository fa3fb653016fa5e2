#include "harness/request_schedule.h"

#include <algorithm>

namespace stw::harness {
namespace {

using rt::Duration;
using rt::Time;
using std::chrono::microseconds;

constexpr Duration kLeastWatch = std::chrono::seconds(2);
// A program that lasts this long gets all its requests. A shorter one gets fewer.
constexpr Duration kShortestProgram = std::chrono::milliseconds(4);
// A P needs a moment to get back into the program after a stop.
constexpr Duration kShortestSlot = microseconds(10);

// Threads that wait for each other start their next stretches together. After this many stretches
// of varied lengths they have drifted apart again.
constexpr int kStretchesToDrift = 10;
constexpr int kCrowdedStopsToAct = 3;
constexpr int kFewestSpacedRequests = 64;

}  // namespace

RequestSchedule::RequestSchedule(const Config& config, Time start)
    : wanted_(config.stops),
      adapts_(config.gap == Duration{} && config.watch == Duration{}),
      runs_to_end_(config.watch == kToTheEnd),
      duration_(config.duration),
      random_(config.seed),
      running_since_(start) {
  rows_.reserve(2 * wanted_);
  if (config.gap != Duration{}) {
    slot_ = final_slot_ = std::max(config.gap / 2, Duration(1));
  } else {
    const Duration watch = adapts_ || runs_to_end_ ? kLeastWatch : config.watch;
    const Duration shortest_run = config.endless ? duration_ / 2 : kShortestProgram;
    slot_ = std::max((watch + Duration(config.stops - 1)) / config.stops, kShortestSlot);
    int halvings = 0;
    for (; slot_ * config.stops > shortest_run && slot_ >= 2 * kShortestSlot; ++halvings) {
      slot_ = (slot_ + Duration(1)) / 2;
    }
    final_slot_ = runs_to_end_ ? Duration::max() : slot_ * (std::int64_t{1} << halvings);
  }
  draw_due_time();
}

void RequestSchedule::serve(const SeenStop& stop) {
  if (complete_) return;
  const Duration at_request = clock_ + std::max(stop.requested - running_since_, Duration{});
  // A request is overdue if the OS has kept the requester from its CPU. There are two ways to serve
  // it. If the program's clock goes on, every overdue request shares this stop. If the clock waits
  // for the requester, each gets a stop of its own, but the time that is skipped is never inside a
  // long stretch, which would bias the sample. So it waits only until the first long stretch.
  const bool clock_may_wait = stop.is_requested && longest_waits_.front() == Duration{};
  clock_ = clock_may_wait ? std::min(at_request, due_) : at_request;
  note_lateness(stop);
  const Duration whole_wait = stop.stopped - stop.requested;
  clock_ += whole_wait;
  while (!complete_ && due_ <= clock_) {
    const Duration wait = std::min(clock_ - due_, whole_wait);
    add({stop.stopped - wait, wait, static_cast<std::uint32_t>(stop.index), stop.timed_out});
  }
  last_stopped_ = stop.stopped;
  running_since_ = stop.restarting;
}

void RequestSchedule::resume_at(Time time) {
  running_since_ = std::max(running_since_, time);
  // Most of the early requests are thinned out later, so they are not worth long collections. The
  // shortest of a few pauses is the one that the OS disturbed least.
  std::rotate(recent_standstills_.begin(), recent_standstills_.begin() + 1,
              recent_standstills_.end());
  recent_standstills_.back() = running_since_ - last_stopped_;
  const Duration standstill =
      *std::min_element(recent_standstills_.begin(), recent_standstills_.end());
  least_slot_ = std::max(least_slot_, standstill / (runs_to_end_ ? 64 : 4));
}

void RequestSchedule::note_lateness(const SeenStop& stop) {
  if (stop.late_threads == 0) return;
  const Duration wait = stop.stopped - stop.requested;
  longest_waits_.back() = std::max(longest_waits_.back(), wait);
  std::sort(longest_waits_.begin(), longest_waits_.end(), std::greater<>());

  // Stops can pull threads into step only if several are late, and those do arrive in the end.
  if (stop.late_threads == 1 || stop.timed_out) return;
  ++crowded_stops_;
  longest_crowded_wait_ = std::max(longest_crowded_wait_, wait);
  if (!adapts_ || !has_several_late_threads()) return;
  const Duration spacing =
      std::min(kStretchesToDrift * longest_crowded_wait_, duration_ / kFewestSpacedRequests);
  least_slot_ = std::max(least_slot_, spacing);
  while (final_slot_ < spacing) final_slot_ *= 2;
}

void RequestSchedule::add(const Row& row) {
  rows_.push_back(row);
  while (slot_ < final_slot_ && rows_.size() % 2 == 0 &&
         (rows_.size() == 2 * wanted_ || slot_ < least_slot_)) {
    merge_slots();
  }
  if (slot_ == final_slot_ && rows_.size() == wanted_) {
    complete_ = !(adapts_ && has_few_long_stretches());
    if (!complete_) final_slot_ *= 2;
  }
  draw_due_time();
}

void RequestSchedule::merge_slots() {
  for (std::size_t pair = 0; pair < rows_.size() / 2; ++pair) {
    rows_[pair] = rows_[2 * pair + random_() % 2];
  }
  rows_.resize(rows_.size() / 2);
  slot_ *= 2;
}

void RequestSchedule::draw_due_time() {
  std::uniform_int_distribution<Duration::rep> within_slot(0, slot_.count() - 1);
  due_ = slot_ * std::ssize(rows_) + Duration(within_slot(random_));
}

std::vector<Request> RequestSchedule::sample(Time origin, Time end) const {
  const auto made =
      static_cast<std::size_t>(std::partition_point(rows_.begin(), rows_.end(),
                                                    [&](const Row& row) { return row.at <= end; }) -
                               rows_.begin());
  // Evenly spaced from a random start, which gives every row the same chance.
  const std::size_t count = std::min(made, wanted_);
  const std::size_t offset = made == 0 ? 0 : std::mt19937_64(random_)() % made;
  std::vector<Request> requests;
  requests.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    const Row& row = rows_[(i * made + offset) / count];
    requests.push_back({(row.at - origin).count(), row.wait.count(), row.timed_out, row.stop});
  }
  return requests;
}

Duration RequestSchedule::watched(Time end) const {
  if (complete_) return slot_ * std::ssize(rows_);
  return std::clamp(clock_ + (end - running_since_), Duration{}, std::max(clock_, due_));
}

bool RequestSchedule::has_few_long_stretches() const {
  // A stretch that is under a hundredth of the time cannot decide even the 99th percentile.
  const bool decides_a_figure = 100 * longest_waits_.front() >= slot_ * std::ssize(rows_);
  const bool has_few_peers = 4 * longest_waits_.back() < longest_waits_.front();
  return decides_a_figure && has_few_peers;
}

bool RequestSchedule::has_several_late_threads() const {
  return crowded_stops_ >= kCrowdedStopsToAct;
}

}  // namespace stw::harness
