// After GCBench, by John Ellis, Pete Kovac and Hans Boehm: trees of many lifetimes, beside a
// long-lived tree and a large array that holds no pointer.
#include <stwlab/stwlab.h>

#include "steps.h"
#include "tree.h"

namespace {

using workloads::Laps;
using workloads::Node;

constexpr int kLeastDepth = 4;
constexpr long kArrayLength = 500'000;
// The clock is read once for about this many nodes, whatever the size of the tree.
constexpr long kLapNodes = 1023;

stw::gc::Ptr<Node> long_lived;
stw::gc::Ptr<double> array;
long nodes_built = 0;

long nodes_at(int depth) { return (2L << depth) - 1; }
double element(long index) { return 1.0 / static_cast<double>(index + 1); }

Node* new_leaf(long size) { return stw::gc::make<Node>(nullptr, nullptr, size); }

// Older nodes are made to point to newer ones.
Node* top_down(Node* node, Laps& laps) {
  if (node->size == 1) return node;
  if (node->size == kLapNodes) laps.lap();
  node->left = new_leaf(node->size / 2);
  node->right = new_leaf(node->size / 2);
  top_down(node->left, laps);
  top_down(node->right, laps);
  return node;
}

Node* bottom_up(long size, Laps& laps) {
  if (size == 1) return new_leaf(1);
  if (size == kLapNodes) laps.lap();
  Node* left = bottom_up(size / 2, laps);
  Node* right = bottom_up(size / 2, laps);
  return stw::gc::make<Node>(left, right, size);
}

// Every depth gets as many nodes, in each of the two orders, as two stretching trees have.
void build_every_depth(int deepest, Laps& laps) {
  for (int depth = kLeastDepth; depth <= deepest; depth += 2) {
    const long size = nodes_at(depth);
    const long trees = 2 * nodes_at(deepest + 2) / size;
    const long lap_mask = kLapNodes >> (depth + 1);
    for (long i = 0; i < trees; ++i) {
      nodes_built += top_down(new_leaf(size), laps)->size;
      if ((i & lap_mask) == 0) laps.lap();
    }
    for (long i = 0; i < trees; ++i) {
      nodes_built += bottom_up(size, laps)->size;
      if ((i & lap_mask) == 0) laps.lap();
    }
  }
}

// On a goroutine of its own, whose stack cannot keep the tree alive afterwards.
void stretch_the_heap(int depth) {
  stw::WaitGroup done;
  done.add(1);
  stw::go("stretcher", [depth, &done] {
    Laps unused;
    nodes_built = bottom_up(nodes_at(depth), unused)->size;
    done.done();
  });
  done.wait();
}

long checksum(stw::Workload& w, int depth) {
  if (!is_intact(long_lived, nodes_at(depth))) w.fail("the long-lived tree lost a node");
  for (long i = 0; i < kArrayLength / 2; ++i) {
    if (array[i] != element(i)) w.fail("the long-lived array was overwritten");
  }
  return nodes_built;
}

void gcbench(stw::Workload& w) {
  const int depth = w.get<int>("depth");
  stretch_the_heap(depth + 2);
  Laps unused;
  long_lived = top_down(new_leaf(nodes_at(depth)), unused);
  array = stw::gc::make_array<double>(kArrayLength);
  for (long i = 0; i < kArrayLength / 2; ++i) array[i] = element(i);

  workloads::run_steps(
      w, "builder", w.get<long>("rounds"), [depth](Laps& laps) { build_every_depth(depth, laps); },
      [&w, depth] { return checksum(w, depth); });
}

}  // namespace

STW_WORKLOAD(gcbench, "GCBench: trees of many sizes, built top-down and bottom-up")
    .param("depth", 16, "Depth of the long-lived tree, and of the largest others", kLeastDepth, 28)
    .param("rounds", 1, "Times to go through the depths", 1)
    .param("warm_up", 0, "Rounds before measuring starts", 0)
    .stops(0);
