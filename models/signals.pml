/* runtime/mutator/signals.cc, and the policies that use it. */

inline trip_guard(id) {
  target = ps[id].machine;
  atomic { ms[target].tripped = true; target = 0 }
}

inline preempt_by_signal(id, anywhere) {
  if
  :: uses_signals && ps[id].state == Running ->
     target = ps[id].machine;
     ms[target].signal_senders++;
     if
     :: !ms[target].in_syscall ->
        atomic {
          sends = !ms[target].signal_requests || FAULT == signal_every_time;
          ms[target].signal_requests = true;
          ms[target].stop_anywhere = ms[target].stop_anywhere || anywhere
        }
        if
        :: sends ->
           atomic { /* tgkill */
             require(no_signal_in_syscall, !ms[target].in_kernel);
             require(one_signal_pending, !ms[target].signal_pending);
             ms[target].signal_pending = true;
             sends = false
           }
        :: else
        fi
     :: else
     fi;
     atomic { ms[target].signal_senders--; target = 0 }
  :: else
  fi
}

inline take_requests(id) {
  ms[id].signal_pending = false;
  ms[id].signal_requests = false;
  ms[id].stop_anywhere = false
}

inline keep_signals_from_syscall() {
  if
  :: FAULT == signal_during_syscall
  :: else ->
     if :: self.signal_senders != 0 -> lands = true :: else -> lands = self.signal_requests fi;
     if
     :: lands ->
        self.signal_senders == 0;
        atomic { !self.signal_pending -> lands = false } /* getppid */
     :: else
     fi
  fi
}

/* A signal can land between any two steps of the runtime, and is refused there. */
proctype refuse_in_runtime() {
end:
  do
  :: atomic { ms[0].signal_pending && ms[0].in_runtime -> take_requests(0) }
  :: atomic { ms[1].signal_pending && ms[1].in_runtime -> take_requests(1) }
  :: atomic { ms[2].signal_pending && ms[2].in_runtime -> take_requests(2) }
  od
}
