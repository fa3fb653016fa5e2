// Runs the cases that hidden_pointers_test.cc generates, with a conservative collection after every
// instruction, and so at every check. An array that no register or stack word points into is
// overwritten. Prints each case whose result is changed by that.
#include <ucontext.h>
#include <x86intrin.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <span>

extern "C" {
using Case = long(long first, long count, long minus_first, long stride);
extern Case* const cases[];
extern const char* const case_texts[];
extern const int case_count;
}

namespace {

constexpr std::size_t kRedZoneWords = 16;
constexpr std::uint64_t kTrapFlag = 1 << 8;

struct Array {
  bool holds(std::uintptr_t word) const {
    return word - reinterpret_cast<std::uintptr_t>(bytes.data()) <= bytes.size();
  }

  alignas(16) std::array<unsigned char, 1024> bytes;
  bool was_reachable;
  std::array<char, 4096> gap;
};

std::array<Array, 16> arrays;
std::size_t arrays_used;
const std::uintptr_t* stack_end;
void* slot;

void collect(int /*signal*/, siginfo_t* /*info*/, void* context) {
  const mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
  std::array<std::uintptr_t, 16 + 32> registers{};
  std::memcpy(registers.data(), machine.gregs, 16 * sizeof(greg_t));
  std::memcpy(&registers[16], machine.fpregs->_xmm, sizeof(machine.fpregs->_xmm));
  const std::span stack(
      reinterpret_cast<const std::uintptr_t*>(machine.gregs[REG_RSP]) - kRedZoneWords, stack_end);
  for (Array& array : std::span(arrays).first(arrays_used)) {
    const auto points_in = [&](std::uintptr_t word) { return array.holds(word); };
    if (std::ranges::any_of(registers, points_in) || std::ranges::any_of(stack, points_in)) {
      array.was_reachable = true;
    } else if (array.was_reachable) {
      array.bytes.fill(0x5b);
    }
  }
}

[[gnu::noipa]] void clear_stack() {
  std::array<char, 8192> below;
  explicit_bzero(below.data(), below.size());
}

[[gnu::noipa]] long run(Case* code, std::uint64_t flags) {
  for (Array& array : arrays) {
    for (std::size_t i = 0; i < array.bytes.size(); ++i)
      array.bytes[i] = static_cast<unsigned char>(i % 8 == 0 ? i % 61 : 0);
    array.was_reachable = false;
  }
  arrays_used = 0;
  stack_end = static_cast<const std::uintptr_t*>(__builtin_frame_address(0));
  clear_stack();
  __writeeflags(__readeflags() | flags);
  const long result = code(1000, 19, -1000, 3);
  __writeeflags(__readeflags() & ~kTrapFlag);
  return result;
}

}  // namespace

extern "C" {

void* fresh() { return arrays[arrays_used++].bytes.data(); }

// As a field of a heap object, which another goroutine overwrites once it has been read.
void** fresh_slot() {
  slot = fresh();
  return &slot;
}

long same(long value) { return value; }
long first_byte(const void* address) { return *static_cast<const unsigned char*>(address); }
}

int main() {
  static std::array<char, 128 << 10> memory;
  const stack_t stack{.ss_sp = memory.data(), .ss_flags = 0, .ss_size = memory.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = collect;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGTRAP, &action, nullptr);

  for (int i = 0; i < case_count; ++i) {
    if (run(cases[i], 0) != run(cases[i], kTrapFlag)) std::printf("lost: %s\n", case_texts[i]);
  }
  std::printf("ran %d\n", case_count);
}
