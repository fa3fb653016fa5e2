// The allocating functions of Boehm's gc.h, served by the run's collector, whichever that is.
//
// They take the place of libgc's own, which would allocate past the pacer and the heap limit, and
// would never be collected. imports.h refuses a program that uses any other part of gc.h.
#include <stwlab/gc.h>
#include <stwlab/goroutine.h>

#include <algorithm>
#include <cstring>
#include <new>

#include <stwlab/collector.h>
#include "gc/boehm/libgc.h"
#include "gc/heap.h"

namespace stw::gc {
namespace {

// C code cannot catch an exception, and seldom looks for null, so a full heap fails the run.
void* allocate_for_c(std::size_t bytes, bool scanned) try {
  rt::require_goroutine("GC_MALLOC");
  if (scanned && the_collector()->needs_write_barrier()) {
    fail(
        "GC_MALLOC cannot be used with a collector that marks beside the program, such as "
        "'concurrent', since plain pointers bypass its write barrier; choose 'boehm' or "
        "'parallel', or use stw::gc::make and stw::gc::Ptr");
  }
  // As in Boehm, a pointer just past the end keeps the object.
  return detail::allocate(std::min<std::size_t>(bytes, PTRDIFF_MAX) + 1, scanned);
} catch (const std::bad_alloc& error) {
  fail(error.what());
}

void* reallocate(void* old, std::size_t bytes) {
  if (old == nullptr) return allocate_for_c(bytes, true);
  if (bytes == 0) return nullptr;
  rt::require_goroutine("GC_REALLOC");
  const Object object = the_collector()->object_at(old);
  if (object.begin != old) {
    fail("GC_REALLOC needs an object from GC_MALLOC, and a collector other than 'none'");
  }
  const std::size_t kept = std::min(bytes, object.bytes);
  return std::memcpy(allocate_for_c(bytes, object.scanned_bytes != 0), old, kept);
}

}  // namespace
}  // namespace stw::gc

using stw::gc::allocate_for_c;

extern "C" {

void GC_init() {}

void* GC_malloc(std::size_t bytes) { return allocate_for_c(bytes, true); }

void* GC_malloc_ignore_off_page(std::size_t bytes) { return allocate_for_c(bytes, true); }

void* GC_malloc_atomic(std::size_t bytes) { return allocate_for_c(bytes, false); }

void* GC_malloc_atomic_ignore_off_page(std::size_t bytes) { return allocate_for_c(bytes, false); }

void* GC_realloc(void* old, std::size_t bytes) { return stw::gc::reallocate(old, bytes); }

// The next collection frees it.
void GC_free(void* /*object*/) {}

char* GC_strdup(const char* text) {
  if (text == nullptr) return nullptr;
  const std::size_t bytes = std::strlen(text) + 1;
  return static_cast<char*>(std::memcpy(allocate_for_c(bytes, false), text, bytes));
}

void GC_gcollect() { stw::gc::collect(); }

std::size_t GC_get_heap_size() {
  const stw::gc::Collector* collector = stw::gc::the_collector();
  return collector == nullptr ? 0 : collector->footprint_bytes();
}

GC_word GC_get_gc_no() {
  stw::gc::Collector* collector = stw::gc::the_collector();
  return collector == nullptr ? 0 : collector->pacer().cycles();
}

}  // extern "C"
