/*
 * The stop handshake, for Spin. docs/model.md says what is checked and what is left out.
 *
 * An inline that models a function in runtime/ has its name, and a step is one of its atomic
 * accesses. FAULT plants one mistake, which Spin must then find.
 */

#define PS 2
#define MS 3 /* Threads, each with a goroutine of its own. */
#define NONE 255

#define PROLOGUE 0
#define SIGNAL 1
#define ADAPTIVE 2
#define SYSMON 3
#define PATCH 4
#define HOTSPOT 5

#define stopper_asks (POLICY != SYSMON)
#define uses_signals (POLICY == SIGNAL || POLICY == ADAPTIVE)
#define patches (POLICY == PATCH || POLICY == ADAPTIVE)

mtype = {
  Idle, Running, Syscall, Stopped, /* A P's state. */
  Calls, CallFreeLoop, ForeignCode, /* Where a goroutine is. */
  no_fault, epoch_read_too_early, no_look_after_syscall, no_look_after_restart,
  roots_saved_too_late, unnumbered_syscall, retake_without_swap, retake_without_hand_off, no_retry,
  no_claim, silent_departure, giving_up_wakes_nobody, signal_during_syscall, signal_every_time,
  restore_while_held
};

typedef Processor {
  mtype state;
  byte syscall; /* One word with `state`. */
  byte syscalls;
  byte machine;
  bool slice_is_over;
  bool on_idle_list
};

typedef Machine {
  byte processor;
  byte offered;
  bool in_global_queue;
  bool tripped; /* Its guard holds StackPreempt. */
  bool armed; /* Its own poll, under HOTSPOT. */
  bool in_runtime;
  bool in_syscall;
  bool signal_requests;
  bool stop_anywhere; /* One word with `signal_requests`. */
  byte signal_senders;
  bool signal_pending; /* In the kernel. */
  mtype place;

  /* Only for the assertions. */
  bool roots_unsaved; /* Its goroutine may be touching the heap. */
  bool in_kernel
};

Processor ps[PS];
Machine ms[MS];
byte epoch, awaited, sleepers, wake_ups;
bool claimed;
byte holders; /* Of the patched sites. */
bool patched;

bool world_is_stopped;
byte moves_left = MOVES;
byte stops_left = STOPS;

#define is_stopping(e) ((e) % 2 == 1)
#define self ms[me]
#define own ps[ms[me].processor]

/* Named, so that Spin's report says which one failed. */
hidden byte goroutines_stand_still, one_thread_per_p, no_p_is_lost, no_wake_up_is_lost,
    every_stop_is_answered, one_stop_at_a_time, no_signal_in_syscall, one_signal_pending;
#define require(property, condition) atomic { property = (condition); assert(property) }

#include "world.pml"
#include "signals.pml"
#include "polls.pml"
#include "stopper.pml"
#include "threads.pml"

#define is_in_use(i) (ps[i].state == Running && ms[ps[i].machine].processor == i)
#define is_spare(i) (ps[i].state == Idle && ps[i].on_idle_list && !anyone_queued)

init {
  byte i;
  atomic {
    for (i : 0 .. MS - 1) {
      ms[i].offered = NONE;
      ms[i].place = Calls;
      if
      :: i < PS -> ms[i].processor = i; ps[i].machine = i; ps[i].state = Running
      :: else -> ms[i].processor = NONE
      fi;
      ms[i].in_runtime = true;
      run thread(i)
    }
    run sysmon();
    run refuse_in_runtime()
  }

  /* Once nothing more can happen, each P is running, or is idle with nobody waiting for it. */
  timeout && !claimed;
  atomic {
    for (i : 0 .. PS - 1) {
      require(no_wake_up_is_lost, ps[i].state != Stopped);
      require(no_p_is_lost, is_in_use(i) || is_spare(i))
    }
  }
}
