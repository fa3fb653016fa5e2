// What the tests of the heap share.
#pragma once

#include <stwlab/chan.h>
#include <stwlab/gc.h>
#include <stwlab/goroutine.h>
#include <stwlab/sync.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/runtime_test.h"

namespace stw::test {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

inline const std::vector<std::string> kFreeingCollectors = {"boehm", "parallel", "concurrent"};
// Those that derive from MarkSweep.
inline const std::vector<std::string> kOwnCollectors = {"parallel", "concurrent"};

struct Link {
  gc::Ptr<Link> next;
  std::uint64_t value = 0;
};

// Its values run from length - 1 down to 0.
inline Link* make_list(std::size_t length) {
  Link* head = nullptr;
  for (std::size_t i = 0; i < length; ++i) head = gc::make<Link>(head, i);
  return head;
}

inline bool is_whole_list(const Link* head, std::size_t length) {
  for (; length > 0; head = head->next) {
    if (head == nullptr || head->value != --length) return false;
  }
  return head == nullptr;
}

inline unsigned char* make_filled(std::size_t bytes, unsigned char value) {
  auto* filled = gc::make_array<unsigned char>(bytes);
  std::fill_n(filled, bytes, value);
  return filled;
}

inline bool is_filled(const unsigned char* begin, std::size_t bytes, unsigned char value) {
  return std::all_of(begin, begin + bytes, [=](unsigned char byte) { return byte == value; });
}

// Makes the compiler produce `pointer` here, and so hold it until here.
inline void keep(const void* pointer) { asm volatile("" ::"r"(pointer) : "memory"); }

// An address that is no root, wherever it is kept.
class Unrooted {
 public:
  Unrooted(const unsigned char* address = nullptr)
      : bits_(~reinterpret_cast<std::uintptr_t>(address)) {}
  operator const unsigned char*() const { return reinterpret_cast<const unsigned char*>(~bits_); }

 private:
  std::uintptr_t bits_;
};

// Overwrites whatever has been freed in the size class of `bytes`.
inline void churn(std::size_t bytes, std::size_t total) {
  for (std::size_t done = 0; done < total; done += bytes) keep(make_filled(bytes, 0xee));
}

inline std::uint64_t live_after_collecting() {
  EXPECT_TRUE(gc::collect());
  return gc::statistics().live_bytes;
}

// Runs `body` on a stack that is gone afterwards, so that it leaves no stale pointer behind.
template <class F>
void on_other_stack(F body) {
  std::atomic<bool> done{false};
  go([&] {
    body();
    done = true;
  });
  while (!done) yield();
  // The goroutine has yet to return.
  sleep(2ms);
}

}  // namespace stw::test
