(* The twins of the programs in ../../workloads, which explain them. *)

(* One domain's state. [sum] is added to the checksum. *)
type worker = { mutable last : int; mutable longest : int; mutable sum : int }

(* Each domain calls [step] with an index that counts up from 0. [checksum] checks the heap and sums
   it up. *)
type t = { domains : int; step : worker -> int -> unit; checksum : unit -> int }

let new_worker () = { last = Stops.now (); longest = 0; sum = 0 }

let lap worker =
  let now = Stops.now () in
  worker.longest <- Int.max worker.longest (now - worker.last);
  worker.last <- now

let require holds otherwise = if not holds then failwith otherwise

(* The generator of workloads/random.h. *)
let[@inline] below dice limit =
  dice := ((!dice * 0x5DEECE66D) + 11) land ((1 lsl 48) - 1);
  ((!dice lsr 16) * limit) lsr 32

(* With its header, a node takes 32 bytes. *)
type tree = Empty | Node of { mutable left : tree; mutable right : tree; mutable size : int }

let[@inline] new_leaf size = Node { left = Empty; right = Empty; size }
let[@inline] size_of = function Empty -> 0 | Node node -> node.size

(* The children come first, as OCaml is written: assigning them would cost a call of C for each. *)
let rec build size =
  let left = if size > 1 then build (size / 2) else Empty in
  let right = if size > 2 then build ((size - 1) / 2) else Empty in
  Node { left; right; size }

let rec is_intact tree size =
  match tree with
  | Empty -> size = 0
  | Node node ->
      size > 0 && node.size = size
      && is_intact node.left (size / 2)
      && is_intact node.right ((size - 1) / 2)

let batch = 1024
let[@inline never] outlined_new_node () = new_leaf 0

let alloc () =
  let step _ _ = for _ = 1 to batch do ignore (Sys.opaque_identity (outlined_new_node ())) done in
  { domains = 1; step; checksum = (fun () -> 0) }

let trees () =
  let live_nodes = ((64 lsl 20) / 32) - 1 and small_nodes = 1023 in
  let live = build live_nodes in
  let step worker i =
    let tree = build small_nodes in
    require (i mod 64 <> 0 || is_intact tree small_nodes) "a short-lived tree lost a node";
    worker.sum <- worker.sum + size_of tree
  and checksum () =
    require (is_intact live live_nodes) "the long-lived tree lost a node";
    live_nodes
  in
  { domains = 2; step; checksum }

let window () =
  let slots = 200_000 in
  let ring = Array.make slots (Bytes.make 1 '\000') in
  let step _ i = ring.(i mod slots) <- Bytes.make 1024 (Char.unsafe_chr (i land 255))
  and checksum () = Array.fold_left (fun sum message -> sum + Bytes.get_uint8 message 0) 0 ring in
  { domains = 1; step; checksum }

let survivors () =
  let slots = (16 lsl 20) / 32 and dice = ref 1 in
  let table = Array.init slots (fun slot -> new_leaf (slot * batch)) in
  let step _ _ =
    for i = 0 to batch - 1 do
      match Sys.opaque_identity (new_leaf 0) with
      | Node node as survivor when below dice 8 = 0 ->
          let slot = below dice slots in
          node.size <- (slot * batch) + i;
          table.(slot) <- survivor
      | Node _ | Empty -> ()
    done
  and checksum () =
    let check slot node = require (size_of node / batch = slot) "a survivor was overwritten" in
    Array.iteri check table;
    Array.fold_left (fun sum node -> sum + (size_of node mod batch)) 0 table
  in
  { domains = 1; step; checksum }
