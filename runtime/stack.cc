#include "runtime/stack.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <mutex>

namespace stw::rt {
namespace {

constexpr std::size_t kInitialBytes = std::size_t{32} << 10;
// One printf can take 55 KiB, and a signal frame and a collector's helper come on top of it.
constexpr std::size_t kReserveBytes = std::size_t{160} << 10;
// The pool's links, kept clear of the frames so that a stack can be freed while it is in use.
constexpr std::size_t kHeaderBytes = 16;

constexpr std::size_t kMappingBytes = std::size_t{2} << 30;
constexpr int kGuardInstall = 102;  // MADV_GUARD_INSTALL, from Linux 6.13
// Each mprotect splits a mapping in three, and vm.max_map_count is 65,530 by default.
constexpr int kMaxProtectedStacks = 8192;

Pool pool;
SpinLock fresh_lock;
char* fresh_begin;  // under fresh_lock
char* fresh_end;    // under fresh_lock
std::atomic<int> protected_stacks;

// The odd page spreads the tops over the TLB's sets, and has all but a few guard pages share a
// page table with the neighbour's top.
std::size_t stride() { return settings.stack_size + kPageBytes; }

char* carve_base() {
  const std::lock_guard guard(fresh_lock);
  if (fresh_begin == fresh_end) {
    const std::size_t bytes = std::max<std::size_t>(kMappingBytes / stride(), 1) * stride();
    fresh_begin = static_cast<char*>(reserve_memory(bytes, "goroutine stacks"));
    fresh_end = fresh_begin + bytes;
  }
  return std::exchange(fresh_begin, fresh_begin + stride());
}

// Checks catch overflow in the workload's own frames; the page catches the rest.
void install_guard_page(char* base) {
  const int saved_errno = errno;
  if (madvise(base, kPageBytes, kGuardInstall) != 0 &&
      protected_stacks.load(std::memory_order_relaxed) < kMaxProtectedStacks) {
    protected_stacks.fetch_add(1, std::memory_order_relaxed);
    mprotect(base, kPageBytes, PROT_NONE);
  }
  errno = saved_errno;
}

}  // namespace

char* take_stack(Processor& p) {
  if (void* top = pool.take(p.stacks)) return static_cast<char*>(top);
  char* base = carve_base();
  install_guard_page(base);
  return base + stride() - kHeaderBytes;
}

void give_stack(Processor& p, char* top) { pool.give(p.stacks, top); }

char* stack_base(char* top) { return top + kHeaderBytes - stride(); }

std::uintptr_t initial_guard(const char* top) {
  return reinterpret_cast<std::uintptr_t>(top) + kHeaderBytes - kInitialBytes;
}

void grow_stack(Goroutine& g, std::uintptr_t stack_pointer) {
  const auto top = reinterpret_cast<std::uintptr_t>(g.stack_top);
  const auto limit =
      reinterpret_cast<std::uintptr_t>(stack_base(g.stack_top)) + kPageBytes + kReserveBytes;
  if (stack_pointer < limit) fail_stack_overflow();
  g.guard = top - std::min(2 * (top - stack_pointer), top - limit);
}

void shrink_stack(const Goroutine& g) {
  if (g.guard == initial_guard(g.stack_top)) return;
  release_memory(stack_base(g.stack_top) + kPageBytes, settings.stack_size - kInitialBytes);
}

bool is_guard_page(const Goroutine& g, const void* address) {
  const char* base = stack_base(g.stack_top);
  return address >= base && address < base + kPageBytes;
}

void fail_stack_overflow() {
  fail_run("stack overflow in %s: it needs more than the stack size of %zu KiB",
           describe_caller().data(), settings.stack_size >> 10);
}

}  // namespace stw::rt
