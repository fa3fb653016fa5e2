#pragma once

#include <stwlab/runtime/lock.h>

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <utility>

namespace stw::rt {

// Free objects of one kind. Each P keeps a Cache, and trades whole batches with the others.
// A free object's first two words are the pool's.
class Pool {
  struct Node {
    Node* next;
    Node* next_batch;
  };

 public:
  static constexpr int kBatch = 32;

  struct Cache {
    Node* current = nullptr;
    Node* spare = nullptr;  // a full batch
    int count = 0;          // in `current`
  };

  // Null if none is free.
  void* take(Cache& cache) {
    if (cache.count == 0 && !refill(cache)) return nullptr;
    --cache.count;
    return std::exchange(cache.current, cache.current->next);
  }

  // `object` stays in `cache` at least until the next give().
  void give(Cache& cache, void* object) {
    if (cache.count == kBatch) spill(cache);
    auto* node = static_cast<Node*>(object);
    node->next = std::exchange(cache.current, node);
    ++cache.count;
  }

  // Those that are in no Cache.
  std::size_t batches() const { return batch_count_.load(std::memory_order_relaxed); }
  // The fewest that there have been since the last call.
  std::size_t take_fewest_batches() {
    const std::lock_guard guard(lock_);
    return std::exchange(fewest_batches_, batches());
  }

 private:
  bool refill(Cache& cache) {
    cache.current = std::exchange(cache.spare, nullptr);
    if (cache.current == nullptr && batches_.load(std::memory_order_relaxed) != nullptr) {
      const std::lock_guard guard(lock_);
      cache.current = batches_.load(std::memory_order_relaxed);
      if (cache.current == nullptr) return false;
      batches_.store(cache.current->next_batch, std::memory_order_relaxed);
      batch_count_.store(batches() - 1, std::memory_order_relaxed);
      fewest_batches_ = std::min(fewest_batches_, batches());
    }
    cache.count = cache.current == nullptr ? 0 : kBatch;
    return cache.count != 0;
  }

  void spill(Cache& cache) {
    if (cache.spare != nullptr) {
      const std::lock_guard guard(lock_);
      cache.spare->next_batch = batches_.load(std::memory_order_relaxed);
      batches_.store(cache.spare, std::memory_order_relaxed);
      batch_count_.store(batches() + 1, std::memory_order_relaxed);
    }
    cache.spare = std::exchange(cache.current, nullptr);
    cache.count = 0;
  }

  alignas(64) SpinLock lock_;  // guards every write below
  std::atomic<Node*> batches_{nullptr};
  std::atomic<std::size_t> batch_count_{0};
  std::size_t fewest_batches_ = 0;
};

}  // namespace stw::rt
