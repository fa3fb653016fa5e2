#include "runtime/observe/stop_log.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "runtime/base/ending.h"
#include "runtime/observe/late_watch.h"

namespace stw::rt {
namespace {

// Past this, a late stop keeps only the innermost frames of one sample.
constexpr std::size_t kFullStackBudget = std::size_t{256} << 20;
constexpr std::size_t kShortStackBytes = 1024;
// The log takes address space as it grows, a chunk at a time.
constexpr std::size_t kEntriesPerChunk = 1024;
constexpr std::size_t kDiagnosisChunkBytes = std::size_t{4} << 20;

// With room for the stop that ends the run, and for one that is under way then. A chunk is made
// before the epoch reaches it.
std::array<std::byte*, (kMaxLoggedStops + 2) / kEntriesPerChunk + 1> chunks;
std::size_t entry_bytes;
std::atomic<std::size_t> finished;

// The stopper's.
std::span<std::byte> diagnosis_room;
std::size_t diagnosis_bytes;

void prepare_entry(std::size_t index) {
  if (index % kEntriesPerChunk == 0) {
    chunks[index / kEntriesPerChunk] =
        static_cast<std::byte*>(reserve_memory(kEntriesPerChunk * entry_bytes, "records"));
  }
  // This faults its pages in. Nobody writes to an entry before its stop has begun.
  std::memset(static_cast<void*>(&logged_stop(index)), 0,
              sizeof(StopEntry) + mutators.size() * sizeof(StopSlot));
}

template <class T>
std::span<T> keep_copy(std::span<const T> values) {
  const std::size_t bytes = (values.size_bytes() + 7) / 8 * 8;
  if (bytes > diagnosis_room.size()) {
    diagnosis_room = {static_cast<std::byte*>(reserve_memory(kDiagnosisChunkBytes, "records")),
                      kDiagnosisChunkBytes};
  }
  auto* copy = reinterpret_cast<T*>(diagnosis_room.data());
  diagnosis_room = diagnosis_room.subspan(bytes);
  diagnosis_bytes += bytes;
  return {copy, std::uninitialized_copy(values.begin(), values.end(), copy)};
}

}  // namespace

void Identity::copy_from(const Task& task) {
  // A goroutine that has just ended may be reused meanwhile; the name stays terminated.
  copy_racily(&id, &task.id, sizeof id);
  copy_racily(name.data(), task.name.data(), name.size());
  name.back() = '\0';
}

void StopSlot::record_arrival(Time at, const Task* task) {
  // The first counts: a mutator may leave kRunning more than once during a stop.
  Time never{};
  if (arrived.compare_exchange_strong(never, at, std::memory_order_relaxed) && task != nullptr) {
    goroutine.copy_from(*task);
  }
}

void reserve_stop_log() {
  entry_bytes = sizeof(StopEntry) + settings.procs * sizeof(StopSlot);
  prepare_entry(0);
  reserve_late_watch();
}

std::size_t logged_stops() { return finished.load(std::memory_order_acquire); }

StopEntry& logged_stop(std::size_t index) {
  return *reinterpret_cast<StopEntry*>(chunks[index / kEntriesPerChunk] +
                                       index % kEntriesPerChunk * entry_bytes);
}

bool last_stop_is_recorded() {
  if (logged_stops() == 0) return true;
  const StopEntry& entry = logged_stop(logged_stops() - 1);
  return std::ranges::none_of(mutators, [&](const Mutator* mutator) {
    const StopSlot& slot = entry.slot(mutator->id);
    return mutator->is(MutatorState::kStopped) && slot.arrived.load() != Time{} &&
           slot.resumed.load() == Time{};
  });
}

void finish_stop_entry() {
  const std::size_t count = finished.fetch_add(1, std::memory_order_release) + 1;
  prepare_entry(count);
  if (count == kMaxLoggedStops) report_failure("too many stops: the limit is %zu", count);
}

const Diagnosis* keep(const Diagnosis& diagnosis) {
  const bool in_full = diagnosis_bytes <= kFullStackBudget || diagnosis.evidence.empty();
  const std::span evidence = keep_copy(in_full ? diagnosis.evidence : diagnosis.evidence.last(1));
  for (Evidence& piece : evidence) {
    std::span<const std::byte>& stack = piece.snapshot.stack;
    stack = keep_copy(in_full ? stack : stack.first(std::min(stack.size(), kShortStackBytes)));
  }
  Diagnosis& kept = keep_copy(std::span(&diagnosis, 1)).front();
  kept.evidence = evidence;
  return &kept;
}

}  // namespace stw::rt
