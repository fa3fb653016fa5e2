// The defaults of Collector's hooks. They are here, and not in the header, so that they have no
// checks even when a collector's own file is compiled with the plug-in.
#include <stwlab/collector.h>

#include <algorithm>
#include <cstring>

#include "gc/processor_cache.h"

namespace stw::gc {

Collector::Collector(const HeapSettings& settings) : pacer_(settings) {}

Collector::~Collector() = default;

void* Collector::operator new(std::size_t bytes, std::align_val_t alignment) {
  return ::operator new(bytes, alignment);
}

void Collector::operator delete(void* collector, std::align_val_t alignment) {
  ::operator delete(collector, alignment);
}

// The first goroutine to find a collection due claims it, puts the next attempt off and asks for
// the stop, while the others go on allocating. The OS may keep it off the CPU before it has asked.
// So a goroutine that finds the next attempt due as well asks too, without the claim.
void Collector::pace(std::uint64_t /*bytes*/) {
  if (!pacer_.due()) return;
  if (!collection_claimed_.exchange(true, std::memory_order_relaxed)) {
    if (pacer_.postpone()) collect(StopReason::kHeap);
    collection_claimed_.store(false, std::memory_order_relaxed);
  } else if (collect(StopReason::kHeap) == rt::StopOutcome::kTimedOut) {
    pacer_.postpone();
  }
}

void Collector::trim() {}

rt::StopOutcome Collector::begin_forced() { return collect(StopReason::kForced); }

bool Collector::continue_forced() { return false; }

bool Collector::needs_write_barrier() const { return false; }

void Collector::shade(int /*p*/, const void* /*pointer*/) {}

void Collector::run_thread(detail::FunctionRef<void()> life) { life(); }

rt::Duration Collector::cpu_time_of_threads() const { return {}; }

bool Collector::frees_memory() const { return true; }

std::uint64_t Collector::exact_live_bytes() { return pacer_.live_bytes(); }

Object Collector::object_at(const void* /*address*/) const { return {}; }

bool Collector::is_freed(const void* /*address*/) const { return false; }

void clear_between_safepoints(char* begin, char* end) {
  constexpr std::ptrdiff_t kClearedAtOnce = 16 << 10;
  for (; begin < end; begin += kClearedAtOnce) {
    {
      // Outside a Region, a stop that waits for this memset would be blamed on a library call of
      // the program's.
      const rt::Region region;
      std::memset(begin, 0, std::min(end - begin, kClearedAtOnce));
    }
    rt::safepoint();
  }
}

void note_stall(StallKind kind, rt::Time begin) {
  const rt::Region region;
  ProcessorCache::current().note_stall(kind, begin, rt::now());
}

}  // namespace stw::gc
