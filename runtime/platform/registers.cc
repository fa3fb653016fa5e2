#include "runtime/platform/registers.h"

#include <cpuid.h>
#include <stwlab/runtime/code.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string_view>

extern "C" {
void stw_morestack_from_poll();

// How stw_morestack saves the vector state. The mask is zero on a CPU without XSAVE.
[[gnu::visibility("hidden")]] std::uint64_t stw_xsave_bytes;
[[gnu::visibility("hidden")]] std::uint32_t stw_xsave_mask;
[[gnu::visibility("hidden")]] bool stw_xsave_compacts;
}

namespace stw::rt {
namespace {

[[gnu::constructor(101)]] void size_xsave_area() {
  constexpr unsigned kXsaveLeaf = 0xd;
  constexpr unsigned kCompilerState = 0xe7;  // x87, SSE, AVX and the three parts of AVX-512
  unsigned eax, ebx, ecx, edx;
  stw_xsave_bytes = 512 + 64;
  __cpuid(1, eax, ebx, ecx, edx);
  if ((ecx & bit_OSXSAVE) == 0) return;
  asm volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
  stw_xsave_mask = eax & kCompilerState;
  for (unsigned component = 2; component < 8; ++component) {
    if ((stw_xsave_mask >> component & 1) == 0) continue;
    __cpuid_count(kXsaveLeaf, component, eax, ebx, ecx, edx);
    stw_xsave_bytes = std::max<std::uint64_t>(stw_xsave_bytes, ebx + eax);
  }
  __cpuid_count(kXsaveLeaf, 1, eax, ebx, ecx, edx);
  stw_xsave_compacts = (eax & bit_XSAVEC) != 0;
}

}  // namespace

Registers Interrupted::registers() const {
  constexpr std::array<int, Registers::kCount> kDwarfOrder = {
      REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
      REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  Registers registers;
  for (unsigned name = 0; name < Registers::kCount; ++name) {
    registers.set(name, registers_[kDwarfOrder[name]]);
  }
  return registers;
}

bool Interrupted::at_syscall() const {
  // `syscall` leaves its return address in %rcx, and a restart steps back over its two bytes.
  const greg_t ahead = registers_[REG_RCX] - registers_[REG_RIP];
  return ahead == 0 || ahead == 2;
}

bool Interrupted::at_fault() const {
  // The CPU sets the resume flag in the state that it saves for a fault. For an interrupt it does
  // so only in the midst of a string instruction.
  constexpr greg_t kResumeFlag = 1 << 16;
  return (registers_[REG_EFL] & kResumeFlag) != 0;
}

bool Interrupted::at_restarted_syscall(long number) const {
  return registers_[REG_RCX] - registers_[REG_RIP] == 2 && registers_[REG_RAX] == number;
}

bool Interrupted::at_failed_syscall() const {
  return registers_[REG_RCX] == registers_[REG_RIP] && registers_[REG_RAX] == -EINTR;
}

void Interrupted::finish_syscall(long number) {
  const long result = syscall(number, registers_[REG_RDI], registers_[REG_RSI], registers_[REG_RDX],
                              registers_[REG_R10], registers_[REG_R8], registers_[REG_R9]);
  registers_[REG_RAX] = result < 0 ? -errno : result;
  registers_[REG_RIP] = registers_[REG_RCX];
}

bool Interrupted::at_page_poll() const {
  const auto* code = reinterpret_cast<const char*>(pc());
  return code[0] == STW_PAGE_POLL_OPCODE[0] && code[1] == STW_PAGE_POLL_OPCODE[1];
}

bool Interrupted::at_thread_poll() const {
  // A jump to the address that the poll reads faults there too, and then no code can be read.
  if (registers_[REG_R11] != STW_ARMED_POLL || pc() == STW_ARMED_POLL) return false;
  return std::string_view(reinterpret_cast<const char*>(pc()), kThreadPollBytes) ==
         STW_THREAD_POLL_CODE;
}

void Interrupted::skip(std::size_t instruction_bytes) {
  registers_[REG_RIP] += static_cast<greg_t>(instruction_bytes);
}

[[gnu::no_sanitize_address]] void Interrupted::divert_to_morestack() {
  registers_[REG_RSP] -= kRedZoneBytes + sizeof(greg_t);
  *reinterpret_cast<greg_t*>(registers_[REG_RSP]) = registers_[REG_RIP];
  registers_[REG_RIP] = reinterpret_cast<greg_t>(stw_morestack_from_poll);
}

}  // namespace stw::rt
