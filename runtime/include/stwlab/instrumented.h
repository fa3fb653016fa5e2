// Force-included, before anything else, in every file that is compiled with the checks.
#pragma once

#include <cerrno>

// glibc declares errno's accessor const, so GCC would keep one thread's address across a move.
extern "C" int* stw_errno_location() noexcept;
#undef errno
#define errno (*stw_errno_location())

// Tells the runtime that the object which holds `probe` is instrumented, and how.
extern "C" void stw_register_code(const char* instrumentation, void (*probe)(), void* poll_page);

#ifdef STWLAB_INSTRUMENTATION

#ifdef STWLAB_PAGE_POLLS
extern "C" {
// One for each object, so that a poll is a single instruction.
alignas(4096) __attribute__((used, visibility("hidden"))) inline char stw_poll_page[4096];
}
#define STWLAB_POLL_PAGE stw_poll_page
#else
#define STWLAB_POLL_PAGE nullptr
#endif

// The runtime marks the guard and calls this, to prove that the file really has its checks.
__attribute__((noipa)) static void stw_probe() { asm volatile(""); }

__attribute__((constructor(101))) static void stw_announce() {
  stw_register_code(STWLAB_INSTRUMENTATION, stw_probe, STWLAB_POLL_PAGE);
}

#endif
