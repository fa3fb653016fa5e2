// A library that uses a part of gc.h which stwlab does not stand in for.
#include <gc/gc.h>

void forget_finalizer(void* object) {
  GC_register_finalizer(object, nullptr, nullptr, nullptr, nullptr);
}
