/* Force-included, before anything else, in every C or C++ file that is compiled with the checks.
   It is valid in every dialect of C, down to C89. */
#pragma once

/* A program's build gives its assembly files the same flags. */
#ifndef __ASSEMBLER__

#ifdef STWLAB_PROGRAM
/* A program chooses its own warnings. */
#pragma GCC system_header
/* This tells the stwlab command how an executable was built, even if it is stripped. */
__asm__(".ident \"stwlab program with " STWLAB_INSTRUMENTATION " checks\"");
#elif defined(__cplusplus)
/* glibc declares errno's accessor const, so GCC would keep one thread's address across a move. */
#include <cerrno>
extern "C" int* stw_errno_location() noexcept;
#undef errno
#define errno (*stw_errno_location())
#else
/* Including <errno.h> here would settle glibc's feature macros before the file can define its own.
   So the accessor is renamed instead. A call has no argument and becomes a call of ours, while
   glibc's declaration has the argument `void` and declares a function that nobody calls. */
#pragma GCC system_header
__attribute__((nothrow)) int* stw_errno_location(void);
#define __errno_location(parameters) stw_errno_location##parameters(parameters)
#endif

#include "detail/check_abi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Tells the runtime that the object which holds `probe` is instrumented, and how. The last two
   arguments bound an array of stw::detail::PlainGlobal. */
void stw_register_code(const char* instrumentation, void (*probe)(void), void* poll_page,
                       void* plain_begin, void* plain_end);

/* The arguments bound the object's table of patch sites. */
void stw_register_patch_sites(void* begin, void* end);

#ifdef STWLAB_INSTRUMENTATION

#ifdef STWLAB_PAGE_POLLS
/* Each linked object has a page of its own, so that a poll is a single instruction. The COMDAT
   group makes all the object's files share it. */
__asm__(
    ".pushsection .bss.stw_poll_page,\"awG\",@nobits,stw_poll_page,comdat\n"
    ".weak stw_poll_page\n.hidden stw_poll_page\n.type stw_poll_page,@object\n"
    ".size stw_poll_page,4096\n.balign 4096\nstw_poll_page: .zero 4096\n.popsection");
extern char stw_poll_page[] __attribute__((visibility("hidden")));
#define STWLAB_POLL_PAGE stw_poll_page
#elif defined(__cplusplus) && __cplusplus >= 201103L
#define STWLAB_POLL_PAGE nullptr
#else
#define STWLAB_POLL_PAGE 0
#endif

/* The linker defines these, around the section, if any file of this object has filled it. */
extern char stw_plain_begin[] __asm__("__start_stw_plain_globals") __attribute__((weak));
extern char stw_plain_end[] __asm__("__stop_stw_plain_globals") __attribute__((weak));
__asm__(".hidden __start_stw_plain_globals, __stop_stw_plain_globals");

#ifdef STWLAB_PATCH_POLLS
/* What a patched site calls: a guard check that keeps the flags too. Each linked object has one. */
/* clang-format off */
__asm__(".pushsection .text.stw_site_check,\"axG\",@progbits,stw_site_check,comdat\n"
        ".weak stw_site_check\n.hidden stw_site_check\n.type stw_site_check,@function\n"
        "stw_site_check: .cfi_startproc\n"
        "pushfq; .cfi_adjust_cfa_offset 8\n"
        "cmp %fs:" STW_TEXT_OF(STW_GUARD_OFFSET) ", %rsp; jae 1f\n"
        "sub $" STW_TEXT_OF(STW_RED_ZONE_BYTES) ", %rsp\n"
        ".cfi_adjust_cfa_offset " STW_TEXT_OF(STW_RED_ZONE_BYTES) "\n"
        "call *stw_morestack@GOTPCREL(%rip)\n"
        ".cfi_def_cfa_offset 16\n"
        "1: popfq; .cfi_adjust_cfa_offset -8\n"
        "ret; .cfi_endproc\n"
        ".size stw_site_check, . - stw_site_check\n.popsection");
/* clang-format on */
extern char stw_sites_begin[] __asm__("__start_stw_patch_sites") __attribute__((weak));
extern char stw_sites_end[] __asm__("__stop_stw_patch_sites") __attribute__((weak));
__asm__(".hidden __start_stw_patch_sites, __stop_stw_patch_sites");
#endif

/* The runtime trips the guard and calls this, to prove that the file really has its checks. */
__attribute__((noipa)) static void stw_probe(void) { __asm__ __volatile__(""); }

__attribute__((constructor(101))) static void stw_announce(void) {
  stw_register_code(STWLAB_INSTRUMENTATION, stw_probe, STWLAB_POLL_PAGE, stw_plain_begin,
                    stw_plain_end);
#ifdef STWLAB_PATCH_POLLS
  stw_register_patch_sites(stw_sites_begin, stw_sites_end);
#endif
}

#endif

#ifdef __cplusplus
}
#endif

#endif
