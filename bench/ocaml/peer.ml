(* OCaml's side of the yardstick. It prints one line of JSON, as ../yardstick/trial.h describes.

     peer stop --load NAME --requests N --slot-us N
     peer heap --program NAME --warm-up N --steps N *)

external watch_pauses : unit -> unit = "peer_watch_pauses"
external end_watch : unit -> int = "peer_end_watch"
external pause : int -> int = "peer_pause"

let text option =
  let rec find = function
    | name :: value :: _ when name = option -> value
    | _ :: rest -> find rest
    | [] -> failwith (option ^ " is missing")
  in
  find (Array.to_list Sys.argv)

let number option = int_of_string (text option)
let json_list numbers = "[" ^ String.concat ", " (List.map string_of_int numbers) ^ "]"

let peak_resident_bytes () =
  In_channel.with_open_text "/proc/self/status" In_channel.input_lines
  |> List.find_map (fun line -> Scanf.sscanf_opt line "VmHWM: %d" (fun kib -> kib * 1024))
  |> Option.get

let stop () =
  let requests = number "--requests" and slot = 1000 * number "--slot-us" in
  let waits, pauses = Stops.measure ~load:(text "--load") ~requests ~slot in
  [ ("ttsp_ns", json_list waits); ("pause_ns", json_list pauses) ]

let set_up = function
  | "alloc" -> Programs.alloc ()
  | "trees" -> Programs.trees ()
  | "window" -> Programs.window ()
  | "survivors" -> Programs.survivors ()
  | "gcbench" -> Gcbench.set_up ()
  | "splay" -> Splay.set_up ()
  | name -> failwith ("no program " ^ name)

(* The main domain does one share itself. Were it asleep, every minor collection would have to wake
   a thread to act for it. *)
let repeat program first count =
  let work () =
    let worker = Programs.new_worker () in
    for i = first to first + count - 1 do
      program.Programs.step worker i;
      Programs.lap worker
    done;
    worker
  in
  let others = List.init (program.Programs.domains - 1) (fun _ -> Domain.spawn work) in
  let own = work () in
  own :: List.map Domain.join others

let heap () =
  let program = set_up (text "--program") and warm_up = number "--warm-up" in
  Gc.full_major ();
  let warmers = repeat program 0 warm_up in
  watch_pauses ();
  let start = Stops.now () in
  let workers = repeat program warm_up (number "--steps") in
  let wall = Stops.now () - start in
  let pauses = List.init (end_watch ()) pause in
  let resident = peak_resident_bytes () in
  let longest = List.fold_left (fun most w -> Int.max most w.Programs.longest) 0 workers in
  let sum = List.fold_left (fun sum w -> sum + w.Programs.sum) 0 (warmers @ workers) in
  [ ("wall_ns", string_of_int wall);
    ("peak_rss_bytes", string_of_int resident);
    ("gc_pause_ns", json_list pauses);
    ("worst_delay_ns", string_of_int longest);
    ("checksum", string_of_int (sum + program.Programs.checksum ())) ]

let () =
  let figures =
    match Array.to_list Sys.argv with
    | _ :: "stop" :: _ -> stop ()
    | _ :: "heap" :: _ -> heap ()
    | _ -> failwith "usage: peer stop|heap OPTION..."
  in
  Printf.printf "{\"runtime\": \"OCaml %s\"" Sys.ocaml_version;
  List.iter (fun (key, value) -> Printf.printf ", \"%s\": %s" key value) figures;
  print_endline "}";
  (* A load never ends, and [exit] might wait for it. *)
  Unix._exit 0
