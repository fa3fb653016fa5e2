// Standing in for a function of libc.
//
// Checked code reaches `__wrap_NAME` through the linker's --wrap (cmake/Wrapped.cmake). Other
// libraries reach it only if it is also exported as NAME, ahead of libc's.
#pragma once

#include "runtime/platform/next_symbol.h"

#define STW_EXPORT_WRAPPER_AS(name) \
  asm(".globl " #name "\n.type " #name ", @function\n.set " #name ", __wrap_" #name)

// Begins the definition of a stand-in that returns int. Its body finds libc's as `libc_NAME`.
#define STW_STAND_IN(name, ...)                                              \
  static constinit stw::rt::NextSymbol<int(__VA_ARGS__)> libc_##name(#name); \
  [[gnu::constructor(101)]] static void find_##name() { libc_##name.get(); } \
  STW_EXPORT_WRAPPER_AS(name);                                               \
  extern "C" int __wrap_##name(__VA_ARGS__)
