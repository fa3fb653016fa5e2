/* The side that asks: runtime/stop/stopper.cc. With two Ps, there is one other to wait for. */

#define other (1 - ms[me].processor)

/* Whether the policy has no way to reach this goroutine, so that the deadline must end the stop. */
#define is_holdout(m) \
  (!stopper_asks || (POLICY == PROLOGUE && m.place != Calls) || \
   (POLICY != ADAPTIVE && m.place == ForeignCode))

#define all_roots_saved (!ms[0].roots_unsaved && !ms[1].roots_unsaved && !ms[2].roots_unsaved)

inline retry() {
  if
  :: stopper_asks && FAULT != no_retry ->
     ask(other); preempt_by_signal(other, POLICY == ADAPTIVE)
  :: else
  fi
}

/*
 * Time is not modelled. The retry period may end early once, and the deadline at any look. Else
 * the stopper sleeps until it is woken, or until nothing else can happen: Spin's `timeout`.
 */
inline await_arrivals() {
  do
  :: ps[other].state != Running -> arrived = true; break
  :: else ->
     if
     :: break /* The deadline. */
     :: !retried_early -> retried_early = true; retry()
     :: awaited = other + 1;
        if
        :: ps[other].state == Running ->
           if
           :: awaited == 0
           :: timeout ->
              require(no_wake_up_is_lost, ps[other].state == Running);
              if
              :: retried_at_rest ->
                 require(every_stop_is_answered, is_holdout(ms[ps[other].machine]));
                 awaited = 0;
                 break
              :: else -> retried_at_rest = true; retry()
              fi
           fi
        :: else
        fi;
        awaited = 0
     fi
  od
}

inline collect() {
  atomic {
    world_is_stopped = true;
    require(goroutines_stand_still, all_roots_saved)
  }
  world_is_stopped = false
}

inline restart() {
  epoch++;
  if
  :: sleepers != 0 && (arrived || FAULT != giving_up_wakes_nobody) -> wake_ups++
  :: else
  fi
}

inline stop_the_world() {
  if
  :: is_stopping(epoch) -> stop_in_place() /* Gives way. */
  :: atomic { !claimed || FAULT == no_claim -> claimed = true }
     save_roots();
     atomic { require(one_stop_at_a_time, !is_stopping(epoch)); epoch++ }
     if
     :: ps[other].state == Running ->
        if :: stopper_asks -> ask(other) :: else fi;
        hold();
        if /* `adaptive` signals at once only a goroutine that needed it last time. */
        :: POLICY != SIGNAL
        :: uses_signals -> preempt_by_signal(other, POLICY == ADAPTIVE)
        fi;
        await_arrivals()
     :: else -> arrived = true
     fi;
     if :: arrived -> collect() :: else fi;
     withdraw();
     restart();
     atomic { claimed = false; arrived = false; retried_early = false; retried_at_rest = false }
     resume_goroutine()
  fi
}
