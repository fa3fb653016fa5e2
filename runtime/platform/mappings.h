#pragma once

#include <cstdint>
#include <optional>

namespace stw::rt {

// A line of /proc/self/maps.
struct Mapping {
  std::uintptr_t end;
  bool readable;
  bool executable;
  bool shared;  // with other processes
};

// Calls malloc.
std::optional<Mapping> mapping_of(std::uintptr_t address);

}  // namespace stw::rt
