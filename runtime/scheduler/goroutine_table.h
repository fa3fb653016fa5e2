// The slots that goroutines live in, and which of them are in use.
//
// A slot is in use while it holds a goroutine or is one of the few spares that a P keeps. Those in
// use are listed side by side, so that finding the roots costs nothing for goroutines long gone.
#pragma once

#include <atomic>
#include <cstddef>
#include <span>

#include "runtime/scheduler/goroutine.h"
#include "runtime/scheduler/processor.h"

namespace stw::rt {

// A power of two: 2^23, or fewer when address space is short.
std::size_t max_goroutines();
void reserve_goroutines();

// Every slot that has ever been in use.
std::span<Goroutine> all_goroutines();

// Only while the world is stopped.
std::span<Goroutine* const> goroutines_in_use();

// Shares out the slots in use while the program runs. `left` starts as the size of
// goroutines_in_use(), and every slot that stays in use from then on is given to some caller at
// least once. Returns the part of `room` that it filled, which is empty at the end.
// Call it in a Region.
std::span<Goroutine*> claim_goroutines(std::atomic<std::size_t>& left, std::span<Goroutine*> room);

void refill_spare_slots(SpareSlots& spares);
void return_spare_slots(SpareSlots& spares);

// Fails the run if there is none.
inline Goroutine& take_slot(Processor& p) {
  SpareSlots& spares = p.spare_slots;
  if (spares.count == 0) [[unlikely]]
    refill_spare_slots(spares);
  return *spares.slots[--spares.count];
}

// The slot stays with `p` at least until the next call.
inline void give_slot(Processor& p, Goroutine& g) {
  SpareSlots& spares = p.spare_slots;
  if (spares.count == spares.slots.size()) [[unlikely]]
    return_spare_slots(spares);
  spares.slots[spares.count++] = &g;
}

}  // namespace stw::rt
