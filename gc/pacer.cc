#include <stwlab/collector/pacer.h>

#include <algorithm>

#include "gc/processor_cache.h"

namespace stw::gc {
namespace {

constexpr std::uint64_t kMinimumGoal = std::uint64_t{4} << 20;
// The most that any collector reserves address space for.
constexpr std::uint64_t kMaximumLimit = std::uint64_t{1} << 40;

}  // namespace

Pacer::Pacer(const HeapSettings& settings)
    : limit_(std::min(settings.limit, kMaximumLimit)), growth_(settings.growth) {
  set_goal();
}

void Pacer::set_runway(double share) {
  runway_ = share;
  set_goal();
}

std::size_t Pacer::most_objects() const {
  return (2 * limit_ + (std::size_t{64} << 20)) / detail::kGranuleBytes;
}

bool Pacer::postpone() {
  std::uint64_t trigger = trigger_.load(kRelaxed);
  const std::uint64_t heap = heap_bytes();
  if (heap < trigger) return false;
  const std::uint64_t later = heap + std::max(heap, kMinimumGoal) / 4;
  return trigger_.compare_exchange_strong(trigger, later, kRelaxed);
}

void Pacer::begin_cycle(const rt::WorldStop& stop) {
  take_back_batches(stop);
  allocated_before_cycle_ = allocated_bytes();
}

void Pacer::end_cycle(const rt::WorldStop& stop, std::uint64_t live_bytes,
                      std::uint64_t root_bytes) {
  take_back_batches(stop);
  root_bytes_ = root_bytes;
  // The figure can exceed what the heap held, since markers that race count an object twice and
  // Boehm's is an estimate.
  live_bytes = std::min(live_bytes, allocated_before_cycle_ - freed_.load(kRelaxed));
  stop.work().live_bytes = live_bytes;
  live_.store(live_bytes, kRelaxed);
  freed_.store(allocated_before_cycle_ - live_bytes, std::memory_order_release);
  cycles_.store(cycles() + 1, kRelaxed);
  set_goal();
}

void Pacer::take_back_batches(const rt::WorldStop& stop) {
  std::int64_t unreported = 0;
  for (int p = 0; p < rt::processors_in_use(); ++p)
    unreported += ProcessorCache::of(p).drop_batches();
  add_allocated(unreported);
  describe(stop);
}

void Pacer::describe(const rt::WorldStop& stop) const {
  stop.work().cycle = cycles() + 1;
  stop.work().heap_bytes = heap_bytes();
}

void Pacer::set_goal() {
  const auto live = static_cast<double>(live_bytes());
  const double room = (live + static_cast<double>(root_bytes_)) * (growth_ - 1);
  const double goal =
      std::min(std::max(live + room, double{kMinimumGoal}), static_cast<double>(limit_));
  goal_.store(static_cast<std::uint64_t>(goal), kRelaxed);
  trigger_.store(static_cast<std::uint64_t>(goal - runway_ * (goal - live)), kRelaxed);
}

}  // namespace stw::gc
