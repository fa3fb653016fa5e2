#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// The test that every iteration of a counted loop makes: it goes on while `counter` has not
// reached `bound`.
struct CountedExit {
  class loop* loop;
  edge exit;
  tree counter;
  tree first;  // The counter's value at the first test.
  tree step;
  tree bound;
  bool rising;
  tree compared_as;  // A type in which "has not reached" is "less than", or "greater than".
};

// Needs scalar evolutions.
std::optional<CountedExit> find_counted_exit(class loop* loop);

// Returns an empty block that runs at least once in every `length` iterations, and seldom more.
basic_block strip_mine(const CountedExit& counted, unsigned length);

}  // namespace stw::plugin
