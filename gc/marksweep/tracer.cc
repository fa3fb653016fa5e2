#include "gc/marksweep/tracer.h"

#include <algorithm>
#include <utility>

#include <stwlab/collector/roots.h>

namespace stw::gc {
namespace {

constexpr Effort kEffortPerPointer = 16;

using Word = const volatile std::uintptr_t;

// Local copies of a mark stack and the heap's bounds, which can stay in registers. A mark is a
// byte, so after each store to one the compiler would have to load any member of the Tracer again.
struct Stack {
  Stack(const Layout& layout, Work* bottom, std::size_t size)
      : base(layout.base()), bytes(layout.bytes()), entries(bottom), count(size) {}

  STW_INLINE void push_if_inside(std::uintptr_t word) {
    const Work offset = word - reinterpret_cast<std::uintptr_t>(base);
    entries[count] = offset;
    count += offset < bytes ? 1 : 0;
  }

  const char* const base;
  const std::size_t bytes;
  Work* const entries;
  std::size_t count;
};

}  // namespace

STW_CONSERVATIVE std::size_t filter_words(const Layout& layout, const void* begin,
                                          std::size_t words, Work* out) {
  Stack stack(layout, out, 0);
  for (std::size_t i = 0; i < words; ++i) stack.push_if_inside(static_cast<Word*>(begin)[i]);
  return stack.count;
}

Effort Tracer::round() {
  spent_ = 0;
  while (spent_ < kEffortPerRound && !finished()) {
    if (packet_.count == 1 && waiting_ == 0) follow_chain();
    const std::size_t popped = pop_wave(waves_[older_ ^ 1].data());
    if (popped == 0 && packet_.count > 0) take_large_or_part();
    scan_wave(waves_[older_].data(), std::exchange(waiting_, popped));
    older_ ^= 1;
  }
  return spent_;
}

// Moves targets from the packet to `wave`, and prefetches them. Returns how many. It stops early at
// a large object or a part, which are for take_large_or_part().
std::size_t Tracer::pop_wave(Target* wave) {
  const Layout& layout = layout_;
  const char* const base = layout.base();
  const Work* top = packet_.entries.data() + packet_.count;
  Target* const end = wave + std::min(packet_.count, kWave);
  Target* target = wave;
  for (; target != end; ++target) {
    const Work work = *--top;
    if (is_part(work)) [[unlikely]]
      break;
    const Kind kind = layout.kind_of(work >> kBlockShift);
    if (kind == kLargeKind) [[unlikely]]
      break;
    const Slot slot = layout.small_slot(kind, work);
    __builtin_prefetch(slot.mark);
    if (slot.scanned_bytes != 0) __builtin_prefetch(base + slot.offset);
    *target = {slot.mark, base + slot.offset, static_cast<std::uint32_t>(slot.bytes),
               static_cast<std::uint32_t>(slot.scanned_bytes)};
  }
  packet_.count -= target - wave;
  return target - wave;
}

STW_CONSERVATIVE void Tracer::scan_wave(const Target* wave, std::size_t count) {
  Stack stack(layout_, packet_.entries.data(), packet_.count);
  const Mark white = white_;
  std::size_t marked = 0;
  std::size_t scanned = 0;
  for (const Target* target = wave; target != wave + count; ++target) {
    if (!blacken(*target->mark, white)) continue;
    marked += target->bytes;
    const std::size_t bytes = target->scanned_bytes;
    if (bytes > kChunkBytes) [[unlikely]] {
      stack.entries[stack.count++] = whole_object(target->object - stack.base, bytes);
      continue;
    }
    scanned += bytes;
    // Backwards, so that the first field is followed first: objects are mostly built in that order.
    auto* const first = reinterpret_cast<Word*>(target->object);
    for (auto* word = reinterpret_cast<Word*>(target->object + bytes); word != first; word -= 2) {
      stack.push_if_inside(word[-1]);
      stack.push_if_inside(word[-2]);
    }
  }
  packet_.count = stack.count;
  marked_bytes_ += marked;
  spent_ += static_cast<Effort>(scanned + count * kEffortPerPointer);
}

// A linked list leaves nothing to prefetch, and the queue would only lengthen each step. Here the
// branches are predictable instead, so the processor runs ahead to the next node.
STW_CONSERVATIVE void Tracer::follow_chain() {
  Work work = packet_.entries[0];
  if (is_part(work)) return;
  const Layout& layout = layout_;
  const Kind kind = layout.kind_of(work >> kBlockShift);
  const std::size_t scanned = layout.shape_of(kind).scanned_bytes;
  if (scanned == 0 || scanned > kChunkBytes) return;

  Work* const entries = packet_.entries.data();
  std::size_t count = 1;
  std::size_t marked = 0;
  while (count == 1 && marked < kEffortPerRound / 4 &&
         layout.kind_of(work >> kBlockShift) == kind) {
    const Slot slot = layout.small_slot(kind, work);
    // `work` and the slot's offset are equal below, but the offset takes loads and a multiplication
    // to find. The empty asm keeps the compiler from reading the object through the slower of them.
    Work start = work;
    asm("" : "+r"(start));
    if (slot.offset != work) break;
    count = 0;
    if (!blacken(*slot.mark, white_)) break;
    marked += scanned;
    auto* const words = reinterpret_cast<Word*>(layout.base() + start);
    for (std::size_t i = 0; i < scanned / sizeof(Word); ++i) {
      const Work offset = layout.offset_of(reinterpret_cast<void*>(words[i]));
      if (offset >= layout.bytes()) continue;
      work = offset;
      entries[count++] = offset;
    }
  }
  packet_.count = count;
  marked_bytes_ += marked;
  spent_ += static_cast<Effort>(marked + marked / scanned * kEffortPerPointer);
}

// Pops one entry. A large object is marked, and pushed again as a part. A part is halved again and
// again: each upper half is pushed, and the first chunk is scanned.
void Tracer::take_large_or_part() {
  Work* const entries = packet_.entries.data();
  const Work work = entries[--packet_.count];
  const std::size_t offset = work % (Work{1} << kOrderShift);
  const Slot slot = layout_.slot_at(offset);
  spent_ += kEffortPerPointer;
  if (!is_part(work)) {
    if (!blacken(*slot.mark, white_)) return;
    marked_bytes_ += slot.bytes;
    if (slot.scanned_bytes > 0) {
      entries[packet_.count++] = whole_object(slot.offset, slot.scanned_bytes);
    }
    return;
  }
  const std::size_t end = slot.offset + slot.scanned_bytes;
  for (std::size_t order = (work >> kOrderShift) - 1; order-- > 0;) {
    const std::size_t half = offset + (kChunkBytes << order);
    if (half < end) entries[packet_.count++] = part_at(half, order);
  }
  const std::size_t bytes = std::min(kChunkBytes, end - offset);
  packet_.count +=
      filter_words(layout_, layout_.base() + offset, bytes / sizeof(Word), entries + packet_.count);
  spent_ += static_cast<Effort>(bytes);
}

void Tracer::put_queue_back() {
  while (waiting_ > 0) {
    --waiting_;
    packet_.entries[packet_.count++] = layout_.offset_of(waves_[older_][waiting_].object);
  }
}

}  // namespace stw::gc
