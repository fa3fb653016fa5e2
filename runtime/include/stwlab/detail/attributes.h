#pragma once

// Leaves a function without checks, as Go's nosplit does.
#ifdef STWLAB_INSTRUMENTATION
#define STW_UNCHECKED __attribute__((stw_unchecked))
#else
#define STW_UNCHECKED
#endif

// Inlined even at -O0, so that no entry check lands in the middle of the caller's critical steps.
#define STW_INLINE __attribute__((always_inline)) inline
