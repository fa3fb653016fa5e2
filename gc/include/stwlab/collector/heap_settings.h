#pragma once

#include <algorithm>
#include <cstdint>

namespace stw::gc {

// The part of the run's Config that concerns a collector.
struct HeapSettings {
  int procs = 1;  // the Ps, whose ids are 0 to procs - 1
  int usable_cpus = 1;
  std::uint64_t limit = 0;  // in bytes; Pacer::limit_bytes() is the one in force
  double growth = 2;        // the heap's goal, as a multiple of what is live
  bool verify = false;      // the checking mode: see verifier.h
};

// How many threads can usefully mark at once.
inline int marker_count(const HeapSettings& settings) {
  return std::min(settings.procs, settings.usable_cpus);
}

}  // namespace stw::gc
