/* The side of the Ps: runtime/stop/world.cc, machine.cc and idle.cc. */

#define anyone_queued (ms[0].in_global_queue || ms[1].in_global_queue || ms[2].in_global_queue)

inline save_roots() { self.roots_unsaved = false }

inline resume_goroutine() {
  atomic {
    self.roots_unsaved = true;
    require(goroutines_stand_still, !world_is_stopped);
    require(one_thread_per_p, own.state == Running && own.machine == me)
  }
}

inline announce_arrival(id) {
  atomic { if :: awaited == id + 1 -> awaited = 0 :: else fi }
}

inline await_epoch_change() {
  do
  :: epoch != seen_epoch -> break
  :: else ->
     seen_wake_ups = wake_ups;
     sleepers++;
     if
     :: epoch == seen_epoch -> wake_ups != seen_wake_ups /* futex_wait */
     :: else
     fi;
     atomic { sleepers--; seen_wake_ups = 0 }
  od
}

inline stand_still_if_stopping() {
  do
  :: seen_epoch = epoch;
     if :: !is_stopping(seen_epoch) -> break :: else fi;
     own.state = Stopped;
     announce_arrival(self.processor);
     await_epoch_change();
     own.state = Running;
     if :: FAULT == no_look_after_restart -> break :: else fi
  od;
  seen_epoch = 0
}

inline stop_in_place() {
  save_roots();
  stand_still_if_stopping();
  resume_goroutine()
}

/* Afterwards `p` is the P that the thread had, and `number` that of its syscall. */
inline leave_running(next_state) {
  if :: FAULT != roots_saved_too_late -> save_roots() :: else fi;
  atomic {
    p = self.processor;
    self.processor = NONE;
    if
    :: next_state == Syscall && FAULT != unnumbered_syscall ->
       ps[p].syscalls++;
       number = ps[p].syscalls
    :: else
    fi;
    ps[p].syscall = number;
    ps[p].state = next_state
  }
  if
  :: is_stopping(epoch) && FAULT != silent_departure -> announce_arrival(p)
  :: else
  fi;
  if :: FAULT == roots_saved_too_late -> save_roots() :: else fi
}

/* Under the scheduler's lock. */
inline hand_off(id) {
  atomic {
    if
    :: ms[0].in_global_queue -> ms[0].in_global_queue = false; ms[0].offered = id
    :: ms[1].in_global_queue -> ms[1].in_global_queue = false; ms[1].offered = id
    :: ms[2].in_global_queue -> ms[2].in_global_queue = false; ms[2].offered = id
    :: else -> ps[id].on_idle_list = true
    fi
  }
}

/* Under the scheduler's lock. */
inline take_idle_processor_or_queue() {
  atomic {
    if
    :: ps[0].on_idle_list -> ps[0].on_idle_list = false; self.offered = 0
    :: ps[1].on_idle_list -> ps[1].on_idle_list = false; self.offered = 1
    :: else -> self.in_global_queue = true
    fi
  }
}

inline acquire_processor() {
  atomic {
    self.processor = self.offered;
    self.offered = NONE;
    require(one_thread_per_p, own.state == Idle);
    own.machine = me
  }
  if
  :: FAULT == epoch_read_too_early -> !is_stopping(epoch); own.state = Running
  :: else -> own.state = Running; stand_still_if_stopping()
  fi
}
