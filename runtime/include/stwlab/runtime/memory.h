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
// The same, but null if there is none.
char* try_reserve_memory(std::size_t bytes);

template <class T>
T* reserve_array(std::size_t count, std::string_view purpose) {
  return static_cast<T*>(reserve_memory(count * sizeof(T), purpose));  // NOLINT: T may be a pointer
}

// `wanted`, or 1/`share` of the address space that `ulimit -v` allows if that is less.
std::size_t affordable_bytes(std::size_t wanted, std::size_t share);

// Makes reserved pages as they were when new. Their page tables and any guard pages go too.
void renew_memory(void* begin, std::size_t bytes, std::string_view purpose);

// Zeroes `bytes` below the caller's frame, and the scratch registers. The runtime's frames are
// scanned with the rest of a stack, and a word that they never write could hold a pointer from some
// earlier call for ever. It returns `result`, so that a caller can end in it and have its own frame
// wiped too.
void* wipe_dead_frames(void* result = nullptr, std::size_t bytes = 1024);

// Gives whole pages back to the OS, unless mlock holds them. They read as zeroes afterwards.
void release_memory(void* begin, std::size_t bytes);

}  // namespace stw::rt
