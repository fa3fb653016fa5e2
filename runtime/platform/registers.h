// The registers of code that a check or a signal has interrupted.
#pragma once

#include <stwlab/detail/check_abi.h>
#include <ucontext.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace stw::rt {

inline constexpr std::size_t kRedZoneBytes = STW_RED_ZONE_BYTES;

// The general registers, as far as they are known, in DWARF's numbering.
struct Registers {
  enum Name : unsigned { kRbx = 3, kRbp = 6, kRsp = 7, kRip = 16, kCount };

  void set(unsigned name, std::uintptr_t value) {
    values[name] = value;
    known |= 1U << name;
  }
  bool has(unsigned name) const { return (known >> name & 1) != 0; }

  std::array<std::uintptr_t, kCount> values{};
  std::uint32_t known = 0;
};

// The code that a signal interrupted.
class Interrupted {
 public:
  explicit Interrupted(void* context)
      : registers_(static_cast<ucontext_t*>(context)->uc_mcontext.gregs) {}

  std::uintptr_t pc() const { return registers_[REG_RIP]; }
  std::uintptr_t stack_pointer() const { return registers_[REG_RSP]; }
  Registers registers() const;

  // Whether the signal waited for the kernel to finish, or to restart, a syscall.
  bool at_syscall() const;

  // Whether the signal waited for the kernel to handle a fault of this instruction.
  bool at_fault() const;

  // Whether it interrupted a syscall that the kernel will restart, or has failed with EINTR. The
  // number of a failed call is lost.
  bool at_restarted_syscall(long number) const;
  bool at_failed_syscall() const;
  // Makes that call again, and has the handler return past it with its result.
  void finish_syscall(long number);

  bool at_page_poll() const;
  bool at_thread_poll() const;

  // Has the handler return past the instruction that faulted.
  void skip(std::size_t instruction_bytes);
  // Has it return as if a check had failed just before. That writes to the interrupted stack, so
  // the handler must be on another.
  void divert_to_morestack();

 private:
  greg_t* registers_;
};

}  // namespace stw::rt
