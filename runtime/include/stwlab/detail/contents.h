// What compiled code tells the runtime about its memory.
#pragma once

#include <cstddef>
#include <cstdint>

// Assembly that has the loader call a function of the runtime's, before any static constructor.
#define STW_CALL_AT_LOAD(function) \
  "\t.pushsection .init_array.00100,\"aw\"\n\t.balign 8\n\t.quad " function "\n\t.popsection\n"

namespace stw::detail {

// The most that memory of some type can hold.
enum class Contents : std::uint64_t {
  kNoPointers,
  kIntegers,  // wide enough for an address, which matters if the program casts pointers to integers
  kPointers,
};

// The plug-in lists these in the section stw_plain_globals.
struct PlainGlobal {
  std::uintptr_t address;
  std::size_t bytes;
  Contents contents;
};

}  // namespace stw::detail
