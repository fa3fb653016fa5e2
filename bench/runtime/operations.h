// The runtime's basic operations, through the public API. Their twins are in ../go/operations.go.
#pragma once

#include <chrono>
#include <span>
#include <vector>

namespace stw::bench {

struct Operation {
  const char* name;
  long batch;  // a count at which starting and finishing no longer matter
  void (*run)(long count);
};

std::span<const Operation> operations();

// Left by an operation that times each of its steps.
extern std::vector<std::chrono::nanoseconds> latencies;

}  // namespace stw::bench
