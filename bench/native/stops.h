// Bare stops of stock Boehm, while one of the endless loads of workloads/ runs on another thread.
#pragma once

#include <atomic>
#include <cstring>
#include <ctime>

#include "bench/native/heaps.h"
#include "bench/yardstick/peer.h"

namespace stw::bench {

alignas(64) inline std::atomic<long> heartbeat;

[[gnu::noipa]] inline void beat() { ++heartbeat; }

inline void start_load(const std::string& name) {
  const std::map<std::string, void (*)()> loads{
      {"calls",
       [] {
         for (;;) beat();
       }},
      {"spin",
       [] {
         for (;;) ++heartbeat;
       }},
      {"syscalls",
       [] {
         constexpr timespec kNap{.tv_sec = 0, .tv_nsec = 200'000};
         for (;; beat()) nanosleep(&kNap, nullptr);
       }},
      {"memmove", [] {
         const std::vector<char> from(64 << 20, 1);
         std::vector<char> to(from.size(), 2);
         for (;; beat()) {
           std::memmove(to.data(), from.data(), from.size());
           asm volatile("" : : "r"(to.data()) : "memory");  // so that the copy counts as used
         }
       }}};
  if (!loads.contains(name)) throw std::invalid_argument("no load " + name);
  Boehm::start_thread(loads.at(name)).detach();
}

// The schedule is that of sampleWaits in ../go/stop.go.
inline void sample_stops(long requests, std::chrono::nanoseconds slot, Report& report) {
  Samples waits;
  Samples pauses;
  std::mt19937_64 random(std::random_device{}());
  std::chrono::nanoseconds stopped{0};
  for (long i = 0; i < requests; ++i) {
    const auto due = i * slot + std::chrono::nanoseconds(random() % slot.count());
    if (due >= stopped) {
      for (const long before = heartbeat; heartbeat == before;) continue;
      for (const auto moment = Clock::now() + (due - stopped); Clock::now() < moment;) continue;
      const auto start = Clock::now();
      GC_stop_world_external();
      stopped = due + (Clock::now() - start);
      GC_start_world_external();
      pauses.push_back(Clock::now() - start);
    }
    waits.push_back(stopped - due);
  }
  report.add("ttsp_ns", waits);
  report.add("pause_ns", pauses);
}

}  // namespace stw::bench
