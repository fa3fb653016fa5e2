#include <stwlab/stwlab.h>

#include <array>

#include "pace.h"
#include "tree.h"

namespace {

using workloads::Clock;
using workloads::Node;

constexpr long kSmallTreeNodes = 1023;
// Walking every small tree would add work that the same load in bench/go does not do.
constexpr long kTreesPerCheck = 64;

struct alignas(64) Builder {
  Clock::duration worst_delay{};  // the longest time to build one small tree
};

stw::gc::Ptr<Node> live_tree;
std::array<Builder, 2> builders;

void churn(stw::Workload& w, Builder& builder, long count) {
  auto last = Clock::now();
  for (long i = 0; i < count; ++i) {
    const Node* tree = workloads::build_tree(kSmallTreeNodes);
    if (i % kTreesPerCheck == 0 && !is_intact(tree, kSmallTreeNodes)) {
      w.fail("a short-lived tree lost a node");
    }
    const auto now = Clock::now();
    builder.worst_delay = std::max(builder.worst_delay, now - last);
    last = now;
  }
}

void trees(stw::Workload& w) {
  const long live_nodes = (w.get<long>("live_mib") << 20) / long{sizeof(Node)} - 1;
  live_tree = workloads::build_tree(live_nodes);
  stw::gc::collect();

  for (Builder& builder : builders) {
    stw::go("builder", [&w, &builder, count = w.get<long>("trees")] { churn(w, builder, count); });
  }
  w.on_finish([&w, live_nodes] {
    if (!is_intact(live_tree, live_nodes)) w.fail("the long-lived tree lost a node");
    const auto worst_delay = std::max(builders[0].worst_delay, builders[1].worst_delay);
    w.metric("worst_delay_ns", workloads::nanoseconds(worst_delay));
  });
}

}  // namespace

STW_WORKLOAD(trees, "Two goroutines build short-lived trees beside a long-lived one")
    .param("live_mib", 64, "MiB in the long-lived tree", 1, 1 << 20)
    .param("trees", 16384, "Trees of 32 KiB that each goroutine builds", 1)
    .stops(0);
