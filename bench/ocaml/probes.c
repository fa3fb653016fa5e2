/* What the peer needs from OCaml's runtime. The runtime's event log would give the same times, but
   writing it adds several events to each stop, which itself takes under a microsecond. */
#define CAML_INTERNALS
#include <caml/domain.h>
#include <caml/misc.h>
#include <caml/mlvalues.h>
#include <time.h>

static intnat now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

value peer_now(value) { return Val_long(now()); }

/* Only the domain that asks for stops ever reads its copy. */
static _Thread_local intnat all_arrived;

static void note_arrival(caml_domain_state*, void*, int, caml_domain_state**) {
  all_arrived = now();
}

/* Stops the world as a minor collection does, and collects nothing. Returns the time to safepoint. */
value peer_bare_stop(value) {
  intnat start;
  do {
    start = now();
  } while (!caml_try_run_on_all_domains(note_arrival, NULL, NULL));
  return Val_long(all_arrived - start);
}

enum { most_pauses = 1 << 16 };
static intnat pauses[most_pauses];
static _Thread_local intnat pause_count, pause_began;
static _Thread_local int watching;

static void begin_pause(void) { pause_began = now(); }

static void end_pause(void) {
  if (watching && pause_count < most_pauses) pauses[pause_count++] = now() - pause_began;
}

/* From now on, records the calling domain's part of each minor collection. */
value peer_watch_pauses(value) {
  watching = 1;
  caml_minor_gc_begin_hook = begin_pause;
  caml_minor_gc_end_hook = end_pause;
  return Val_unit;
}

value peer_end_watch(value) {
  watching = 0;
  return Val_long(pause_count);
}

value peer_pause(value index) { return Val_long(pauses[Long_val(index)]); }
