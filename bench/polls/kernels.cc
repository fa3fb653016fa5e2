#include "bench/polls/kernels.h"

#include <algorithm>
#include <bit>
#include <map>

namespace stw::bench {
namespace {

using std::size_t;
using std::uint32_t;
using std::uint64_t;

// Counted loops with tiny bodies: the worst case for a poll in every iteration.

uint64_t sum(Inputs& in) {
  uint64_t total = 0;
  for (const uint32_t value : in.random) total += value;
  return total;
}

uint64_t axpy(Inputs& in) {
  for (size_t i = 0; i < in.reals.size(); ++i) in.products[i] = 1.5 * in.reals[i] + 2;
  return std::bit_cast<uint64_t>(in.products.back());
}

uint64_t fnv_hash(Inputs& in) {
  uint64_t hash = 14695981039346656037U;
  for (const char letter : in.text) hash = (hash ^ static_cast<uint64_t>(letter)) * 1099511628211U;
  return hash;
}

// Nests.

uint64_t matrix_product(Inputs& in) {
  const size_t side = in.reals.size() / 1024;
  const double* left = in.reals.data();
  const double* right = left + side * side;
  for (size_t i = 0; i < side; ++i) {
    for (size_t j = 0; j < side; ++j) {
      double total = 0;
      for (size_t k = 0; k < side; ++k) total += left[i * side + k] * right[k * side + j];
      in.products[i * side + j] = total;
    }
  }
  return std::bit_cast<uint64_t>(in.products[side]);
}

uint64_t sparse_product(Inputs& in) {
  for (size_t row = 0; row + 1 < in.row_starts.size(); ++row) {
    double total = 0;
    for (size_t k = in.row_starts[row]; k < in.row_starts[row + 1]; ++k) {
      total += in.reals[k] * in.reals[in.random[k] % 4096];
    }
    in.products[row] = total;
  }
  return std::bit_cast<uint64_t>(in.products[1]);
}

uint64_t sieve(Inputs& in) {
  std::fill(in.words.begin(), in.words.end(), 0);
  uint64_t primes = 0;
  for (size_t i = 2; i < in.words.size(); ++i) {
    if (in.words[i] != 0) continue;
    ++primes;
    for (size_t multiple = i * i; multiple < in.words.size(); multiple += i) in.words[multiple] = 1;
  }
  return primes;
}

uint64_t edit_distance(Inputs& in) {
  const auto length = static_cast<uint32_t>(in.text.size() / 256);
  uint32_t* row = in.words.data();
  for (uint32_t j = 0; j <= length; ++j) row[j] = j;
  for (uint32_t i = 1; i <= length; ++i) {
    uint32_t diagonal = row[0];
    row[0] = i;
    for (uint32_t j = 1; j <= length; ++j) {
      const uint32_t replace = diagonal + (in.text[i] != in.text[length + j] ? 1 : 0);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row[length];
}

uint64_t mandelbrot(Inputs& in) {
  uint64_t steps = 0;
  for (size_t point = 0; point < 1000; ++point) {
    const double a = 2 * in.reals[2 * point] - 1.5;
    const double b = in.reals[2 * point + 1];
    double x = 0;
    double y = 0;
    for (int i = 0; i < 200 && x * x + y * y < 4; ++i, ++steps) {
      const double next_x = x * x - y * y + a;
      y = 2 * x * y + b;
      x = next_x;
    }
  }
  return steps;
}

// Loops with no counter, which cannot be strip-mined.

uint64_t word_count(Inputs& in) {
  uint64_t spaces = 0;
  for (const char* letter = in.text.c_str(); *letter != 0; ++letter) spaces += *letter == ' ';
  return spaces;
}

uint64_t list_walk(Inputs& in) {
  uint64_t total = 0;
  for (const Node* node = in.list.data(); node != nullptr; node = node->left) total += node->value;
  return total;
}

uint64_t binary_search(Inputs& in) {
  uint64_t total = 0;
  for (size_t i = 0; i < 4096; ++i) {
    total += std::lower_bound(in.sorted.begin(), in.sorted.end(), in.random[i]) - in.sorted.begin();
  }
  return total;
}

// Calls: the worst case for the entry check.

uint64_t tree_total(const Node* node) {
  return node == nullptr ? 0 : node->value + tree_total(node->left) + tree_total(node->right);
}
uint64_t tree_walk(Inputs& in) { return tree_total(in.tree.data()); }

uint64_t fibonacci_of(uint64_t n) { return n < 2 ? n : fibonacci_of(n - 1) + fibonacci_of(n - 2); }
uint64_t fibonacci(Inputs& in) { return fibonacci_of(std::bit_width(in.random.size()) + 7); }

uint64_t indirect_calls(Inputs& in) {
  static constexpr uint64_t (*kOperations[])(uint64_t, uint32_t) = {
      [](uint64_t x, uint32_t y) { return x + y; }, [](uint64_t x, uint32_t y) { return x ^ y; },
      [](uint64_t x, uint32_t y) { return x * 3 - y; },
      [](uint64_t x, uint32_t y) { return (x >> 1) + y; }};
  uint64_t value = 0;
  for (size_t i = 0; i < in.random.size(); ++i) {
    value = kOperations[in.random[i % 16] % 4](value, in.random[i]);
  }
  return value;
}

// The standard library.

uint64_t sort(Inputs& in) {
  const auto end = std::copy_n(in.random.begin(), 8192, in.words.begin());
  std::sort(in.words.begin(), end);
  return in.words[100];
}

uint64_t map_insert(Inputs& in) {
  std::map<uint32_t, uint32_t> counts;
  for (size_t i = 0; i < 4096; ++i) ++counts[in.random[i] % 2048];
  return counts.size();
}

constexpr Kernel kKernels[] = {
    {"sum", sum},
    {"axpy", axpy},
    {"fnv_hash", fnv_hash},
    {"matrix_product", matrix_product},
    {"sparse_product", sparse_product},
    {"sieve", sieve},
    {"edit_distance", edit_distance},
    {"mandelbrot", mandelbrot},
    {"word_count", word_count},
    {"list_walk", list_walk},
    {"binary_search", binary_search},
    {"tree_walk", tree_walk},
    {"fibonacci", fibonacci},
    {"indirect_calls", indirect_calls},
    {"sort", sort},
    {"map_insert", map_insert},
};

}  // namespace

extern "C" const Kernels kernels = kKernels;

}  // namespace stw::bench
