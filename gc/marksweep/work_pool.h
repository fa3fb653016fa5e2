// The marking that is still to do, in packets.
//
// Each P has a shelf of packets. It takes from its own first, and steals when that is empty. A
// marker holds a packet only inside a Region or a stop, so at every stop all work is on the
// shelves, and a P that goes idle takes none with it.
#pragma once

#include <stwlab/runtime/lock.h>
#include <stwlab/runtime/memory.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace stw::gc {

// The offset of a word's target in the heap, or a part of a marked object (see tracer.h).
using Work = std::uint64_t;

// A stack of work. With its header it takes 64 KiB.
struct Packet {
  static constexpr std::size_t kCapacity = 8190;

  Packet* next;
  std::size_t count;
  std::array<Work, kCapacity> entries;
};

// All but unfinished() are for the holder of `p`, in a Region or a stop.
class WorkPool {
 public:
  explicit WorkPool(int procs);

  // Shelves `work`, which fills at most half a packet.
  void add(int p, std::span<const Work> work);

  // Null if every shelf is empty. The packet counts as unfinished until it is handed back.
  Packet* take(int p);
  void hand_back(int p, Packet* packet);
  // Shelves the older half of a held packet, which is where the largest subgraphs hang.
  void share_half(int p, Packet& packet);
  bool has_shelved(int p) const {
    return shelves_[p].packets.load(std::memory_order_relaxed) != nullptr;
  }

  // The packets that are shelved or held. Acquire: pairs with hand_back().
  std::size_t unfinished() const { return unfinished_.load(std::memory_order_acquire); }

 private:
  struct alignas(rt::kCacheLineBytes) Shelf {
    rt::SpinLock lock;  // guards `packets`, and what is in them
    std::atomic<Packet*> packets{nullptr};
    Packet* spare = nullptr;  // an empty one, which only this P uses
  };

  Packet* new_packet(Shelf& shelf);
  static void shelve(Shelf& shelf, Packet* packet);

  std::vector<Shelf> shelves_;

  alignas(rt::kCacheLineBytes) std::atomic<std::size_t> unfinished_{0};
  rt::SpinLock free_lock_;  // guards the two below
  Packet* free_ = nullptr;
  std::span<Packet> unused_;
};

}  // namespace stw::gc
