(* Bare stops of the world, while one of the endless loads of ../../workloads runs. *)

external now : unit -> int = "peer_now" [@@noalloc]
external bare_stop : unit -> int = "peer_bare_stop"

(* The middle of an array, so that it shares its cache line with nothing. It is no Atomic.t, whose
   increment would be a call of C. *)
let heartbeat = Array.make 32 0
let[@inline] beats () = Array.unsafe_get heartbeat 16
let[@inline] beat () = Array.unsafe_set heartbeat 16 (beats () + 1)
let[@inline never] outlined_beat () = beat ()

(* A round takes about a microsecond. *)
let[@inline never] crunch rounds =
  let x = ref 3 in
  for _ = 1 to rounds do
    for _ = 1 to 1000 do x := (!x * !x) + 1 done;
    beat ()
  done;
  ignore (Sys.opaque_identity !x)

let chunks () =
  let probe = 500 and best = ref max_int in
  for _ = 1 to 20 do
    let start = now () in
    crunch probe;
    best := min !best (now () - start)
  done;
  let rounds = probe * 20_000_000 / !best in
  fun () -> while true do crunch rounds done

let copies () =
  let length = 64 lsl 20 in
  let source = Bytes.make length 'a' and target = Bytes.make length 'b' in
  fun () -> while true do beat (); Bytes.blit source 0 target 0 length done

let prepare = function
  | "calls" -> fun () -> while true do outlined_beat () done
  | "spin" -> fun () -> while true do beat () done
  | "syscalls" -> fun () -> while true do beat (); Unix.sleepf 200e-6 done
  | "chunks" -> chunks ()
  | "memmove" -> copies ()
  | name -> failwith ("no load " ^ name)

(* The schedule is that of sampleWaits in ../go/stop.go. Returns the waits and the pauses. *)
let sample ~requests ~slot =
  let waits = ref [] and pauses = ref [] and stopped = ref 0 in
  for i = 0 to requests - 1 do
    let due = (i * slot) + Random.full_int slot in
    if due >= !stopped then begin
      let before = beats () in
      while beats () = before do () done;
      let moment = now () + due - !stopped in
      while now () < moment do () done;
      let start = now () in
      stopped := due + bare_stop ();
      let pause = now () - start in
      pauses := pause :: !pauses
    end;
    waits := (!stopped - due) :: !waits
  done;
  (!waits, !pauses)

let measure ~load ~requests ~slot =
  Random.self_init ();
  let body = prepare load in
  Gc.full_major ();
  let (_ : unit Domain.t) = Domain.spawn body in
  (* Linux may start the new thread on this one's CPU. *)
  Unix.sleepf 0.02;
  ignore (sample ~requests:5 ~slot);
  sample ~requests ~slot
