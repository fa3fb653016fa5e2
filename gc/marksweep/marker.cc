#include <stwlab/collector/marker.h>

#include <algorithm>
#include <array>
#include <utility>

#include <stwlab/collector/roots.h>
#include "gc/marksweep/layout.h"
#include "gc/marksweep/tracer.h"
#include "gc/marksweep/work_pool.h"

namespace stw::gc {
namespace {

// With this many packets waiting, words may be coming in faster than they are marked. For the rest
// of the cycle shade_words() then tests each mark first, which is slower but queues no object
// twice.
constexpr std::size_t kPacketsWhenBehind = 64;

bool must_leave(Marker::Until until) {
  return until == Marker::Until::kStopRequested && detail::stop_requested();
}

}  // namespace

Marker::Marker(const Layout& layout, WorkPool& pool, int procs)
    : layout_(layout), pool_(pool), root_bytes_(procs) {}

bool Marker::done() const { return pool_.unfinished() == 0; }

std::uint64_t Marker::take_root_bytes(const rt::WorldStop&) {
  std::uint64_t total = 0;
  for (Counter& bytes : root_bytes_) total += std::exchange(bytes.count, 0);
  return total;
}

void Marker::begin(const rt::WorldStop&, Mark white) {
  white_ = white;
  behind_.store(false, std::memory_order_relaxed);
  effort_.store(0, std::memory_order_relaxed);
  marked_bytes_.store(0, std::memory_order_relaxed);
}

void Marker::add_roots(int p, const void* begin, const void* end) {
  root_bytes_[p].count += bytes_between(begin, end);
  add_words(p, begin, end);
}

void Marker::shade_roots(int p, const void* begin, const void* end) {
  root_bytes_[p].count += bytes_between(begin, end);
  shade_words(p, begin, end);
}

void Marker::add_words(int p, const void* begin, const void* end) {
  std::array<Work, 256> found;
  for (auto* words = static_cast<const Work*>(begin); words < end;) {
    const auto count = std::min<std::size_t>(static_cast<const Work*>(end) - words, found.size());
    const std::size_t inside = filter_words(layout_, words, count, found.data());
    if (inside > 0) pool_.add(p, {found.data(), inside});
    words += count;
  }
}

// It marks the object at once, so that only the first call for it leaves any work.
STW_CONSERVATIVE void Marker::shade(int p, const void* pointer) {
  const std::size_t offset = layout_.offset_of(pointer);
  if (offset >= layout_.bytes()) return;
  const Slot slot = layout_.slot_at(offset);
  if (!blacken(*slot.mark, white_)) return;
  marked_bytes_.fetch_add(slot.bytes, std::memory_order_relaxed);
  if (slot.scanned_bytes == 0) return;
  const Work contents = whole_object(slot.offset, slot.scanned_bytes);
  pool_.add(p, {&contents, 1});
}

STW_CONSERVATIVE void Marker::shade_words(int p, const void* begin, const void* end) {
  if (!behind_.load(std::memory_order_relaxed)) {
    if (pool_.unfinished() < kPacketsWhenBehind) return add_words(p, begin, end);
    behind_.store(true, std::memory_order_relaxed);
  }
  for (auto* word = static_cast<void* const volatile*>(begin); word < end; ++word) shade(p, *word);
}

Effort Marker::drain(int p, Effort budget, Until until) {
  Effort spent = 0;
  while (spent < budget && !must_leave(until)) {
    Packet* packet = pool_.take(p);
    if (packet == nullptr) break;
    spent += drain_packet(p, *packet, budget - spent, until);
    pool_.hand_back(p, packet);
  }
  return spent;
}

Effort Marker::drain_packet(int p, Packet& packet, Effort budget, Until until) {
  Tracer tracer(layout_, white_, packet);
  Effort spent = 0;
  for (;;) {
    while (packet.count + Tracer::kRoomForRound > Packet::kCapacity) pool_.share_half(p, packet);
    spent += tracer.round();
    if (tracer.finished() || spent >= budget || must_leave(until)) break;
    if (packet.count >= 2 && !pool_.has_shelved(p)) pool_.share_half(p, packet);
  }
  tracer.put_queue_back();
  effort_.fetch_add(spent, std::memory_order_relaxed);
  marked_bytes_.fetch_add(tracer.marked_bytes(), std::memory_order_relaxed);
  return spent;
}

}  // namespace stw::gc
