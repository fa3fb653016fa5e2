#include "gc/marksweep/scavenger.h"

#include <stwlab/goroutine.h>
#include <stwlab/runtime/cpu_meter.h>

#include <algorithm>
#include <bitset>
#include <chrono>

namespace stw::gc {
namespace {

constexpr std::uint64_t kSlackBytes = std::uint64_t{8} << 20;
constexpr Block kReleasedAtOnce = 32;
constexpr auto kUnusedFor = std::chrono::milliseconds(200);

// How many blocks an allocation tries to trim for each that it added to the heap. The bound matters
// when all are too full to have an empty page.
constexpr std::size_t kTriedPerBlock = 8;

using Pages = std::bitset<kPagesPerBlock>;

// A marker may be blackening the marks meanwhile, but it leaves the free ones alone.
Pages empty_pages(const Layout& layout, Block block) {
  const Shape& shape = layout.shape_of(layout.kind_of(block));
  const Mark* const marks = shape.marks_of(block);
  const auto is_free = [](const Mark& mark) {
    return __atomic_load_n(&mark, __ATOMIC_RELAXED) == kFreeMark;
  };
  Pages empty;
  for (std::size_t page = 0; page < kPagesPerBlock; ++page) {
    const std::size_t first = shape.index_of(page * rt::kPageBytes);
    const std::size_t last = shape.index_of((page + 1) * rt::kPageBytes - 1);
    empty[page] = std::all_of(marks + first, marks + last + 1, is_free);
  }
  return empty;
}

// Adjacent pages go back in one system call.
void release_pages(char* block, Pages pages) {
  const rt::CpuMeter releasing(rt::CpuAccount::kCollector);
  for (std::size_t first = 0; first < kPagesPerBlock;) {
    std::size_t end = first;
    while (end < kPagesPerBlock && pages[end]) ++end;
    if (end > first)
      rt::release_memory(block + first * rt::kPageBytes, (end - first) * rt::kPageBytes);
    first = end + 1;
  }
}

void give_way() {
  rt::end_run_if_finished();
  rt::safepoint();
  if (rt::work_is_waiting()) yield();
}

}  // namespace

bool Scavenger::has_excess() const {
  const std::uint64_t goal = pacer_.goal_bytes();
  return space_.store().footprint_bytes() > goal + goal / 4 + kSlackBytes;
}

void Scavenger::wake_if_needed() {
  if (!has_excess() || woken_.exchange(true)) return;
  if (!started_.exchange(true)) {
    rt::go_system(
        "scavenger", [](void* self) { static_cast<Scavenger*>(self)->scavenge_for_ever(); }, this);
  }
  wake_.release();
}

void Scavenger::offset_growth() {
  const std::size_t grown = space_.store().take_growth();
  if (grown == 0 || !has_excess()) return;
  const rt::Time begin = rt::now();
  // It gives back twice what the heap grew by, so that the excess shrinks.
  std::size_t owed = 2 * grown * kPagesPerBlock;
  for (std::size_t tries = kTriedPerBlock * grown; tries > 0 && owed > 0; --tries) {
    const std::optional<std::size_t> released = trim_block();
    if (!released) break;
    owed -= std::min(owed, *released);
    rt::safepoint();
  }
  note_stall(StallKind::kSweep, begin);
}

std::optional<std::size_t> Scavenger::trim_block() {
  Sweeper::Trim trim;
  Pages pages;
  {
    const rt::Region region;
    const rt::CpuMeter searching(rt::CpuAccount::kCollector);
    trim = space_.sweeper().begin_trim();
    if (trim.block == kNoBlock) return std::nullopt;
    pages = empty_pages(space_.layout(), trim.block);
  }
  if (pages.any()) blocking([&] { release_pages(space_.layout().address_of(trim.block), pages); });
  const rt::Region region;
  space_.store().set_released_pages(trim.block, pages.count());
  space_.sweeper().end_trim(trim);
  return pages.count();
}

void Scavenger::scavenge_for_ever() {
  for (;;) {
    wake_.acquire();
    // A cycle that ends from here on wakes it again.
    woken_.store(false);
    while (space_.sweep(1)) give_way();
    release(unused_for_a_while());
  }
}

// Sleeps, and returns how many blocks stayed spare throughout. Without the wait, a heap that swings
// between two sizes would fault its pages in again at every swing.
Block Scavenger::unused_for_a_while() {
  const auto take_least_spare = [this] {
    const rt::Region region;
    return space_.store().take_least_spare();
  };
  take_least_spare();
  sleep(kUnusedFor);
  return take_least_spare();
}

void Scavenger::release(Block most) {
  BlockStore& store = space_.store();
  // The room up to the goal stays, however much memory the partly used blocks hold.
  const auto spare_is_needless = [&] {
    return store.spare_blocks() * kBlockBytes + pacer_.heap_bytes() > pacer_.goal_bytes();
  };
  Span span{store.high_water(), 0};
  for (; most > 0 && span.first > 0 && has_excess() && spare_is_needless(); give_way()) {
    {
      const rt::Region region;
      span = store.take_spare(span.first, std::min(most, kReleasedAtOnce));
    }
    if (span.blocks == 0) continue;
    most -= span.blocks;
    blocking([&] {
      const rt::CpuMeter releasing(rt::CpuAccount::kCollector);
      rt::release_memory(space_.layout().address_of(span.first), span.blocks * kBlockBytes);
    });
    const rt::Region region;
    store.put_back(span, false);
  }
}

}  // namespace stw::gc
