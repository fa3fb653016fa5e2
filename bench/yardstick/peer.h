// What the programs that the yardstick runs have in common. Each prints one line of JSON, with the
// keys that gopeer uses.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace stw::bench {

using Clock = std::chrono::steady_clock;
using Samples = std::vector<std::chrono::nanoseconds>;

class Report {
 public:
  void add(const std::string& key, double value) { figures_[key] = value; }

  // Adds NAME_p50_us and NAME_p99_us, by nearest rank.
  void add(const std::string& name, Samples samples) {
    if (samples.empty()) return;
    std::sort(samples.begin(), samples.end());
    for (const std::size_t percent : {50, 99}) {
      const auto sample = samples[(percent * samples.size() + 99) / 100 - 1];
      add(name + "_p" + std::to_string(percent) + "_us", static_cast<double>(sample.count()) / 1e3);
    }
  }

  void print() const {
    const char* separator = "{";
    for (const auto& [key, value] : figures_) {
      std::printf("%s\"%s\": %.9g", std::exchange(separator, ", "), key.c_str(), value);
    }
    std::puts("}");
  }

 private:
  std::map<std::string, double> figures_;
};

template <class Work>
Samples time_each(int times, Work work) {
  Samples samples(times);
  for (auto& sample : samples) {
    const auto start = Clock::now();
    work();
    sample = Clock::now() - start;
  }
  return samples;
}

// Makes a balanced tree of the nodes, in pre-order.
template <class Pointer>
Pointer link(std::span<Pointer> nodes) {
  if (nodes.empty()) return nullptr;
  const std::size_t half = 1 + nodes.size() / 2;
  nodes[0]->left = link(nodes.subspan(1, half - 1));
  nodes[0]->right = link(nodes.subspan(half));
  return nodes[0];
}

// Times full collections of a heap that holds one tree, hung from the global `root`. `index` is a
// heap array with a slot for each node.
template <class Pointer, class NewNode, class Collect>
Samples time_collections(Pointer& root, std::span<Pointer> index, bool shuffled, NewNode new_node,
                         Collect collect) {
  for (Pointer& node : index) node = new_node();
  if (shuffled) std::shuffle(index.begin(), index.end(), std::mt19937_64());
  root = link(index);
  // A conservative collector may still find the index, and must not reach the nodes through it.
  std::fill(index.begin(), index.end(), nullptr);
  collect();
  return time_each(3, collect);
}

inline std::size_t tree_nodes(long mib) { return (mib << 20) / 32 - 1; }

}  // namespace stw::bench
