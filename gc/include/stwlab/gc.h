// The garbage-collected heap. docs/heap.md gives its rules.
#pragma once

#include <stwlab/detail/attributes.h>
#include <stwlab/detail/contents.h>
#include <stwlab/detail/heap_access.h>
#include <stwlab/ptr.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>

namespace stw::gc {

// Objects of a pointer-free type are never scanned. To declare one, at namespace scope:
//   template <> inline constexpr bool stw::gc::kPointerFree<Pixel> = true;
template <class T>
inline constexpr bool kPointerFree = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T, std::size_t kLength>
inline constexpr bool kPointerFree<T[kLength]> = kPointerFree<T>;
template <class T, std::size_t kLength>
inline constexpr bool kPointerFree<std::array<T, kLength>> = kPointerFree<T>;

}  // namespace stw::gc

namespace stw::detail {

// Instantiated for each type that is put on the heap. The compiler plug-in looks for these, and
// refuses a T with a field that would bypass the write barrier.
template <class T, bool kScanned>
struct HeapType {
  static_assert(std::is_trivially_destructible_v<T>,
                "destructors never run on the heap, so this type must not need one");
  static_assert(!(kScanned && std::is_pointer_v<std::remove_all_extents_t<T>>),
                "a pointer that lives on the heap must be a stw::gc::Ptr<T>");

  STW_INLINE static void* allocate(std::size_t bytes) {
    // This emits no instruction here. Once for each file, it adds a call at load time, which tells
    // the runtime that the program uses the heap.
    asm inline(".ifndef .Lstw_heap_use\n.set .Lstw_heap_use, 1\n" STW_CALL_AT_LOAD(
                   "stw_note_heap_use") ".endif"
               :);
    if constexpr (alignof(T) <= kGranuleBytes) {
      return detail::allocate(bytes, kScanned);
    } else {
      auto* start = static_cast<char*>(detail::allocate(bytes + alignof(T), kScanned));
      const std::size_t padding = -reinterpret_cast<std::uintptr_t>(start) % alignof(T);
      return start + padding;
    }
  }
};

template <class T>
using HeapTypeOf = HeapType<std::remove_cv_t<T>, !gc::kPointerFree<std::remove_cv_t<T>>>;

// Whether zeroed memory already holds a value-initialised T.
template <class T>
inline constexpr bool kStartsAsZeroes = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
inline constexpr bool kStartsAsZeroes<gc::Ptr<T>> = true;

}  // namespace stw::detail

namespace stw::gc {

// A new T, made from `args`. Every allocation is a safepoint. At the heap limit it collects, and
// then throws std::bad_alloc.
template <class T, class... Args>
STW_INLINE T* make(Args&&... args) {
  static_assert(!std::is_array_v<T>, "use make_array for arrays");
  void* memory = detail::HeapTypeOf<T>::allocate(sizeof(T));
  if constexpr (std::is_constructible_v<T, Args...>) {
    return ::new (memory) T(std::forward<Args>(args)...);
  } else {
    return ::new (memory) T{std::forward<Args>(args)...};
  }
}

// `count` value-initialised elements. A pointer to any of them, or just past the last, keeps all.
template <class T>
STW_INLINE T* make_array(std::size_t count) {
  if (count > PTRDIFF_MAX / sizeof(T)) throw std::bad_array_new_length();
  auto* elements =
      static_cast<std::remove_cv_t<T>*>(detail::HeapTypeOf<T>::allocate(count * sizeof(T) + 1));
  if constexpr (!detail::kStartsAsZeroes<T>) {
    for (std::size_t i = 0; i < count; ++i) {
      ::new (static_cast<void*>(elements + i)) T();
      if (detail::stop_requested()) detail::reach_safepoint();
    }
  }
  return elements;
}

// Runs a whole collection that begins after the call. Returns false if a stop timed out instead.
bool collect();

// Sizes include the rounding up to a size class.
struct Statistics {
  std::uint64_t collections = 0;      // completed
  std::uint64_t allocated_bytes = 0;  // ever; between collections, to within 32 KiB or so per P
  std::uint64_t live_bytes = 0;       // found reachable by the last collection
  std::uint64_t heap_bytes = 0;       // in use: kept by the last collection, or allocated since
  std::uint64_t goal_bytes = 0;       // the heap_bytes at which the next collection is due to end
  std::uint64_t footprint_bytes = 0;  // taken from the OS for objects, and not given back
  std::uint64_t limit_bytes = 0;
};

// Callable from any thread. All zeroes before the run.
Statistics statistics();

}  // namespace stw::gc
