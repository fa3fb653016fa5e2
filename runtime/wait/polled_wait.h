// Waiting for a word whose writer wakes nobody: a spin lock, or the guard of a static.
//
// The first goroutine to wait for a word polls it inside stw::blocking, and later ones park behind
// it. So the wait takes no P, and one thread however many wait.
#pragma once

#include <cstdint>
#include <optional>

#include "runtime/scheduler/machine.h"

namespace stw::rt {

// Returns once the word has been seen not to be taken. It may be taken again by then. Any thread
// may call it.
void wait_while(const std::uint32_t* word, bool (*is_taken)(std::uint32_t value));

// If `m` is polling a word that is still taken: a number that no other wait has.
std::optional<std::uint64_t> polled_wait_of(const Machine& m);

}  // namespace stw::rt
