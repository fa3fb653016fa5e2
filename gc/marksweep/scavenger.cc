#include "gc/marksweep/scavenger.h"

#include <stwlab/goroutine.h>

namespace stw::gc {
namespace {

constexpr std::uint64_t kSlackBytes = std::uint64_t{8} << 20;
constexpr Block kReleasedAtOnce = 32;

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
    woken_.store(false);
    while (space_.sweep(1)) {
      rt::safepoint();
      if (rt::work_is_waiting()) yield();
    }
    release_excess();
  }
}

void Scavenger::release_excess() {
  BlockStore& store = space_.store();
  // The room up to the goal stays, however much memory the partly used blocks hold.
  const auto spare_is_needless = [&] {
    const std::uint64_t spare = store.spare_blocks() * kBlockBytes;
    return spare > 0 && spare + pacer_.heap_bytes() > pacer_.goal_bytes();
  };
  for (Span span{store.high_water(), 0}; span.first > 0 && has_excess() && spare_is_needless();) {
    {
      const rt::Region region;
      span = store.take_spare(span.first, kReleasedAtOnce);
    }
    if (span.blocks > 0) {
      blocking([&] {
        rt::release_memory(space_.layout().address_of(span.first), span.blocks * kBlockBytes);
      });
      const rt::Region region;
      store.put_back(span, false);
    }
    rt::safepoint();
    if (rt::work_is_waiting()) yield();
  }
}

}  // namespace stw::gc
