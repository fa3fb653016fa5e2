// Force-included, before anything else, in every file that is compiled with the checks.
#pragma once

#include <stwlab/detail/contents.h>

#include <cerrno>

// glibc declares errno's accessor const, so GCC would keep one thread's address across a move.
extern "C" int* stw_errno_location() noexcept;
#undef errno
#define errno (*stw_errno_location())

// Tells the runtime that the object which holds `probe` is instrumented, and how.
extern "C" void stw_register_code(const char* instrumentation, void (*probe)(), void* poll_page,
                                  stw::detail::PlainGlobal* plain_begin,
                                  stw::detail::PlainGlobal* plain_end);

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

// The linker defines these, around the section, if any file of this object has filled it.
extern stw::detail::PlainGlobal stw_plain_begin[] asm("__start_stw_plain_globals")
    __attribute__((weak));
extern stw::detail::PlainGlobal stw_plain_end[] asm("__stop_stw_plain_globals")
    __attribute__((weak));
asm(".hidden __start_stw_plain_globals, __stop_stw_plain_globals");

// The runtime trips the guard and calls this, to prove that the file really has its checks.
__attribute__((noipa)) static void stw_probe() { asm volatile(""); }

__attribute__((constructor(101))) static void stw_announce() {
  stw_register_code(STWLAB_INSTRUMENTATION, stw_probe, STWLAB_POLL_PAGE, stw_plain_begin,
                    stw_plain_end);
}

#endif
