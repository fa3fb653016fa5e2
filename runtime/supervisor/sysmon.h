// The thread that watches the Ps: it ends time slices, takes Ps from long syscalls, and polls the
// network when nobody else has. It follows Go's rules.
#pragma once

#include <stwlab/runtime/clock.h>

#include <cstdint>

namespace stw::rt {

void run_sysmon();
// Makes run_sysmon() return. Not before the last stop is over: it may be waiting for sysmon to trip
// a guard.
void dismiss_sysmon();

std::uint64_t syscall_hand_offs();
// Zero until its thread has ended, and the kernel with that forgets it.
Duration cpu_time_of_ended_sysmon();

}  // namespace stw::rt
