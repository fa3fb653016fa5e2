// A second, writable mapping of code that is running. No page is ever writable and executable
// through one mapping.
#pragma once

#include <cstddef>
#include <cstdint>

namespace stw::rt {

// Its mappings last as long as the process.
class TextMirror {
 public:
  // Mirrors the pages that hold these addresses. Throws std::system_error, and then leaves the code
  // as it was.
  TextMirror(std::uintptr_t begin, std::uintptr_t end);

  // What to add to an address of the code, to write there.
  std::uintptr_t distance() const { return distance_; }
  bool covers(std::uintptr_t address) const { return address - begin_ < bytes_; }

  // For the child of a fork, which has no writable mapping: gives it the code as it was at first,
  // whatever the parent has written or will.
  void unshare();

 private:
  std::uintptr_t begin_;
  std::size_t bytes_;
  std::uintptr_t distance_;
  void* unwritten_;  // a second copy, ready to take the place of the first
};

}  // namespace stw::rt
