#pragma once

#include <atomic>
#include <cstddef>

namespace stw::rt {

// The part of an array that is in use. One thread at a time may lengthen it while others read it.
template <class T>
class GrowingSpan {
 public:
  void use(T* room) { data_ = room; }
  // Publishes the element that follows the last.
  void grow() { size_.fetch_add(1, std::memory_order_release); }

  std::size_t size() const { return size_.load(std::memory_order_acquire); }
  T* begin() const { return data_; }
  T* end() const { return data_ + size(); }
  T& operator[](std::size_t index) const { return data_[index]; }

 private:
  T* data_ = nullptr;
  std::atomic<std::size_t> size_ = 0;
};

}  // namespace stw::rt
