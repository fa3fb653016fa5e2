#pragma once

#include <elfutils/libdwfl.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "runtime/observe/sample.h"

namespace stw::harness {

// Walks copies of a process's stacks, with the unwind tables of the code that is loaded.
class Unwinder {
 public:
  // For this process.
  Unwinder();
  // For another, which may have ended, from the text of its /proc/PID/maps.
  explicit Unwinder(std::string maps);

  // Innermost first. Each lies within the instruction that its frame was executing.
  std::vector<std::uintptr_t> addresses(const rt::StackSnapshot& snapshot);

  Dwfl* session() const { return session_.get(); }

  // Where the stretch of code around `address` begins in which the frame keeps one shape. Without
  // symbols, that is the nearest thing to the start of its function.
  std::uintptr_t start_of_stretch(std::uintptr_t address) const;

 private:
  std::vector<std::uintptr_t> walk(const rt::StackSnapshot& snapshot);

  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
  rt::StackSnapshot current_;
};

}  // namespace stw::harness
