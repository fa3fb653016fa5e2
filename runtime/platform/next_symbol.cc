#include "runtime/platform/next_symbol.h"

namespace stw::rt {

void* find_after_runtime(const char* name) {
  // dlsym searches on from the library that called it, so this must not become a tail call.
  void* volatile address = dlsym(RTLD_NEXT, name);
  return address;
}

}  // namespace stw::rt
