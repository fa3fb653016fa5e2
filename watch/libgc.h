// The functions of the program's libgc. This library does not link one, since it must not bring
// Boehm into a program that has none.
#pragma once

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc/gc.h>

namespace stw::watch {

struct Libgc {
  // Each is null if the shared library that holds `code` and those that it needs all lack it.
  static Libgc seen_from(const void* code);
  // Those that the program would call if this library were not loaded.
  static Libgc next();

  bool is_complete() const;

  decltype(&GC_get_version) version;
  decltype(&GC_get_gc_no) collections;
  decltype(&GC_get_suspend_signal) suspend_signal;
  decltype(&GC_get_prof_stats_unsafe) stats_while_locked;
  decltype(&GC_get_on_collection_event) get_on_collection_event;
  decltype(&GC_set_on_collection_event) set_on_collection_event;
  decltype(&GC_get_on_thread_event) get_on_thread_event;
  decltype(&GC_set_on_thread_event) set_on_thread_event;
};

}  // namespace stw::watch
