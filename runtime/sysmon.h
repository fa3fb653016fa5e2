// The thread that watches the Ps: it ends time slices, takes Ps from long syscalls, and polls the
// network when nobody else has. It follows Go's rules.
#pragma once

#include <cstdint>

namespace stw::rt {

// Returns once the run has an ending and wake_sysmon() has been called.
void run_sysmon();
void wake_sysmon();

std::uint64_t syscall_hand_offs();

}  // namespace stw::rt
