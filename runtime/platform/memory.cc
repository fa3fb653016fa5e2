#include "runtime/platform/memory.h"

#include <sys/mman.h>

#include <cstring>

#include "runtime/ending.h"

namespace stw::rt {

void* reserve_memory(std::size_t bytes, std::string_view purpose) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) {
    fail_run(
        "out of memory: cannot reserve %zu MiB of address space for %.*s (see ulimit -v and "
        "vm.overcommit_memory)",
        bytes >> 20, static_cast<int>(purpose.size()), purpose.data());
  }
  // A huge page would cost a goroutine 2 MiB, and its fault can hold up a stop for milliseconds.
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  return memory;
}

void release_memory(void* begin, std::size_t bytes) {
  if (madvise(begin, bytes, MADV_DONTNEED) != 0) std::memset(begin, 0, bytes);
}

}  // namespace stw::rt
