// For programs with thousands of loops, each in a function of its own.
#pragma once

#include <array>
#include <utility>

namespace stw::bench {

inline constexpr std::size_t kLoops = 2000;

// The instances of the function template `Loop::run`.
template <class Loop>
constexpr auto kCopiesOf = []<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
  return std::array<void (*)(), kLoops>{Loop::template run<kIndex>...};
}(std::make_index_sequence<kLoops>());

}  // namespace stw::bench
