// What is known of each thread of a program, so that it can be given a name once the run is over.
// Looking a function up takes too long for a thread that is being measured.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <span>

namespace stw::rt {

using ThreadName = std::array<char, 16>;  // as the kernel keeps it; it ends at the first NUL

ThreadName name_of_this_thread();

struct ThreadOrigin {
  std::uintptr_t routine;     // zero for the first thread
  ThreadName inherited_name;  // its creator's, which it has until somebody names it
};

struct LoggedThread {
  std::uint64_t goroutine;
  pid_t id;
  ThreadOrigin origin;
  ThreadName last_name;  // empty until it ends
};

// For a new thread, before it runs the program's code.
void note_origin_of_this_thread(const ThreadOrigin& origin);

void reserve_thread_log();
// For a thread as it is adopted, and as it is released.
void log_this_thread(std::uint64_t goroutine);
void log_end_of_this_thread();

// The first million, at most.
std::span<const LoggedThread> logged_threads();

}  // namespace stw::rt
