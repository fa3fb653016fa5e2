// Functions that are compiled with each instrumentation, and what they share with the tests.
#pragma once

#include <cstddef>
#include <cstdint>

namespace stw::testing {

struct Subject {
  const char* name;
  // Takes `n` steps, or a few more or fewer, and returns a checksum.
  std::uint64_t (*run)(std::int64_t n);
  bool is_cycle;  // Every step is an iteration of some cycle that ought to be checked.
};

// Subjects count their steps here.
extern "C" volatile std::uint64_t steps_taken;

extern "C" void register_subjects(const Subject* subjects, std::size_t count);

// Both the tests and the subjects hold an instance, under one name.
template <class T>
__attribute__((noipa)) T shared_template(T value) {
  return value + 1;
}

}  // namespace stw::testing
