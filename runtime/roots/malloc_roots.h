// Blocks from malloc and operator new that are roots, since they may hold pointers to the heap.
//
// Checked code's allocations come through allocators.cc, unless the plug-in has proved from the
// type that they hold no such pointer. A block stops being a root when anyone at all frees it.
// No store to one has a barrier, so every collector scans them while the world is stopped.
#pragma once

#include <stwlab/detail/contents.h>
#include <stwlab/runtime/collector_support.h>

#include <atomic>
#include <cstddef>

#include "runtime/base/settings.h"

namespace stw::rt {

// Until the first call, which a program that makes no heap objects never makes, no block is a root.
// Returns why they cannot be followed, or null.
const char* start_following_blocks();
// From now on, 64-bit integers may be pointers.
void note_pointer_casts();
// Whether memory with these contents has to be scanned.
bool may_hold_pointers(detail::Contents contents);

// Inline, since a program that has no heap pays for this test in each malloc and free.
STW_INTERNAL extern std::atomic<bool> following_blocks;
inline bool follows_blocks() { return following_blocks.load(std::memory_order_relaxed); }

// For a block that has just been allocated, or null. Returns it.
void* follow(void* block, std::size_t bytes, detail::Contents contents);
// The bytes of `block` that are a root, or zero.
std::size_t followed_bytes(const void* block);
// For any block that is about to be freed.
void unfollow(const void* block);

void visit_malloc_roots(RangeVisitor visit);

}  // namespace stw::rt
