// Memory outside the heap that every collector scans.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace stw::detail {

// Zeroed, and aligned to its size rounded up to a power of two (a page at most).
void* allocate_root_block(std::size_t bytes);
void free_root_block(void* block, std::size_t bytes) noexcept;

// Stores `pointer` in a word of a root block. Any thread may call this, or free a block.
void assign_root(void* slot, const volatile void* pointer) noexcept;

// Call before changing or destroying what a root block holds: a collector that is marking beside
// the program may not have seen it yet.
void preserve_roots(const void* begin, std::size_t bytes) noexcept;

template <class T>
struct RootBlockDeleter {
  void operator()(T* value) const {
    value->~T();
    free_root_block(value, sizeof(T));
  }
};

// The runtime moves only plain bytes, so that no constructor of the user's ever runs under one of
// its locks. Any other value travels as a pointer to its box.
template <class T>
inline constexpr bool kPlainBytes =
    std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;

template <class T>
using Box = std::unique_ptr<T, RootBlockDeleter<T>>;

template <class T, class... Args>
Box<T> make_box(Args&&... args) {
  void* block = allocate_root_block(sizeof(T));
  try {
    return Box<T>(::new (block) T(std::forward<Args>(args)...));
  } catch (...) {
    free_root_block(block, sizeof(T));
    throw;
  }
}

// Moves the value out of a released box, and frees the box.
template <class T>
T unbox(T* boxed) {
  // A move may clear pointers that marking has yet to see. If marking has begun they are handed
  // over now; if it begins during the move, it finds them in this copy.
  struct Copy {
    ~Copy() { asm volatile("" ::"r"(bytes) : "memory"); }
    alignas(T) std::byte bytes[sizeof(T)];
  } copy;
  std::memcpy(copy.bytes, static_cast<const void*>(boxed), sizeof(T));
  preserve_roots(boxed, sizeof(T));
  const Box<T> box(boxed);
  return std::move(*box);
}

}  // namespace stw::detail
