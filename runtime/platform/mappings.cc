#include "runtime/platform/mappings.h"

#include <fstream>
#include <string>

namespace stw::rt {

std::optional<Mapping> mapping_of(std::uintptr_t address) {
  std::ifstream maps("/proc/self/maps");
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  char dash = 0;
  for (std::string modes, rest;
       std::getline(maps >> std::hex >> begin >> dash >> end >> modes, rest);) {
    if (address >= begin && address < end) {
      return Mapping{end, modes.at(0) == 'r', modes.at(2) == 'x', modes.at(3) == 's'};
    }
  }
  return std::nullopt;
}

}  // namespace stw::rt
