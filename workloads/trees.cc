#include <stwlab/stwlab.h>

#include <array>

#include "pace.h"
#include "tree.h"

namespace {

using workloads::Node;

constexpr long kSmallTreeNodes = 1023;
// Walking every small tree would take longer than building it.
constexpr long kTreesPerCheck = 64;

struct alignas(64) Builder {
  workloads::Laps laps;  // one for each small tree
  long nodes = 0;
};

stw::gc::Ptr<Node> live_tree;
std::array<Builder, 2> builders;

void churn(stw::Workload& w, Builder& builder, long count) {
  builder.laps.start();
  for (long i = 0; i < count; ++i) {
    const Node* tree = workloads::build_tree(kSmallTreeNodes);
    if (i % kTreesPerCheck == 0 && !is_intact(tree, kSmallTreeNodes)) {
      w.fail("a short-lived tree lost a node");
    }
    builder.nodes += tree->size;
    builder.laps.lap();
  }
}

void warm_up(stw::Workload& w, long count) {
  stw::WaitGroup done;
  for (Builder& builder : builders) {
    done.add(1);
    stw::go("builder", [&w, &builder, &done, count] {
      churn(w, builder, count);
      done.done();
    });
  }
  done.wait();
}

void trees(stw::Workload& w) {
  const long live_nodes = (w.get<long>("live_mib") << 20) / long{sizeof(Node)} - 1;
  live_tree = workloads::build_tree(live_nodes);
  stw::gc::collect();
  if (const long count = w.get<long>("warm_up"); count > 0) warm_up(w, count);

  for (Builder& builder : builders) {
    stw::go("builder", [&w, &builder, count = w.get<long>("trees")] { churn(w, builder, count); });
  }
  w.on_finish([&w, live_nodes] {
    if (!is_intact(live_tree, live_nodes)) w.fail("the long-lived tree lost a node");
    const auto& [first, second] = builders;
    const auto worst_delay = std::max(first.laps.longest(), second.laps.longest());
    w.metric("worst_delay_ns", workloads::nanoseconds(worst_delay));
    w.metric("checksum", static_cast<double>(live_nodes + first.nodes + second.nodes));
  });
}

}  // namespace

STW_WORKLOAD(trees, "Two goroutines build short-lived trees beside a long-lived one")
    .param("live_mib", 64, "MiB in the long-lived tree", 1, 1 << 20)
    .param("trees", 16384, "Trees of 32 KiB that each goroutine builds", 1)
    .param("warm_up", 0, "Trees that each builds before measuring starts", 0)
    .stops(0);
