#pragma once

#include <elfutils/libdwfl.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/observe/sample.h"

namespace stw::harness {

// Walks copies of this process's stacks, with the unwind tables of the code that is loaded.
class Unwinder {
 public:
  Unwinder();

  // Innermost first. Each lies within the instruction that its frame was executing.
  std::vector<std::uintptr_t> addresses(const rt::StackSnapshot& snapshot);

  Dwfl* session() const { return session_.get(); }

 private:
  std::vector<std::uintptr_t> walk(const rt::StackSnapshot& snapshot);

  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
  rt::StackSnapshot current_;
};

}  // namespace stw::harness
