#include "gc/marksweep/scavenger.h"

#include <stwlab/goroutine.h>

#include <algorithm>
#include <chrono>

namespace stw::gc {
namespace {

constexpr std::uint64_t kSlackBytes = std::uint64_t{8} << 20;
constexpr Block kReleasedAtOnce = 32;
constexpr auto kWhile = std::chrono::milliseconds(200);

void give_way() {
  rt::end_run_if_finished();
  rt::safepoint();
  if (rt::work_is_waiting()) yield();
}

}  // namespace

bool Scavenger::has_excess() const {
  const std::uint64_t goal = pacer_.goal_bytes();
  return space_.store().dirty_blocks() * kBlockBytes > goal + goal / 4 + kSlackBytes;
}

void Scavenger::wake_if_needed() {
  if (!has_excess() || woken_.exchange(true)) return;
  if (!started_.exchange(true)) {
    rt::go_system(
        "scavenger", [](void* self) { static_cast<Scavenger*>(self)->live(); }, this);
  }
  wake_.release();
}

void Scavenger::live() {
  for (;;) {
    wake_.acquire();
    // A cycle that ends from here on wakes it again.
    woken_.store(false);
    while (space_.sweep(1)) give_way();
    release(unused_for_a_while());
  }
}

// A heap that swings between two sizes would otherwise fault its pages in again at every swing.
Block Scavenger::unused_for_a_while() {
  const auto take_least_spare = [this] {
    const rt::Region region;
    return space_.store().take_least_spare();
  };
  take_least_spare();
  sleep(kWhile);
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
      rt::release_memory(space_.layout().address_of(span.first), span.blocks * kBlockBytes);
    });
    const rt::Region region;
    store.put_back(span, false);
  }
}

}  // namespace stw::gc
