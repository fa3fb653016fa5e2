// The sizes that small objects are rounded up to, under every collector.
//
// They rise by 16 bytes up to 272, and then in eight steps for each doubling. Each is 16 bytes
// more than a round number, so that an array of 2^n bytes and its padding waste next to nothing.
#pragma once

#include <stwlab/detail/attributes.h>

#include <cstddef>

namespace stw::detail {

inline constexpr std::size_t kGranuleBytes = 16;
inline constexpr std::size_t kSizeClasses = 72;

STW_INLINE constexpr std::size_t bytes_of_size_class(std::size_t size_class) {
  const std::size_t granules =
      size_class < 16 ? size_class : (8 + size_class % 8) << (size_class / 8 - 1);
  return (granules + 1) * kGranuleBytes;
}

inline constexpr std::size_t kMaxSmallBytes = bytes_of_size_class(kSizeClasses - 1);

// The smallest class that holds `bytes`, which is from 1 to kMaxSmallBytes.
STW_INLINE constexpr std::size_t size_class_of(std::size_t bytes) {
  const std::size_t granules = (bytes - 1) / kGranuleBytes;
  if (granules <= 16) return granules;
  const std::size_t shift = 60 - static_cast<std::size_t>(__builtin_clzl(granules - 1));
  return shift * 8 + ((granules - 1) >> shift) + 1;
}

// A pool holds the objects of one size class that are all scanned, or all pointer-free.
inline constexpr std::size_t kPools = 2 * kSizeClasses;

STW_INLINE constexpr std::size_t pool_of(std::size_t bytes, bool scanned) {
  return 2 * size_class_of(bytes) + (scanned ? 1 : 0);
}
STW_INLINE constexpr std::size_t object_bytes_of(std::size_t pool) {
  return bytes_of_size_class(pool / 2);
}
constexpr bool is_scanned(std::size_t pool) { return pool % 2 != 0; }

}  // namespace stw::detail
