// The two kinds of pointer to the heap that do not live on a goroutine's own stack.
#pragma once

#include <stwlab/detail/attributes.h>
#include <stwlab/detail/heap_access.h>
#include <stwlab/detail/root_block.h>

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

namespace stw::gc {

// A pointer that lives in a heap object, or that another goroutine writes. It acts as a T*.
// Assignment releases and get() acquires, so an object that is published through one arrives whole.
template <class T>
class Ptr {
 public:
  constexpr Ptr() = default;
  Ptr(const Ptr&) = default;
  STW_INLINE constexpr Ptr(T* pointer) : pointer_(pointer) {}
  template <class U, class = std::enable_if_t<std::is_convertible_v<U*, T*>>>
  STW_INLINE Ptr(const Ptr<U>& other) : pointer_(other.get()) {}

  STW_INLINE Ptr& operator=(T* pointer) {
    detail::begin_unstoppable();
    detail::before_overwriting(pointer_);
    __atomic_store_n(&pointer_, pointer, __ATOMIC_RELEASE);
    detail::end_unstoppable();
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): nothing is owned
  STW_INLINE Ptr& operator=(const Ptr& other) { return *this = other.get(); }
  template <class U, class = std::enable_if_t<std::is_convertible_v<U*, T*>>>
  STW_INLINE Ptr& operator=(const Ptr<U>& other) {
    return *this = other.get();
  }

  // As std::atomic's compare_exchange_strong.
  STW_INLINE bool compare_exchange(T*& expected, T* desired) {
    detail::begin_unstoppable();
    detail::before_overwriting(pointer_);
    const bool exchanged = __atomic_compare_exchange_n(&pointer_, &expected, desired, false,
                                                       __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    detail::end_unstoppable();
    return exchanged;
  }

  STW_INLINE T* get() const { return __atomic_load_n(&pointer_, __ATOMIC_ACQUIRE); }
  STW_INLINE operator T*() const { return get(); }
  STW_INLINE T* operator->() const { return get(); }

  Ptr& operator+=(std::ptrdiff_t count) { return *this = get() + count; }
  Ptr& operator-=(std::ptrdiff_t count) { return *this = get() - count; }
  Ptr& operator++() { return *this += 1; }
  Ptr& operator--() { return *this -= 1; }
  T* operator++(int) { return ++*this - 1; }
  T* operator--(int) { return --*this + 1; }

 private:
  T* pointer_ = nullptr;
};

// Keeps an object alive from memory that no collector scans, such as a plain thread's stack.
// Any thread may read, copy, assign or destroy one, during the run or after it.
template <class T>
class Root {
 public:
  Root(T* pointer = nullptr) : slot_(new_slot(pointer)) {}
  Root(const Ptr<T>& pointer) : Root(pointer.get()) {}
  Root(const Root& other) : Root(other.get()) {}
  Root(Root&& other) noexcept : slot_(std::exchange(other.slot_, nullptr)) {}
  ~Root() {
    if (slot_ != nullptr) detail::free_root_block(slot_, sizeof(Ptr<T>));
  }

  Root& operator=(T* pointer) {
    if (slot_ == nullptr) {
      slot_ = new_slot(pointer);
    } else {
      detail::assign_root(slot_, pointer);
    }
    return *this;
  }
  Root& operator=(const Ptr<T>& pointer) { return *this = pointer.get(); }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): the slot stays
  Root& operator=(const Root& other) { return *this = other.get(); }
  Root& operator=(Root&& other) noexcept {
    Root taken(std::move(other));
    std::swap(slot_, taken.slot_);
    return *this;
  }

  T* get() const { return slot_ == nullptr ? nullptr : slot_->get(); }
  operator T*() const { return get(); }
  T* operator->() const { return get(); }

 private:
  static Ptr<T>* new_slot(T* pointer) {
    return ::new (detail::allocate_root_block(sizeof(Ptr<T>))) Ptr<T>(pointer);
  }

  Ptr<T>* slot_;  // null once moved from
};

}  // namespace stw::gc
