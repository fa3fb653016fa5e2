// Memory straight from the kernel.
#pragma once

#include <cstddef>
#include <string_view>

namespace stw::rt {

inline constexpr std::size_t kPageBytes = 4096;
inline constexpr std::size_t kCacheLineBytes = 64;

// Zeroed address space that takes memory only where it is touched, and is never unmapped. It has
// no huge pages. Calls no malloc. If there is none, fails the run with a message that names
// `purpose`.
void* reserve_memory(std::size_t bytes, std::string_view purpose);

// Gives whole pages back to the OS, unless mlock holds them. They read as zeroes afterwards.
void release_memory(void* begin, std::size_t bytes);

}  // namespace stw::rt
