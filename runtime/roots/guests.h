// Guests: threads that run checked code with no P. They are plain threads, and Ms inside
// stw::blocking. No stop waits for one to reach a safepoint. But a guest may hold the only pointer
// to an object, so in a program that uses the heap it stands aside while the world is stopped.
//
//   kAway <-> kRunning <-> kParked
//
// Only in kRunning does a guest run the program's code. In kParked its registers are on its stack,
// and it has published where that stack begins. It parks for the length of each call of libc that
// may sleep for long, and otherwise in a signal's handler. The protocol is that of stop/world.h:
//
//   1. The holder sets a flag, and then signals each guest that it finds in kRunning, and waits.
//   2. A guest that enters kRunning then reads the flag, and steps back if it is set.
#pragma once

#include <stwlab/runtime/collector_support.h>

#include <cstddef>
#include <span>

namespace stw::rt {

// Makes the calling thread one that a holder looks at. Call it once on each M.
void list_as_guest();

// For the life of a plain thread whose frames lie in the `bytes` below `top`. It becomes a guest at
// its first check, so that the threads of libraries never do.
class PlainThread {
 public:
  PlainThread(const void* top, std::size_t bytes);
  ~PlainThread();
  PlainThread(const PlainThread&) = delete;
  PlainThread& operator=(const PlainThread&) = delete;
};
// For a failed check on a thread that is no M.
void answer_plain_check();

// For an M that enters stw::blocking on the goroutine's stack that ends at `top`, and that leaves
// it. Neither needs a fence, or rule 2. The first comes while its P is still running, when there
// can be no holder. After the second it takes a P again, and so stands still if there is one.
void begin_blocking_as_guest(const void* top);
void end_blocking_as_guest();

// Whether the caller is a guest that is in kRunning and outside the runtime.
bool is_running_guest();

// For such a caller, which has spilled its registers above `roots`.
class ParkedGuest {
 public:
  explicit ParkedGuest(const void* roots);
  ~ParkedGuest();
  ParkedGuest(const ParkedGuest&) = delete;
  ParkedGuest& operator=(const ParkedGuest&) = delete;
};

// The stack of the calling plain thread. Empty on any other, and once it has stopped being a guest.
std::span<const char> plain_thread_stack();
// The same for any thread, as libc knows it. This calls malloc.
std::span<const char> stack_of_this_thread();

// For a plain thread: it is no guest from now on.
void stop_being_guest();

// For any thread that will never run again.
void park_guest_for_good(const void* roots);

// For the handler of kRequestSignal. Returns whether a holder had sent one.
bool answer_holder();

// For the stopper, once the world has stopped. No guest runs while this exists.
class HeldGuests {
 public:
  HeldGuests();
  ~HeldGuests();
  HeldGuests(const HeldGuests&) = delete;
  HeldGuests& operator=(const HeldGuests&) = delete;
};

// Makes roots of the calling thread's frames from `bottom` up, which it will not leave during the
// run. Goroutines may write to them, through references that they have captured.
void keep_own_frames_as_roots(const void* bottom);

// Visits those frames, and the stacks of the guests that are held.
void visit_guests(RangeVisitor visit);

}  // namespace stw::rt
