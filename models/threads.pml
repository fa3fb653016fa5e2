/* What goroutines and sysmon do: runtime/scheduler/preempt.cc, scheduler.cc, syscall.cc and sysmon.cc. */

inline stop_if_asked() {
  if :: is_stopping(epoch) -> stop_in_place() :: else fi
}

/* Setting the guard for the next goroutine undoes any tripping. */
inline arm_guard() {
  atomic { own.slice_is_over = false; self.tripped = false }
}

#define move(condition) moves_left > 0 && (condition) -> moves_left--

proctype thread(byte me) {
  byte p, number, target, seen_epoch, seen_wake_ups;
  bool sends, lands, arrived, retried_early, retried_at_rest, holds;

  if :: self.processor == NONE -> goto find_processor :: else -> resume_goroutine() fi;

run_goroutine:
  self.in_runtime = false;
  /* Once the moves are used up, the goroutine loops here for ever, unless something reaches it. */
end_running:
  if
  :: atomic { fails_a_check -> self.in_runtime = true; self.armed = false }
     goto answer_mark
  :: atomic {
       self.signal_pending ->
       self.in_runtime = self.place != ForeignCode || self.stop_anywhere; /* Else it is refused. */
       take_requests(me);
       if :: self.in_runtime -> goto answer_signal :: else -> goto end_running fi
     }
  :: atomic { move(self.place != Calls); self.place = Calls }
     goto end_running
  :: atomic { move(self.place == Calls); self.place = CallFreeLoop }
     goto end_running
  :: atomic { move(self.place == Calls); self.place = ForeignCode }
     goto end_running
  :: atomic { move(self.place == Calls); self.in_runtime = true }
     if
     :: arm_guard(); goto run_goroutine /* A switch. */
     :: goto answer_mark /* safepoint(), in an allocation or a channel operation. */
     :: goto release_processor
     :: goto syscall
     fi
  :: atomic { stops_left > 0 && self.place == Calls -> stops_left--; self.in_runtime = true }
     stop_the_world();
     goto run_goroutine
  fi;

answer_mark:
  self.tripped = false;
  stop_if_asked();
  if :: own.slice_is_over -> arm_guard(); stop_if_asked() :: else fi;
  goto run_goroutine;

answer_signal:
  stop_if_asked();
  if :: own.slice_is_over && self.place != ForeignCode :: else -> goto run_goroutine fi;

release_processor: /* To lend it, or because there is nothing to run for now. */
  leave_running(Idle);
  hand_off(p);
  goto find_processor;

syscall:
  self.in_syscall = true;
  leave_running(Syscall);
  keep_signals_from_syscall();
  atomic { require(no_signal_in_syscall, !self.signal_pending); self.in_kernel = true }
  if
  :: atomic { self.in_kernel = false; self.in_syscall = false }
  :: skip;
end_blocked:
     false /* The syscall never returns. */
  fi;
  if
  :: atomic {
       ps[p].state == Syscall && ps[p].syscall == number ->
       ps[p].state = Running; ps[p].syscall = 0; self.processor = p; p = 0; number = 0
     }
     if :: FAULT != no_look_after_syscall -> stand_still_if_stopping() :: else fi;
     resume_goroutine();
     if :: own.slice_is_over -> self.tripped = true :: else fi;
     goto run_goroutine
  :: else
  fi;

find_processor:
  atomic { p = 0; number = 0 }
  take_idle_processor_or_queue();
end_waiting:
  self.offered != NONE;
  acquire_processor();
  resume_goroutine();
  arm_guard();
  goto run_goroutine
}

#define sysmon_works (!is_stopping(epoch) || POLICY == SYSMON)

proctype sysmon() {
  byte p, number, target;
  bool sends, holds;
end:
  do
  :: atomic {
       if
       :: sysmon_works && ps[0].state == Syscall -> p = 0
       :: sysmon_works && ps[1].state == Syscall -> p = 1
       fi;
       number = ps[p].syscall
     }
     atomic {
       if
       :: (ps[p].state == Syscall && ps[p].syscall == number) || FAULT == retake_without_swap ->
          ps[p].state = Idle; ps[p].syscall = 0; number = 0
       :: else -> p = 0; number = 0; goto end
       fi
     }
     if :: FAULT != retake_without_hand_off -> hand_off(p) :: else fi;
     p = 0
  :: atomic { move(true); if :: p = 0 :: p = 1 fi; ps[p].slice_is_over = true }
     if :: ps[p].state == Running -> trip_guard(p); end_slice(p) :: else fi;
     p = 0
  od
}
