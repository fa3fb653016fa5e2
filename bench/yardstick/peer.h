// What the yardstick's programs in C++ have in common. Each prints one line of JSON, as trial.h
// describes.
#pragma once

#include <algorithm>
#include <chrono>
#include <concepts>
#include <cstdio>
#include <functional>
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
  void name_runtime(const std::string& name) { figures_["runtime"] = '"' + name + '"'; }

  void add(const std::string& key, std::integral auto value) {
    figures_[key] = std::to_string(value);
  }
  void add(const std::string& key, std::chrono::nanoseconds time) { add(key, time.count()); }
  void add(const std::string& key, const Samples& samples) {
    std::string list;
    for (const auto sample : samples) {
      list += (list.empty() ? "" : ", ") + std::to_string(sample.count());
    }
    figures_[key] = "[" + list + "]";
  }

  void print() const {
    const char* separator = "{";
    for (const auto& [key, value] : figures_) {
      std::printf("%s\"%s\": %s", std::exchange(separator, ", "), key.c_str(), value.c_str());
    }
    std::puts("}");
  }

 private:
  std::map<std::string, std::string> figures_;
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
  // Allocators hand out addresses in different orders, and the layout must be the same for all.
  std::sort(index.begin(), index.end(), std::less<const void*>());
  if (shuffled) std::shuffle(index.begin(), index.end(), std::mt19937_64());
  root = link(index);
  // A conservative collector may still find the index, and must not reach the nodes through it.
  std::fill(index.begin(), index.end(), nullptr);
  collect();
  return time_each(3, collect);
}

inline std::size_t tree_nodes(long mib) { return (mib << 20) / 32 - 1; }

}  // namespace stw::bench
