/* The polls that must be armed: runtime/policies/hotspot.cc and runtime/stop/broadcast_policy.cc. */

#define fails_a_check \
  ((self.tripped && (self.place == Calls || (self.place == CallFreeLoop && patched))) || \
   (self.armed && self.place != ForeignCode))

inline arm(which) {
  target = ps[which].machine;
  atomic { ms[target].armed = true; target = 0 }
}

inline ask(which) {
  if :: POLICY == HOTSPOT -> arm(which) :: else -> trip_guard(which) fi
}

/* Each of these two runs under the policy's lock. `adaptive` may have no sites that it can patch. */
inline hold() {
  atomic {
    if
    :: patches -> holds = true; holders++; patched = true
    :: POLICY != PATCH
    fi
  }
}

inline release() {
  atomic {
    if
    :: holds -> holds = false; holders--; patched = holders != 0 && FAULT != restore_while_held
    :: else
    fi
  }
}

inline withdraw() {
  if
  :: POLICY == HOTSPOT -> ms[ps[1 - self.processor].machine].armed = false
  :: else -> release()
  fi
}

inline end_slice(which) {
  if :: POLICY == HOTSPOT -> arm(which) :: else -> hold(); release() fi;
  preempt_by_signal(which, false)
}
