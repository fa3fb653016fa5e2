// Heap objects that show whether they have been freed: memory that was freed is soon used again,
// and then no longer holds their pattern.
#pragma once

#include <algorithm>
#include <cstring>

#include "check.h"

namespace conformance {

using Object = unsigned char*;

inline constexpr std::size_t kMiB = 1 << 20;
inline constexpr std::size_t kObjectBytes = 1000;
inline constexpr unsigned char kLive = 0x11;
inline constexpr unsigned char kGarbage = 0xee;

[[gnu::noipa]] inline Object make_filled(std::size_t bytes, unsigned char value) {
  Object object = stw::gc::make_array<unsigned char>(bytes);
  std::memset(object, value, bytes);
  return object;
}

inline bool is_filled(const unsigned char* object, std::size_t bytes, unsigned char value) {
  return std::all_of(object, object + bytes, [=](unsigned char byte) { return byte == value; });
}

inline Object make_object() { return make_filled(kObjectBytes, kLive); }

inline void expect_intact(const unsigned char* object, std::size_t bytes = kObjectBytes) {
  expect(is_filled(object, bytes, kLive), "a live object was freed, and its memory was used again");
}

// Collects, and then overwrites what that freed with several heaps' worth of garbage.
inline void collect_and_reuse() {
  collect();
  for (std::size_t made = 0; made < 16 * kMiB; made += kObjectBytes) {
    make_filled(kObjectBytes, kGarbage);
  }
}

}  // namespace conformance
