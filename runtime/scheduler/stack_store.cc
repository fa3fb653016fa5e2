#include "runtime/scheduler/stack_store.h"

#include <stwlab/runtime/lock.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <mutex>

#include "runtime/base/ending.h"

namespace stw::rt {
namespace {

// One bit for each stack of a group.
using StackSet = std::uint32_t;
constexpr std::uint32_t kMostPerGroup = 32;
constexpr std::size_t kGroupBytes = std::size_t{512} << 20;

std::uint32_t stacks_per_group() {
  return static_cast<std::uint32_t>(
      std::clamp<std::size_t>(kGroupBytes / stack_stride(), 1, kMostPerGroup));
}

StackSet whole_group() { return ~StackSet{0} >> (kMostPerGroup - stacks_per_group()); }

// Stacks that are reserved together, side by side.
struct Group {
  char* base;
  StackSet taken;
};

SpinLock lock;  // guards the two below
// Either the address space or the goroutines run out before these do.
std::array<Group, (std::size_t{1} << 47) / (kGroupBytes / 2)> groups;
std::size_t first_with_room;

// Whether a stack is worth two mappings. Beyond the first few, the lowest of every other group is,
// so that endless recursion soon meets a real guard.
bool deserves_mappings(std::uint32_t number) {
  return number < 8192 || (number % (2 * stacks_per_group()) == 0 && number < (1 << 20));
}

// Returns false if it has to stay open.
bool close_guard_page(char* base, std::uint32_t number) {
  constexpr int kGuardInstall = 102;  // MADV_GUARD_INSTALL
  const int saved_errno = errno;
  const bool closed = madvise(base, kPageBytes, kGuardInstall) == 0 ||
                      (deserves_mappings(number) && mprotect(base, kPageBytes, PROT_NONE) == 0);
  errno = saved_errno;
  return closed;
}

void discard_from(Group& group, StackSet leaving) {
  std::unique_lock guard(lock);
  const bool none_stays = group.taken == leaving;
  if (none_stays) {
    // The free ones are mapped afresh too, so nobody may take them meanwhile.
    leaving = whole_group();
    group.taken = whole_group();
  }
  guard.unlock();

  if (none_stays) {
    renew_memory(group.base, stacks_per_group() * stack_stride(), "goroutine stacks");
  } else {
    for (StackSet left = leaving; left != 0; left &= left - 1) {
      char* const base = group.base + std::countr_zero(left) * stack_stride();
      release_memory(base + kPageBytes, settings.stack_size);
    }
  }

  guard.lock();
  group.taken &= ~leaving;
  first_with_room = std::min<std::size_t>(first_with_room, &group - groups.data());
}

}  // namespace

constinit std::atomic<bool> some_guard_is_open{false};

NewStack new_stack() {
  std::unique_lock guard(lock);
  while (groups[first_with_room].taken == whole_group()) ++first_with_room;
  Group& group = groups[first_with_room];
  if (group.base == nullptr) {
    group.base = try_reserve_memory(stacks_per_group() * stack_stride());
  }
  if (group.base == nullptr) {
    const std::size_t stacks = first_with_room * stacks_per_group();
    guard.unlock();
    fail_run(
        "out of memory: no address space for more than %zu goroutine stacks of %zu KiB (lower the "
        "stack size, or see ulimit -v and vm.overcommit_memory)",
        stacks, settings.stack_size >> 10);
  }
  const int index = std::countr_one(group.taken);
  group.taken |= StackSet{1} << index;
  const auto number = static_cast<std::uint32_t>(first_with_room * stacks_per_group() + index);
  char* const base = group.base + index * stack_stride();
  guard.unlock();

  const bool open = !close_guard_page(base, number);
  if (open && !some_guard_is_open.load()) some_guard_is_open.store(true);
  return {base, number, open};
}

void discard_stacks(std::span<std::uint32_t> numbers) {
  std::ranges::sort(numbers);
  for (auto number = numbers.begin(); number != numbers.end();) {
    const std::uint32_t group = *number / stacks_per_group();
    StackSet leaving = 0;
    for (; number != numbers.end() && *number / stacks_per_group() == group; ++number) {
      leaving |= StackSet{1} << *number % stacks_per_group();
    }
    discard_from(groups[group], leaving);
  }
}

}  // namespace stw::rt
