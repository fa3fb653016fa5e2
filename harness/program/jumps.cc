// A signal handler can leave a wait by a jump, which unlike an exception or a cancellation runs no
// destructor that would end the wait.
#include "harness/program/waiting.h"
#include "runtime/platform/jump_target.h"

// Handlers call these, so the real ones are found in advance.
#define STW_JUMP(name, Target)                                   \
  STW_PROGRAM_CALL(int, name, Target target, int value) {        \
    stw::rt::prepare_to_jump(stw::rt::stack_pointer_in(target)); \
    return real_##name.get()(target, value);                     \
  }                                                              \
  [[gnu::constructor]] static void find_##name() { real_##name.get(); }

STW_JUMP(longjmp, std::jmp_buf)
STW_JUMP(_longjmp, std::jmp_buf)
STW_JUMP(siglongjmp, std::jmp_buf)
STW_JUMP(__longjmp_chk, std::jmp_buf)
STW_JUMP(setcontext, const ucontext_t*)
