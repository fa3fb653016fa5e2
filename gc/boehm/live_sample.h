// Estimates the live bytes of Boehm's heap.
//
// Boehm itself counts whole blocks, which can read a hundred times too high, and walking its mark
// bits would add a third to the pause that we measure. So one object is remembered for every
// kStride bytes allocated, and each of those that is still marked stands for kStride bytes.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <stwlab/collector.h>

namespace stw::gc {

class LiveSample {
 public:
  explicit LiveSample(std::uint64_t heap_limit);

  // Samples the new objects in `batch`. `position` is the P's own count of the bytes since its last
  // sample.
  void note(Batch batch, std::size_t object_bytes, std::size_t& position);
  // Forgets the objects that the collection in this stop found dead.
  std::uint64_t live_bytes(const rt::WorldStop&);

 private:
  // A prime, so that it keeps step with no pattern in the program.
  static constexpr std::size_t kStride = 16381;

  const std::size_t capacity_;
  void** const objects_;
  std::atomic<std::size_t> count_{0};
};

}  // namespace stw::gc
