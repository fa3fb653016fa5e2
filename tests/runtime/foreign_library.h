// A shared library that was built with no knowledge of stwlab.
#pragma once

#include <csignal>

namespace foreign {

// These hold a lock that only the library knows of.
void call_under_mutex(void (*callback)());
void call_under_spin_lock(void (*callback)());

void install_handler(int signal, void (*handler)(int, siginfo_t*, void*));

}  // namespace foreign
