// heap_bench [--benchmark_...] [COLLECTOR [PROCS]]
#include <benchmark/benchmark.h>
#include <stwlab/stwlab.h>

#include <algorithm>
#include <cstdio>
#include <random>
#include <span>

#include "bench/yardstick/peer.h"
#include "workloads/tree.h"

namespace {

using stw::gc::Ptr;
using workloads::Node;

void allocate_node(benchmark::State& state) {
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(stw::gc::make<Node>());
}

// An array of state.range(0) bytes.
template <class Element>
void allocate_array(benchmark::State& state) {
  const std::size_t count = state.range(0) / sizeof(Element);
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(stw::gc::make_array<Element>(count));
  state.SetBytesProcessed(state.iterations() * state.range(0));
}

// One node in eight replaces an older one, so that free slots lie between live objects.
void allocate_among_survivors(benchmark::State& state) {
  constexpr std::size_t kSurvivors = 1 << 19;
  auto* survivors = stw::gc::make_array<Ptr<Node>>(kSurvivors);
  std::uint64_t random = 1;
  for ([[maybe_unused]] auto _ : state) {
    Node* node = stw::gc::make<Node>();
    random = random * 6364136223846793005 + 1;
    if (random >> 61 == 0) survivors[(random >> 32) % kSurvivors] = node;
  }
  std::fill_n(survivors, kSurvivors, nullptr);
}

void assign_pointer(benchmark::State& state) {
  Node* node = stw::gc::make<Node>();
  for ([[maybe_unused]] auto _ : state) node->left = node;
}

void make_and_drop_root(benchmark::State& state) {
  Node* node = stw::gc::make<Node>();
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(stw::gc::Root<Node>(node).get());
}

// Each shape links the nodes, and returns the one from which the others are reachable.
using Nodes = std::span<Ptr<Node>>;

Node* tree(Nodes nodes) { return stw::bench::link(nodes); }

Node* shuffled_tree(Nodes nodes) {
  std::shuffle(nodes.begin(), nodes.end(), std::mt19937_64());
  return tree(nodes);
}

Node* list(Nodes nodes) {
  for (std::size_t i = 1; i < nodes.size(); ++i) nodes[i]->left = nodes[i - 1];
  return nodes.back();
}

Node* random_graph(Nodes nodes) {
  std::mt19937_64 random;
  for (Node* node : nodes) node->right = nodes[random() % nodes.size()];
  return list(nodes);
}

// A whole collection of state.range(0) MiB of live nodes.
void collect(benchmark::State& state, Node* (*shape)(Nodes)) {
  const std::size_t count = stw::bench::tree_nodes(state.range(0));
  const Nodes nodes(stw::gc::make_array<Ptr<Node>>(count), count);
  std::generate(nodes.begin(), nodes.end(), workloads::new_node);
  const stw::gc::Root<Node> root = shape(nodes);
  std::fill(nodes.begin(), nodes.end(), nullptr);
  stw::gc::collect();
  for ([[maybe_unused]] auto _ : state) stw::gc::collect();
  state.SetBytesProcessed(state.iterations() * (state.range(0) << 20));
  // More than the shape's own means that a stale pointer has kept an earlier heap.
  state.counters["live_mib"] = static_cast<double>(stw::gc::statistics().live_bytes >> 20);
}

void collect_nothing(benchmark::State& state) {
  for ([[maybe_unused]] auto _ : state) stw::gc::collect();
}

// The goroutine that measures moves between threads, so no one thread's clock will do.
void on_wall_clock(benchmark::internal::Benchmark* each) {
  each->UseRealTime()->MeasureProcessCPUTime();
}

void array_sizes(benchmark::internal::Benchmark* each) {
  each->Apply(on_wall_clock)->Arg(100)->Arg(1000)->Arg(20'000)->Arg(100'000)->Arg(10'000'000);
}

void heap_sizes(benchmark::internal::Benchmark* each) {
  each->Apply(on_wall_clock)->Unit(benchmark::kMillisecond)->Iterations(5)->Arg(64)->Arg(640);
}

BENCHMARK(collect_nothing)->Apply(on_wall_clock);
BENCHMARK(allocate_node)->Apply(on_wall_clock);
BENCHMARK(allocate_among_survivors)->Apply(on_wall_clock);
BENCHMARK_TEMPLATE(allocate_array, char)->Apply(array_sizes);
BENCHMARK_TEMPLATE(allocate_array, Ptr<Node>)->Apply(array_sizes);
BENCHMARK(assign_pointer)->Apply(on_wall_clock);
BENCHMARK(make_and_drop_root)->Apply(on_wall_clock);
BENCHMARK_CAPTURE(collect, tree, tree)->Apply(heap_sizes);
BENCHMARK_CAPTURE(collect, shuffled_tree, shuffled_tree)->Apply(heap_sizes);
BENCHMARK_CAPTURE(collect, list, list)->Apply(heap_sizes);
BENCHMARK_CAPTURE(collect, random_graph, random_graph)->Apply(heap_sizes);

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  stw::Config config;
  if (argc > 1) config.gc = argv[1];
  if (argc > 2) config.procs = std::stoi(argv[2]);
  stw::run(config, [] { benchmark::RunSpecifiedBenchmarks(); });
} catch (const std::exception& error) {
  std::fprintf(stderr, "heap_bench: %s\n", error.what());
  return 1;
}
