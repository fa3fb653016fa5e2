// The lazy snapshot of the roots. <stwlab/runtime/collector_support.h> has what it promises.
#pragma once

#include <stwlab/runtime/collector_support.h>
#include <stwlab/runtime/memory.h>

#include <atomic>
#include <cstdint>

#include "runtime/base/settings.h"

namespace stw::rt {

// Changed only while the world is stopped.
struct alignas(kCacheLineBytes) RootSnapshot {
  std::uint32_t number;  // even
  // Both are null between snapshots.
  std::atomic<Shade> shade_roots;
  std::atomic<Shade> shade_overwritten;
};

STW_INTERNAL inline constinit RootSnapshot root_snapshot{};

// For a thread with a running mutator, in a Region, before it overwrites part of a root block.
inline void preserve(const void* begin, std::size_t bytes) {
  const Shade shade = root_snapshot.shade_overwritten.load(std::memory_order_relaxed);
  if (shade != nullptr) [[unlikely]] {
    shade(begin, static_cast<const char*>(begin) + bytes / sizeof(void*) * sizeof(void*));
  }
}

}  // namespace stw::rt
