#include <stwlab/runtime/memory.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstring>

#include "runtime/base/ending.h"

namespace stw::rt {
namespace {

// Anywhere, if `at` is null.
char* map(void* at, std::size_t bytes) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at == nullptr ? 0 : MAP_FIXED);
  void* memory = mmap(at, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  // A huge page would cost a goroutine 2 MiB, and its fault can hold up a stop for milliseconds.
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  return static_cast<char*>(memory);
}

void* map_or_fail(void* at, std::size_t bytes, std::string_view purpose) {
  if (void* memory = map(at, bytes)) return memory;
  fail_run(
      "out of memory: cannot reserve %zu MiB of address space for %.*s (see ulimit -v and "
      "vm.overcommit_memory)",
      bytes >> 20, static_cast<int>(purpose.size()), purpose.data());
}

}  // namespace

void* reserve_memory(std::size_t bytes, std::string_view purpose) {
  return map_or_fail(nullptr, bytes, purpose);
}

char* try_reserve_memory(std::size_t bytes) { return map(nullptr, bytes); }

std::size_t affordable_bytes(std::size_t wanted, std::size_t share) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  return std::min<std::size_t>(wanted, limit.rlim_cur / share);
}

void renew_memory(void* begin, std::size_t bytes, std::string_view purpose) {
  map_or_fail(begin, bytes, purpose);
}

// It has no frame, since that could have an unwritten word of its own.
[[gnu::naked, gnu::no_sanitize_thread]] void* wipe_dead_frames(void* /*result*/,
                                                               std::size_t /*bytes*/) {
  asm(R"(
    movq %rdi, %rdx
    movq %rsp, %rdi
    subq %rsi, %rdi
    movq %rsi, %rcx
    xorl %eax, %eax
    rep stosb
    movq %rdx, %rax
    .irp scratch, edx, esi, r8d, r9d, r10d, r11d
    xorl %\scratch, %\scratch
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    pxor %xmm\number, %xmm\number
    .endr
    ret
  )");
}

void release_memory(void* begin, std::size_t bytes) {
  if (madvise(begin, bytes, MADV_DONTNEED) != 0) std::memset(begin, 0, bytes);
}

}  // namespace stw::rt
