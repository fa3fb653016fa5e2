// The child of a fork has one thread and no runtime: nobody would restart a stop there, or run
// another goroutine. So the goroutine that forked goes on as a plain thread.
#pragma once

namespace stw::rt {

// Notes that this process is the one with the runtime.
void note_parent_process();

// Also true in the child of a library's vfork, which shares our memory.
bool in_forked_child();

// Ends the child, with `error` on its standard error.
[[noreturn]] void fail_forked_child(const char* error);

}  // namespace stw::rt
