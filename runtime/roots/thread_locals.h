// The thread-local storage of a program's threads, as roots.
#pragma once

#include <stwlab/runtime/collector_support.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>

namespace stw::rt {

// What one thread has given to pthread_setspecific. libc keeps its own copy where we cannot look.
struct KeyValues {
  // The key is one that libc has accepted.
  void set(std::size_t key, const void* value) {
    values[key] = value;
    count = std::max(count, key + 1);
  }

  void clear() {
    std::fill_n(values.begin(), count, nullptr);
    count = 0;
  }

  std::size_t count;  // those past it are null
  std::array<const void*, PTHREAD_KEYS_MAX> values;
};

// Notes where the checked objects that were loaded with the program keep their thread-local
// variables. Call it once, on the first thread, before any is visited.
void find_thread_locals();

// Visits those variables of the thread whose guard is at `guard`, and its `keys`.
void visit_thread_locals(const std::uintptr_t* guard, const KeyValues& keys, RangeVisitor visit);

}  // namespace stw::rt
