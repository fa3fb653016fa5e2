// The twins of the programs in workloads/, which explain them. A constructor sets up, each of
// kThreads calls step() with an index that counts up from 0, and checksum() checks the heap.
#pragma once

#include <cstring>
#include <new>
#include <stdexcept>
#include <utility>

#include "workloads/pace.h"
#include "workloads/random.h"
#include "workloads/splay_tree.h"

namespace stw::bench {

inline constexpr long kBatch = 1024;
inline constexpr long kLapNodes = 1023;

struct alignas(64) Worker {
  workloads::Laps laps;
  long sum = 0;  // is added to the checksum
};

// Boehm adds a byte to each request and malloc a word, so this takes 32 bytes as the others' do.
struct Node {
  Node* left;
  Node* right;
  long size;
};

inline void require(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

inline bool is_intact(const Node* node, long size) {
  if (node == nullptr) return size == 0;
  return size > 0 && node->size == size && is_intact(node->left, size / 2) &&
         is_intact(node->right, (size - 1) / 2);
}

template <class Heap>
Node* make_node(long size, Node* left = nullptr, Node* right = nullptr) {
  return new (Heap::allocate(sizeof(Node))) Node{left, right, size};
}

template <class Heap, class T>
T** make_table(long slots) {
  void* memory = Heap::allocate(slots * sizeof(void*));
  return static_cast<T**>(std::memset(memory, 0, slots * sizeof(void*)));
}

template <class Heap>
Node* build_tree(long size) {
  Node* node = make_node<Heap>(size);
  if (size > 1) node->left = build_tree<Heap>(size / 2);
  if (size > 2) node->right = build_tree<Heap>((size - 1) / 2);
  return node;
}

// Freeing a large tree is progress and no delay, so it reads the clock as often as building does.
template <class Heap>
void drop_tree(Node* node, Worker& worker) {
  if (Heap::kCollects || node == nullptr) return;
  if (node->size == kLapNodes) worker.laps.lap();
  drop_tree<Heap>(node->left, worker);
  drop_tree<Heap>(node->right, worker);
  Heap::release(node);
}

template <class Heap>
class Alloc {
 public:
  static constexpr int kThreads = 1;

  void step(Worker&, long) {
    for (long i = 0; i < kBatch; ++i) Heap::release(make_node<Heap>(0));
  }
  long checksum() const { return 0; }
};

template <class Heap>
class Trees {
 public:
  static constexpr int kThreads = 2;

  void step(Worker& worker, long index) {
    Node* tree = build_tree<Heap>(kLapNodes);
    require(index % 64 != 0 || is_intact(tree, kLapNodes), "a short-lived tree lost a node");
    worker.sum += tree->size;
    drop_tree<Heap>(tree, worker);
  }

  long checksum() const {
    require(is_intact(live_, kLiveNodes), "the long-lived tree lost a node");
    return kLiveNodes;
  }

 private:
  static constexpr long kLiveNodes = (64 << 20) / 32 - 1;
  Node* live_ = build_tree<Heap>(kLiveNodes);
};

template <class Heap>
class Window {
 public:
  static constexpr int kThreads = 1;

  void step(Worker&, long index) {
    void* message = std::memset(Heap::allocate_pointer_free(1024), static_cast<int>(index), 1024);
    Heap::release(std::exchange(ring_[index % kSlots], static_cast<unsigned char*>(message)));
  }

  long checksum() const {
    long sum = 0;
    for (long slot = 0; slot < kSlots; ++slot) sum += ring_[slot] ? *ring_[slot] : 0;
    return sum;
  }

 private:
  static constexpr long kSlots = 200'000;
  unsigned char** ring_ = make_table<Heap, unsigned char>(kSlots);
};

template <class Heap>
class Survivors {
 public:
  static constexpr int kThreads = 1;

  Survivors() {
    for (long slot = 0; slot < kSlots; ++slot) table_[slot] = make_node<Heap>(slot * kBatch);
  }

  void step(Worker&, long) {
    for (long i = 0; i < kBatch; ++i) {
      Node* node = make_node<Heap>(0);
      if (dice_.below(8) == 0) {
        const long slot = dice_.below(kSlots);
        node->size = slot * kBatch + i;
        std::swap(node, table_[slot]);
      }
      Heap::release(node);
    }
  }

  long checksum() const {
    long sum = 0;
    for (long slot = 0; slot < kSlots; ++slot) {
      require(table_[slot]->size / kBatch == slot, "a survivor was overwritten");
      sum += table_[slot]->size % kBatch;
    }
    return sum;
  }

 private:
  static constexpr long kSlots = (16 << 20) / 32;
  Node** table_ = make_table<Heap, Node>(kSlots);
  workloads::Random dice_;
};

template <class Heap>
class Splay {
 public:
  static constexpr int kThreads = 1;

  Splay() {
    for (int i = 1; i < 8000; ++i) insert_new_key();
  }

  void step(Worker& worker, long) {
    insert_new_key();
    Entry* removed = workloads::remove_before_root(root_, &scratch_);
    drop_tree<Heap>(removed->payload, worker);
    Heap::release(removed);
  }

  long checksum() const { return sum_of_keys(root_); }

 private:
  static constexpr long kPayloadNodes = 127;
  static constexpr long kKeyLimit = 1 << 30;

  struct Entry {
    long key = 0;
    Node* payload = nullptr;
    Entry* less = nullptr;
    Entry* more = nullptr;
  };

  static Entry* new_entry(long key) {
    return new (Heap::allocate(sizeof(Entry))) Entry{key, build_tree<Heap>(kPayloadNodes)};
  }

  static long sum_of_keys(const Entry* entry) {
    if (entry == nullptr) return 0;
    require(is_intact(entry->payload, kPayloadNodes), "a payload lost a node");
    return entry->key + sum_of_keys(entry->less) + sum_of_keys(entry->more);
  }

  void insert_new_key() {
    long key = 0;
    do {
      key = dice_.below(kKeyLimit);
      root_ = workloads::splay(root_, key, &scratch_);
    } while (root_->key == key);
    root_ = workloads::insert_above(root_, new_entry(key));
  }

  workloads::Random dice_;
  Entry scratch_;
  Entry* root_ = new_entry(dice_.below(kKeyLimit));
};

template <class Heap>
class GcBench {
 public:
  static constexpr int kThreads = 1;

  GcBench() {
    finish(bottom_up(nodes_at(kDeepest + 2), set_up_), set_up_);
    long_lived_ = top_down(make_node<Heap>(nodes_at(kDeepest)), set_up_);
    array_ = static_cast<double*>(Heap::allocate_pointer_free(500'000 * sizeof(double)));
    for (int i = 0; i < 250'000; ++i) array_[i] = 1.0 / (i + 1);
  }

  void step(Worker& worker, long) {
    for (int depth = 4; depth <= kDeepest; depth += 2) {
      const long size = nodes_at(depth);
      const long trees = 2 * nodes_at(kDeepest + 2) / size;
      const long lap_mask = kLapNodes >> (depth + 1);
      for (long i = 0; i < trees; ++i) {
        finish(top_down(make_node<Heap>(size), worker), worker);
        if ((i & lap_mask) == 0) worker.laps.lap();
      }
      for (long i = 0; i < trees; ++i) {
        finish(bottom_up(size, worker), worker);
        if ((i & lap_mask) == 0) worker.laps.lap();
      }
    }
  }

  long checksum() const {
    require(is_intact(long_lived_, nodes_at(kDeepest)), "the long-lived tree lost a node");
    require(array_[999] == 1.0 / 1000, "the long-lived array was overwritten");
    return set_up_.sum;
  }

 private:
  static constexpr int kDeepest = 16;

  static long nodes_at(int depth) { return (2L << depth) - 1; }

  static void finish(Node* tree, Worker& worker) {
    worker.sum += tree->size;
    drop_tree<Heap>(tree, worker);
  }

  static Node* top_down(Node* node, Worker& worker) {
    if (node->size == 1) return node;
    if (node->size == kLapNodes) worker.laps.lap();
    node->left = make_node<Heap>(node->size / 2);
    node->right = make_node<Heap>(node->size / 2);
    top_down(node->left, worker);
    top_down(node->right, worker);
    return node;
  }

  static Node* bottom_up(long size, Worker& worker) {
    if (size == 1) return make_node<Heap>(1);
    if (size == kLapNodes) worker.laps.lap();
    Node* left = bottom_up(size / 2, worker);
    Node* right = bottom_up(size / 2, worker);
    return make_node<Heap>(size, left, right);
  }

  Worker set_up_;
  Node* long_lived_;
  double* array_;
};

}  // namespace stw::bench
