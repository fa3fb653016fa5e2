#include "gc/processor_cache.h"

#include <bit>
#include <chrono>
#include <utility>

#include "gc/fault.h"

namespace stw::gc {
namespace {

constexpr std::int64_t kReportBytes = 32 << 10;
constexpr auto kShortestRecordedStall = std::chrono::microseconds(50);

}  // namespace

void ProcessorCache::install(std::size_t pool, detail::Batch batch) {
  batches_[pool] = batch;
  installed_[pool / 64] |= std::uint64_t{1} << pool % 64;
  unreported_ += batch.end - batch.next;
}

std::int64_t ProcessorCache::take_report() {
  return unreported_ >= kReportBytes ? std::exchange(unreported_, 0) : 0;
}

std::int64_t ProcessorCache::drop_batches() {
  if (has_fault(Fault::kKeepBatches)) return 0;
  std::int64_t balance = std::exchange(unreported_, 0);
  for (std::size_t word = 0; word < installed_.size(); ++word) {
    for (std::uint64_t& bits = installed_[word]; bits != 0; bits &= bits - 1) {
      const detail::Batch batch = std::exchange(batches_[word * 64 + std::countr_zero(bits)], {});
      balance -= batch.end - batch.next;
    }
  }
  return balance;
}

void ProcessorCache::note_stall(StallKind kind, rt::Time begin, rt::Time end) {
  rt::Duration& sum = unrecorded_[static_cast<std::size_t>(kind)];
  sum += end - begin;
  if (sum < kShortestRecordedStall) return;
  rt::record_stall(kind, end - sum, end);
  sum = {};
}

}  // namespace stw::gc
