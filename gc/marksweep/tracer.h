// The inner loop of marking.
//
// Scanning an object pushes every word that falls in the heap, with no branch and no look at its
// target. Popped words wait in a queue while their marks and objects are prefetched, and only then
// is each mark tested. Testing before the push would keep the stack shorter, but would stall on a
// cache miss for each pointer.
#pragma once

#include <stwlab/collector/marker.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "gc/marksweep/layout.h"
#include "gc/marksweep/work_pool.h"

namespace stw::gc {

// Writes the words in a range that point into the heap to `out`, which has room for all of them.
// Returns how many there were.
std::size_t filter_words(const Layout& layout, const void* begin, std::size_t words, Work* out);

// One marker's pass over one packet.
class Tracer {
 public:
  // The queue is two waves of this many targets: one is scanned while the other's prefetches
  // arrive.
  static constexpr std::size_t kWave = 64;
  // An object longer than this is scanned in parts. That keeps each round short, and lets other
  // markers steal some of a huge array.
  static constexpr std::size_t kChunkBytes = 512;
  static constexpr Effort kEffortPerRound = 8 << 10;
  // The most entries that one round can add to the packet. Each word that it scans may add one, and
  // it can overshoot its effort by a whole wave. The other eight chunks cover the halves of a part
  // and the queue that is put back.
  static constexpr std::size_t kRoomForRound =
      (kEffortPerRound + (kWave + 8) * kChunkBytes) / sizeof(Work);

  Tracer(const Layout& layout, Mark white, Packet& packet)
      : layout_(layout), white_(white), packet_(packet) {}

  // About a microsecond of marking. Returns the effort spent.
  Effort round();
  bool finished() const { return packet_.count == 0 && waiting_ == 0; }
  // Returns the waiting targets to the packet, for whichever marker takes it next.
  void put_queue_back();
  std::uint64_t marked_bytes() const { return marked_bytes_; }

 private:
  struct Target {
    Mark* mark;
    const char* object;
    std::uint32_t bytes;
    std::uint32_t scanned_bytes;
  };

  std::size_t pop_wave(Target* wave);
  void scan_wave(const Target* wave, std::size_t count);
  void follow_chain();
  void take_large_or_part();

  const Layout& layout_;
  const Mark white_;
  Packet& packet_;
  Effort spent_ = 0;
  std::uint64_t marked_bytes_ = 0;
  std::size_t waiting_ = 0;  // in waves_[older_]
  std::size_t older_ = 0;
  std::array<std::array<Target, kWave>, 2> waves_;
};

static_assert(Tracer::kRoomForRound < Packet::kCapacity * 3 / 4);

// A *part* is work that stands for some of the contents of an object that is marked already: the
// 2^order chunks from an offset, or as many of them as the object has. Its top byte is order + 1,
// which tells it from the plain offset of a pointer's target.
inline constexpr unsigned kOrderShift = 56;
constexpr Work part_at(std::size_t offset, std::size_t order) {
  return offset | (order + 1) << kOrderShift;
}
constexpr Work whole_object(std::size_t offset, std::size_t scanned_bytes) {
  return part_at(offset, std::bit_width((scanned_bytes - 1) / Tracer::kChunkBytes));
}
constexpr bool is_part(Work work) { return work >> kOrderShift != 0; }

}  // namespace stw::gc
