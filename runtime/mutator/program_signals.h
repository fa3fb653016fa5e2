// The program's own signal handlers, whether it installs them before the run or during it.
//
// The runtime keeps its handlers for the signals that it takes. What the program asks for those is
// only recorded, and gets each signal that is not the runtime's. Every other handler is installed,
// with three changes:
//
//   - It runs on the interrupted stack, since a goroutine can stop nowhere else.
//   - It leaves SIGSEGV unblocked, for page polls.
//   - It blocks kHandlerBadge. The thread's signal mask then tells whether a handler is running,
//     even after one has been left by siglongjmp.
#pragma once

#include <csignal>
#include <cstddef>

namespace stw::rt {

// Linux never sends it on x86-64.
inline constexpr int kHandlerBadge = SIGSTKFLT;

// Makes those changes to the handlers that are there, and to all later ones.
void adopt_program_handlers();

// Every signal but those of a thread's own faults. They are for the program's threads, so a thread
// that only serves the runtime blocks them.
sigset_t sent_signals();

// Gives one of the runtime's threads a stack for faults, and unblocks the signals that it needs.
inline constexpr std::size_t kFaultStackBytes = std::size_t{128} << 10;
void prepare_thread_for_signals(void* fault_stack);

// Installs the runtime's handler for good.
void take_signal(int signal, const struct sigaction& ours);

// For a signal that has been taken. Returns false if the program leaves it to the default action.
bool call_program_handler(int signal, siginfo_t* info, void* context);

// Ends the process as `signal` does by default.
[[noreturn]] void die_of(int signal);

// Whether the caller, or the code that a signal interrupted, is in a handler of the program's.
bool in_program_handler();
bool interrupted_program_handler(const void* context);

}  // namespace stw::rt
