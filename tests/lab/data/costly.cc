// Loads for --cost, whose slowdowns are planted in what they count and so owe nothing to speed.
#include <stwlab/stwlab.h>

#include <cstdint>

#include "has_checks.h"

namespace {

// It gets a million times less done if it has checks.
void planted(stw::Workload& w) {
  const bool checked = has_checks();
  w.metric("checked", checked ? 1 : 0);
  w.metric("offset", static_cast<double>(reinterpret_cast<std::uintptr_t>(probe) % 4096));
  static std::uint64_t steps = 0;
  w.count_progress_in(&steps);
  stw::go("counter", [checked] {
    // Steps that come before the end of set-up are not counted, so this goes on until the end.
    for (;; stw::sleep(std::chrono::microseconds(100))) {
      __atomic_add_fetch(&steps, checked ? 1 : 1'000'000, __ATOMIC_RELAXED);
    }
  });
}

// The heap needs collections while a loop with no call runs, and the load ends only after them.
void collected(stw::Workload& w) {
  static bool done = false;
  static bool spinning = false;
  stw::go("spinner", [] {
    __atomic_store_n(&spinning, true, __ATOMIC_RELAXED);
    while (!__atomic_load_n(&done, __ATOMIC_RELAXED)) continue;
  });
  stw::go("allocator", [&w] {
    while (!__atomic_load_n(&spinning, __ATOMIC_RELAXED)) stw::yield();
    const auto before = stw::gc::statistics().collections;
    while (stw::gc::statistics().collections < before + 2) stw::gc::make_array<char>(1 << 16);
    w.metric("checked", has_checks() ? 1 : 0);
    __atomic_store_n(&done, true, __ATOMIC_RELAXED);
  });
}

void uncounted(stw::Workload&) {
  stw::go("sleeper", [] {
    for (;;) stw::sleep(std::chrono::milliseconds(1));
  });
}

}  // namespace

STW_WORKLOAD(planted, "Counts, and is not declared endless");
STW_WORKLOAD(collected, "Finishes").stops(0);
STW_WORKLOAD(uncounted, "Neither finishes nor counts").endless();
