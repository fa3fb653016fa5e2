// The roots: the memory outside the heap in which the program may keep pointers to it.
//
// Any word of a root may be a pointer, to the start of an object or inside it, or only look like
// one. So objects cannot move.
#pragma once

#include <stwlab/detail/heap_access.h>
#include <stwlab/runtime/collector_support.h>

#include <array>
#include <cstddef>

// For a function that reads memory as plain words, whatever it holds and whoever is writing it.
#define STW_CONSERVATIVE __attribute__((no_sanitize("address", "thread")))

namespace stw::gc {

enum class RootClass {
  kGlobals,     // globals, and the blocks from malloc that may hold pointers
  kRootBlocks,  // Roots, values in channels, and boxed closures
  kGoroutines,  // stacks, registers, and the closures of goroutines that have yet to start
};

// A cycle that leaves out any of these frees live objects.
inline constexpr std::array kRootClasses = {RootClass::kGlobals, RootClass::kRootBlocks,
                                            RootClass::kGoroutines};

// Calls `visit` for each range of words in one class.
void visit_roots(const rt::WorldStop& stop, RootClass roots, rt::RangeVisitor visit);

// Every class again, cut into parts that the threads of one stop can share out. `part` is below
// root_parts(), which is steady during a stop.
std::size_t root_parts();
void visit_root_part(const rt::WorldStop& stop, std::size_t part, rt::RangeVisitor visit);

// For marking while the program goes on. Until end_snapshot(), the write barrier is on, and no
// pointer that the heap, a goroutine or a root block holds at this stop is lost unseen. Each one
// stays in the heap, or reaches Collector::shade() or one of these two functions, which are as in
// rt::begin_root_snapshot(). Visit the globals in this same stop, and afterwards call
// rt::advance_root_snapshot() until it returns false.
void begin_snapshot(const rt::WorldStop& stop, rt::Shade shade_roots, rt::Shade shade_overwritten);
void end_snapshot(const rt::WorldStop& stop);

// Changes only while the world is stopped.
inline bool snapshot_is_open() { return __atomic_load_n(&detail::stw_marking, __ATOMIC_RELAXED); }

inline std::size_t bytes_between(const void* begin, const void* end) {
  return static_cast<const char*>(end) - static_cast<const char*>(begin);
}

}  // namespace stw::gc
