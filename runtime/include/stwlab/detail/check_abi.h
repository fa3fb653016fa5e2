/* The numbers on which the compiler plug-in, the runtime and the harness must agree. They are
   macros, because assembly files and assembly text use them too. */
#pragma once

/* The stack guard is at this offset from %fs. glibc keeps that word of the thread control block
   (`__private_ss`) for split-stack guards. */
#define STW_GUARD_OFFSET 0x70

/* A function may keep data this far below the stack pointer, so a check's slow path steps over that
   much before it calls stw_morestack, which steps back as it returns. */
#define STW_RED_ZONE_BYTES 128

/* A page poll is `testl %eax, stw_poll_page(%rip)`: this opcode, and a four-byte displacement. */
#define STW_PAGE_POLL_OPCODE "\x85\x05"
#define STW_PAGE_POLL_BYTES 6

/* A thread's poll word points to readable memory, or has this value: an address that faults, and a
   bit that the other never has. A loop's poll ends in `testl %eax, (%r11)`. */
#define STW_ARMED_POLL 1
#define STW_THREAD_POLL_CODE "\x41\x85\x03"

/* A guard check is `cmp %fs:STW_GUARD_OFFSET, %rsp`: this opcode, and the offset in four bytes. */
#define STW_GUARD_CHECK_OPCODE "\x64\x48\x3b\x24\x25"

/* The value of a macro, as a string literal. */
#define STW_TEXT_OF(macro) STW_QUOTE(macro)
#define STW_QUOTE(value) #value
