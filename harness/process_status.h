#pragma once

#include <cstdint>
#include <fstream>
#include <string>

namespace stw::harness {

// A size in /proc/self/status, such as "VmRSS", or 0 if it is not there.
inline std::uint64_t status_bytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  const std::string label = field + ":";
  for (std::string word; status >> word && word != label;) continue;
  std::uint64_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes << 10;
}

}  // namespace stw::harness
