#include "runtime/platform/registers.h"

extern "C" void stw_morestack_from_poll();

namespace stw::rt {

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

// testl %eax, stw_poll_page(%rip): two bytes of opcode and four of displacement.
bool Interrupted::at_page_poll() const {
  const auto* code = reinterpret_cast<const unsigned char*>(pc());
  return code[0] == 0x85 && code[1] == 0x05;
}

void Interrupted::skip_poll() { registers_[REG_RIP] += 6; }

[[gnu::no_sanitize_address]] void Interrupted::divert_poll_to_morestack() {
  skip_poll();
  registers_[REG_RSP] -= kRedZoneBytes + sizeof(greg_t);
  *reinterpret_cast<greg_t*>(registers_[REG_RSP]) = registers_[REG_RIP];
  registers_[REG_RIP] = reinterpret_cast<greg_t>(stw_morestack_from_poll);
}

}  // namespace stw::rt
