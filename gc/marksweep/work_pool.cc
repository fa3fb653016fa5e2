#include "gc/marksweep/work_pool.h"

#include <algorithm>
#include <mutex>
#include <utility>

namespace stw::gc {
namespace {

// Few heaps need more than the first 64 MiB, so few pauses include a system call for more.
std::span<Packet> reserve_packets() {
  constexpr std::size_t kCount = 1024;
  return {rt::reserve_array<Packet>(kCount, "the mark stacks"), kCount};
}

}  // namespace

WorkPool::WorkPool(int procs) : shelves_(procs), unused_(reserve_packets()) {}

void WorkPool::add(int p, std::span<const Work> work) {
  Shelf& shelf = shelves_[p];
  const std::lock_guard hold(shelf.lock);
  Packet* packet = shelf.packets.load(std::memory_order_relaxed);
  if (packet == nullptr || packet->count + work.size() > Packet::kCapacity / 2) {
    packet = new_packet(shelf);
    shelve(shelf, packet);
  }
  std::copy(work.begin(), work.end(), packet->entries.begin() + packet->count);
  packet->count += work.size();
}

Packet* WorkPool::take(int p) {
  for (std::size_t i = 0; i < shelves_.size(); ++i) {
    Shelf& shelf = shelves_[(p + i) % shelves_.size()];
    if (shelf.packets.load(std::memory_order_relaxed) == nullptr) continue;
    const std::lock_guard hold(shelf.lock);
    if (Packet* packet = shelf.packets.load(std::memory_order_relaxed)) {
      shelf.packets.store(packet->next, std::memory_order_relaxed);
      return packet;
    }
  }
  return nullptr;
}

void WorkPool::hand_back(int p, Packet* packet) {
  Shelf& shelf = shelves_[p];
  if (packet->count > 0) {
    const std::lock_guard hold(shelf.lock);
    shelve(shelf, packet);
    return;
  }
  if (Packet* surplus = std::exchange(shelf.spare, packet)) {
    const std::lock_guard hold(free_lock_);
    surplus->next = std::exchange(free_, surplus);
  }
  unfinished_.fetch_sub(1, std::memory_order_release);
}

void WorkPool::share_half(int p, Packet& packet) {
  Packet* shared = new_packet(shelves_[p]);
  shared->count = packet.count / 2;
  Work* const entries = packet.entries.data();
  std::copy_n(entries, shared->count, shared->entries.begin());
  std::copy(entries + shared->count, entries + packet.count, entries);
  packet.count -= shared->count;
  hand_back(p, shared);
}

Packet* WorkPool::new_packet(Shelf& shelf) {
  unfinished_.fetch_add(1, std::memory_order_relaxed);
  Packet* packet = std::exchange(shelf.spare, nullptr);
  if (packet == nullptr) {
    const std::lock_guard hold(free_lock_);
    if (free_ != nullptr) {
      packet = std::exchange(free_, free_->next);
    } else {
      if (unused_.empty()) unused_ = reserve_packets();
      packet = &unused_.front();
      unused_ = unused_.subspan(1);
    }
  }
  packet->count = 0;
  return packet;
}

void WorkPool::shelve(Shelf& shelf, Packet* packet) {
  packet->next = shelf.packets.load(std::memory_order_relaxed);
  shelf.packets.store(packet, std::memory_order_relaxed);
}

}  // namespace stw::gc
