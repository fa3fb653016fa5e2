// The kernels on which the checks are timed. Every build of them works on the same inputs.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace stw::bench {

struct Node {
  const Node* left;
  const Node* right;
  std::uint64_t value;
};

struct Inputs {
  Inputs();

  std::vector<std::uint32_t> random;
  std::vector<std::uint32_t> sorted;
  std::vector<double> reals;
  std::string text;                       // Words of 1 to 12 letters.
  std::vector<Node> list;                 // Linked through `left` in random order, from the first.
  std::vector<Node> tree;                 // Complete, with its root first.
  std::vector<std::uint32_t> row_starts;  // Of a sparse matrix with 1 to 15 entries a row.

  // Scratch space.
  std::vector<std::uint32_t> words;
  std::vector<double> products;
};

struct Kernel {
  const char* name;
  std::uint64_t (*run)(Inputs&);  // Returns a checksum.
};

// Each module defines one, named `kernels`.
using Kernels = std::span<const Kernel>;

}  // namespace stw::bench
