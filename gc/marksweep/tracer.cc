#include "gc/marksweep/tracer.h"

#include <algorithm>
#include <utility>

#include <stwlab/collector/roots.h>

namespace stw::gc {
namespace {

constexpr Effort kEffortPerPointer = 16;

using Word = const volatile std::uintptr_t;

// A mark stack and the heap's bounds, by value: a store to a mark might alias any member.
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
    const std::size_t popped = pop_batch(batches_[older_ ^ 1].data());
    if (popped == 0 && packet_.count > 0) take_large_or_part();
    scan_batch(batches_[older_].data(), std::exchange(waiting_, popped));
    older_ ^= 1;
  }
  return spent_;
}

// Stops at anything but a small object.
std::size_t Tracer::pop_batch(Target* batch) {
  const Layout& layout = layout_;
  const char* const base = layout.base();
  const Work* top = packet_.entries.data() + packet_.count;
  Target* const end = batch + std::min(packet_.count, kBatch);
  Target* target = batch;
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
  packet_.count -= target - batch;
  return target - batch;
}

STW_CONSERVATIVE void Tracer::scan_batch(const Target* batch, std::size_t count) {
  Stack stack(layout_, packet_.entries.data(), packet_.count);
  const Mark white = white_;
  std::size_t marked = 0;
  std::size_t scanned = 0;
  for (const Target* target = batch; target != batch + count; ++target) {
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
    // The empty asm keeps the compiler from using the slot's offset, which arrives much later.
    Work start = work;
    asm("" : "+r"(start));
    if (slot.offset != work) break;
    count = 0;
    if (!blacken(*slot.mark, white_)) break;
    marked += scanned;
    auto* const words = reinterpret_cast<Word*>(layout.base() + start);
    for (std::size_t i = 0; i < scanned / sizeof(Word); ++i) {
      const Work offset = layout.offset_of(reinterpret_cast<void*>(words[i]));
      if (offset < layout.bytes()) entries[count++] = work = offset;
    }
  }
  packet_.count = count;
  marked_bytes_ += marked;
  spent_ += static_cast<Effort>(marked + marked / scanned * kEffortPerPointer);
}

// Of a part, it pushes the upper halves and scans the chunk that is left.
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
    packet_.entries[packet_.count++] = layout_.offset_of(batches_[older_][--waiting_].object);
  }
}

}  // namespace stw::gc
