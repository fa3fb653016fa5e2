// Scanning an object pushes every word that falls in the heap, with no branch and no look at its
// target. A popped word waits in a short queue while its mark and its object are prefetched, and
// only then is the mark tested. Testing before the push would keep the stack shorter, but would
// stall on a cache miss for each pointer.
#include "gc/marksweep/marker.h"

#include <algorithm>
#include <array>
#include <bit>

#include "gc/roots.h"

namespace stw::gc {
namespace {

constexpr std::size_t kQueueLength = 64;
constexpr Effort kEffortPerPointer = 16;
// Between two looks at the budget, the stop flag and the shelf. About a microsecond.
constexpr Effort kEffortPerRound = 8 << 10;

// An object longer than this is scanned in parts, which bounds a round and can be stolen.
constexpr std::size_t kChunkBytes = 1024;

// A round pushes no more than it scans, and the queue may be put back after it.
constexpr std::size_t kRoomForRound =
    (kEffortPerRound + kChunkBytes) / sizeof(Work) + kQueueLength + 64;
static_assert(Packet::kCapacity / 2 + kRoomForRound <= Packet::kCapacity);

// A part is the 2^order chunks from an offset, or as many of them as the object has.
constexpr unsigned kOrderShift = 56;
constexpr Work part_at(std::size_t offset, std::size_t order) {
  return offset | (order + 1) << kOrderShift;
}
constexpr bool is_part(Work work) { return work >> kOrderShift != 0; }

// The heap's bounds by value, so that they stay in registers.
struct Bounds {
  explicit Bounds(const Layout& layout) : base(layout.base()), bytes(layout.bytes()) {}

  STW_INLINE Work* push_if_inside(std::uintptr_t word, Work* top) const {
    const Work offset = word - reinterpret_cast<std::uintptr_t>(base);
    *top = offset;
    return top + (offset < bytes ? 1 : 0);
  }

  const char* base;
  std::size_t bytes;
};

using Word = const volatile std::uintptr_t;

STW_CONSERVATIVE Work* push_words(Word* begin, Word* end, Bounds heap, Work* top) {
  for (; begin < end; ++begin) top = heap.push_if_inside(*begin, top);
  return top;
}

// Pushes the upper halves of a part, and scans the chunk that is left.
Work* split_part(const Layout& layout, Work part, Work* top) {
  const std::size_t offset = part % (Work{1} << kOrderShift);
  const Slot slot = layout.slot_at(offset);
  const std::size_t end = slot.offset + slot.scanned_bytes;
  for (std::size_t order = (part >> kOrderShift) - 1; order-- > 0;) {
    const std::size_t half = offset + (kChunkBytes << order);
    if (half < end) *top++ = part_at(half, order);
  }
  return push_words(reinterpret_cast<Word*>(layout.base() + offset),
                    reinterpret_cast<Word*>(layout.base() + std::min(offset + kChunkBytes, end)),
                    Bounds(layout), top);
}

// One marker's pass over one packet.
class Tracer {
 public:
  Tracer(const Layout& layout, Mark white, Packet& packet)
      : layout_(layout), white_(white), packet_(packet) {}

  // Returns the effort spent.
  Effort round();
  bool finished() const { return packet_.count == 0 && head_ == tail_; }
  void put_queue_back() {
    while (tail_ != head_) packet_.entries[packet_.count++] = queue_[--tail_ % kQueueLength].offset;
  }
  std::uint64_t marked_bytes() const { return marked_bytes_; }

 private:
  const Layout& layout_;
  const Mark white_;
  Packet& packet_;
  std::uint64_t marked_bytes_ = 0;
  std::size_t head_ = 0;
  std::size_t tail_ = 0;
  std::array<Slot, kQueueLength> queue_;
};

STW_CONSERVATIVE Effort Tracer::round() {
  // Copies: a store to a mark might alias any member.
  const Layout& layout = layout_;
  const Bounds heap(layout);
  const Mark white = white_;
  Work* const bottom = packet_.entries.data();
  Work* top = bottom + packet_.count;
  std::size_t head = head_;
  std::size_t tail = tail_;
  std::uint64_t marked_bytes = 0;
  Effort fuel = kEffortPerRound;

  while (fuel > 0) {
    if (top != bottom) {
      const Work work = *--top;
      if (is_part(work)) [[unlikely]] {
        top = split_part(layout, work, top);
        fuel -= kChunkBytes + 256;
        continue;
      }
      const Kind kind = layout.kind_of(work >> kBlockShift);
      Slot& slot = queue_[tail++ % kQueueLength];
      if (kind == kLargeKind) [[unlikely]] {
        slot = layout.slot_at(work);
      } else {
        slot = layout.small_slot(kind, work);
      }
      __builtin_prefetch(slot.mark, 1);
      if (slot.scanned_bytes != 0) __builtin_prefetch(heap.base + slot.offset);
      if (tail - head < kQueueLength) continue;
    } else if (head == tail) {
      break;
    }

    const Slot slot = queue_[head++ % kQueueLength];
    fuel -= kEffortPerPointer;
    if (__atomic_load_n(slot.mark, __ATOMIC_RELAXED) != white) continue;
    __atomic_store_n(slot.mark, opposite(white), __ATOMIC_RELAXED);
    marked_bytes += slot.bytes;
    if (slot.scanned_bytes > kChunkBytes) [[unlikely]] {
      *top++ = part_at(slot.offset, std::bit_width((slot.scanned_bytes - 1) / kChunkBytes));
      continue;
    }
    fuel -= static_cast<Effort>(slot.scanned_bytes);
    // Backwards, so that the first field is followed first: objects are mostly built in that order.
    auto* const words = reinterpret_cast<Word*>(heap.base + slot.offset);
    for (Word* word = words + slot.scanned_bytes / sizeof(Word); word != words; word -= 2) {
      top = heap.push_if_inside(word[-1], top);
      top = heap.push_if_inside(word[-2], top);
    }
  }

  packet_.count = top - bottom;
  head_ = head;
  tail_ = tail;
  marked_bytes_ += marked_bytes;
  return kEffortPerRound - fuel;
}

bool must_leave(Marker::Until until) {
  return until == Marker::Until::kStopRequested && detail::stop_requested();
}

}  // namespace

Marker::Marker(const Layout& layout, int procs) : layout_(layout), pool_(procs, layout.bytes()) {}

void Marker::begin(const rt::WorldStop&, Mark white) {
  white_ = white;
  effort_.store(0, std::memory_order_relaxed);
  marked_bytes_.store(0, std::memory_order_relaxed);
}

void Marker::add_roots(int p, const void* begin, const void* end) {
  std::array<Work, 256> found;
  for (auto* words = static_cast<Word*>(begin); words < end;) {
    const auto count = std::min<std::size_t>(static_cast<Word*>(end) - words, found.size());
    const Work* top = push_words(words, words + count, Bounds(layout_), found.data());
    if (top != found.data()) pool_.add(p, {found.data(), top});
    words += count;
  }
}

STW_CONSERVATIVE void Marker::add_if_white(int p, const void* pointer) {
  const Work offset = layout_.offset_of(pointer);
  if (offset >= layout_.bytes()) return;
  if (__atomic_load_n(layout_.slot_at(offset).mark, __ATOMIC_RELAXED) == white_) {
    pool_.add(p, {&offset, 1});
  }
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
    while (packet.count + kRoomForRound > Packet::kCapacity) pool_.share_half(p, packet);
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
