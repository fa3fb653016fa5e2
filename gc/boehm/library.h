// Boehm GC as a marker and a sweeper only: it stops no thread, finds no root by itself, and
// collects only when told to. This goes beyond its documented contract, so the build checks its
// version. No goroutine may be stopped inside it, so every call is in a Region or a stop.
#pragma once

#include <stwlab/runtime/collector_support.h>

#include <cstddef>
#include <cstdint>

#include <stwlab/collector.h>

namespace stw::gc::libgc {

// Once for the process.
void start(int markers);
// Runs `life`, which never returns, as a thread that Boehm knows of and never signals.
void run_registered(detail::FunctionRef<void()> life);
rt::Duration cpu_time_of_markers();
// Runs `call` in a Region and under Boehm's allocation lock, which GC_is_marked asks for.
void with_lock(detail::FunctionRef<void()> call);

// A list linked through the first word of each object. Only scanned objects are otherwise zeroed.
void* allocate_many(std::size_t object_bytes, bool scanned);
// Not zeroed.
void* allocate_large(std::size_t bytes, bool scanned);

// Fills in the stop's times, and returns the bytes of the roots. Nothing has been swept when it
// calls `after_marking`.
std::uint64_t collect(const rt::WorldStop& stop, detail::FunctionRef<void()> after_marking);
// A free slot in a block that is in use counts as an object.
Object object_at(const void* address);
bool is_in_free_block(const void* address);
// Walks every object that the last collection marked.
std::uint64_t count_marked_bytes();
// Taken from the OS, and not given back.
std::uint64_t heap_bytes();

}  // namespace stw::gc::libgc
