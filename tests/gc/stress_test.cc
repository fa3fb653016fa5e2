// Goroutines rewire a shared, checksummed graph while collections come as fast as they can.
//
// Each node has one owner at a time, and moves between every kind of place that can hold a pointer.
// Its holder may replace it by a copy with the same id. So a lost node shows as a bad checksum or,
// once its memory is reused, as an id that is missing at the end.
#include <array>
#include <iostream>
#include <mutex>
#include <random>

#include "gc/fault.h"
#include "tests/gc/heap_test.h"

namespace stw::test {
namespace {

constexpr std::size_t kSlots = 2048;
constexpr std::size_t kSideSlots = 64;
constexpr std::size_t kHand = 16;
constexpr int kWorkers = 6;

struct Node {
  std::uint64_t checksum;
  std::size_t id;
  gc::Ptr<unsigned char> payload;
  std::array<gc::Ptr<Node>, 2> links;  // to any node, whoever owns it
};

std::size_t payload_bytes(std::size_t id) { return id % 509 == 0 ? 40 * kKiB : 1 + id * 37 % 300; }

std::uint64_t checksum_of(const Node* node) {
  return (reinterpret_cast<std::uintptr_t>(node) + node->id) * 0x9e3779b97f4a7c15 ^
         reinterpret_cast<std::uintptr_t>(node->payload.get());
}

Node* make_node(std::size_t id) {
  Node* node = gc::make<Node>();
  node->id = id;
  node->payload = make_filled(payload_bytes(id), static_cast<unsigned char>(id));
  node->checksum = checksum_of(node);
  return node;
}

Node* checked(Node* node) {
  if (node->checksum != checksum_of(node) ||
      !is_filled(node->payload, payload_bytes(node->id), static_cast<unsigned char>(node->id))) {
    fail("lost a node: its checksum is wrong");
  }
  return node;
}

Node* exchange(gc::Ptr<Node>& slot, Node* node) {
  Node* old = slot;
  while (!slot.compare_exchange(old, node)) {
  }
  return old;
}

std::array<gc::Ptr<Node>, kSideSlots> global_slots;

class Stress {
 public:
  Stress() {
    for (std::size_t i = 0; i < kSlots; ++i) heap_slots_[i] = new_node();
    for (gc::Ptr<Node>& slot : global_slots) slot = new_node();
    for (std::size_t i = 0; i < kSideSlots; ++i) {
      roots_.emplace_back(new_node());
      channel_.send(new_node());
    }
  }

  void run(std::uint64_t seed, std::uint64_t collections) {
    WaitGroup workers;
    workers.add(kWorkers);
    for (int i = 0; i < kWorkers; ++i) {
      go([&, i] {
        work(std::mt19937_64(seed * kWorkers + i), collections);
        workers.done();
      });
    }
    workers.wait();
    count_everything();
  }

 private:
  Node* new_node() { return make_node(ids_++); }

  void work(std::mt19937_64 random, std::uint64_t collections) {
    std::array<Node*, kHand> hand;
    for (Node*& node : hand) node = new_node();
    while (!enough_) {
      for (int i = 0; i < 200; ++i) {
        Node*& node = hand[random() % kHand];
        node = checked(move(node, random()));
      }
      // The heap asks for the rest of the collections.
      if (random() % 64 == 0)
        enough_ = gc::collect() && gc::statistics().collections >= collections;
      if (random() % 4 == 0) yield();
    }
    for (Node* node : hand) count(node);
  }

  // Gives `node` away, or changes it, and returns the one that the caller now owns.
  Node* move(Node* node, std::uint64_t draw) {
    const std::size_t where = draw >> 8;
    switch (draw % 16) {
      case 0: return exchange(global_slots[where % kSideSlots], node);
      case 1: return through_root(roots_[where % kSideSlots], node);
      case 2: channel_.send(node); return channel_.recv().value_or(nullptr);
      case 3: return where % 16 == 0 ? through_closure(node) : node;
      case 4:
      case 5: return relink(node, where);
      case 6:
      case 7:
      case 8:
      case 9: node->links = {}; return make_node(node->id);
      default: return exchange(heap_slots_[where % kSlots], node);
    }
  }

  Node* through_root(gc::Root<Node>& root, Node* node) {
    const std::lock_guard hold(roots_mutex_);
    Node* old = root;
    if (node->id % 2 == 0) {
      root = node;
    } else {
      root = gc::Root<Node>(node);
    }
    return old;
  }

  // Both the copied kind of closure and the boxed kind.
  static Node* through_closure(Node* node) {
    const Chan<Node*> reply(node->id % 2);
    if (node->id % 4 < 2) {
      go([&reply, node] { Chan<Node*>(reply).send(node); });
    } else {
      go([reply, node] { reply.send(node); });
    }
    return reply.recv().value_or(nullptr);
  }

  Node* relink(Node* node, std::size_t where) {
    Node* other = checked(heap_slots_[where % kSlots]);
    if (Node* further = other->links[where / kSlots % 2]) other = checked(further);
    node->links[where / kSlots / 2 % 2] = other;
    return node;
  }

  void count(Node* node) {
    if (checked(node)->id >= seen_.size() || seen_[node->id].exchange(true)) {
      fail("lost a node: another has taken its place");
    }
  }

  void count_everything() {
    std::for_each(heap_slots_, heap_slots_ + kSlots, [this](Node* node) { count(node); });
    for (std::size_t i = 0; i < kSideSlots; ++i) {
      count(global_slots[i]);
      count(roots_[i]);
      count(channel_.recv().value_or(nullptr));
    }
    EXPECT_EQ(std::count(seen_.begin(), seen_.end(), true), static_cast<long>(ids_));
  }

  std::atomic<std::size_t> ids_{0};
  std::atomic<bool> enough_{false};
  gc::Ptr<Node>* const heap_slots_ = gc::make_array<gc::Ptr<Node>>(kSlots);
  Mutex roots_mutex_;
  std::vector<gc::Root<Node>> roots_;
  Chan<Node*> channel_{kSideSlots + kWorkers};
  std::array<std::atomic<bool>, kSlots + 3 * kSideSlots + kWorkers * kHand> seen_{};
};

class Rewiring : public RuntimeTest {
 protected:
  Rewiring() {
    config.seed = testing::UnitTest::GetInstance()->random_seed();
    config.time_slice = 200us;
    // So low that the heap asks for collections all the time.
    if (config.gc != "none") config.heap_limit = 2 * kMiB;
  }

  std::function<void()> stress(std::uint64_t collections) const {
    return [this, collections] {
      Stress().run(config.seed, kThreadSanitizer ? collections / 10 : collections);
    };
  }
};
STW_INSTANTIATE(Rewiring, .collectors = kEveryCollector);

TEST_P(Rewiring, LosesNothing) {
  SCOPED_TRACE("--gtest_random_seed=" + std::to_string(config.seed));
  config.verify_heap = true;
  run(stress(config.gc == "none" ? 5 : 40));
}

class RewiringUnchecked : public Rewiring {};
STW_INSTANTIATE(RewiringUnchecked, .policies = {"adaptive"}, .procs = {2, 64},
                .collectors = kFreeingCollectors);

// The checking mode changes the timing, and sweeps eagerly.
TEST_P(RewiringUnchecked, LosesNothing) {
  SCOPED_TRACE("--gtest_random_seed=" + std::to_string(config.seed));
  run(stress(200));
}

#if STWLAB_CHECKED
class RewiringControls : public Rewiring {
 protected:
  void expect_failure(gc::Fault fault, const char* reason) {
    gc::injected_fault = fault;
    config.verify_heap = true;
    const auto run_until_failure = [this] {
      std::cerr << run_to_failure(stress(UINT64_MAX)).error;
      std::_Exit(HasFailure() ? 0 : 1);
    };
    EXPECT_DEATH(run_until_failure(), reason);
  }
};
STW_INSTANTIATE(RewiringControls, .policies = {"adaptive"}, .procs = {2},
                .collectors = kFreeingCollectors);

TEST_P(RewiringControls, FailWithoutStacks) {
  expect_failure(gc::Fault::kNoGoroutines, "heap check");
}
TEST_P(RewiringControls, FailWithoutGlobals) {
  expect_failure(gc::Fault::kNoGlobals, "heap check");
}
TEST_P(RewiringControls, FailWithoutRootBlocks) {
  expect_failure(gc::Fault::kNoRootBlocks, "heap check");
}
TEST_P(RewiringControls, FailWithFreeListsKept) {
  // Memory that is handed out twice can damage a link before any checksum.
  expect_failure(gc::Fault::kKeepBatches, "heap check|lost a node|segmentation fault|misaligned");
}

class BarrierControl : public RewiringControls {};
STW_INSTANTIATE(BarrierControl, .policies = {"adaptive"}, .procs = {2},
                .collectors = {"concurrent"});

TEST_P(BarrierControl, FailsWithoutTheBarrier) {
  expect_failure(gc::Fault::kNoBarrier, "heap check");
}
#endif

}  // namespace
}  // namespace stw::test
