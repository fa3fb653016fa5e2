(* The twin of workloads/splay.cc and splay_tree.h. *)

open Programs

let payload_nodes = 127
let key_limit = 1 lsl 30

type entry = { key : int; payload : tree; mutable less : entry; mutable more : entry }

(* It stands for a null pointer. An option would add an object to each link. *)
let rec nil = { key = -1; payload = Empty; less = nil; more = nil }
let scratch = { nil with key = 0 }
let new_entry key = { key; payload = build payload_nodes; less = nil; more = nil }

let splay root key =
  let rec descend root greatest_less least_more =
    if key < root.key then begin
      let child = root.less in
      let root =
        if child != nil && key < child.key then (root.less <- child.more; child.more <- root; child)
        else root
      in
      if root.less == nil then assemble root greatest_less least_more
      else (least_more.less <- root; descend root.less greatest_less root)
    end
    else if key > root.key then begin
      let child = root.more in
      let root =
        if child != nil && key > child.key then (root.more <- child.less; child.less <- root; child)
        else root
      in
      if root.more == nil then assemble root greatest_less least_more
      else (greatest_less.more <- root; descend root.more root least_more)
    end
    else assemble root greatest_less least_more
  and assemble root greatest_less least_more =
    greatest_less.more <- root.less;
    least_more.less <- root.more;
    root.less <- scratch.more;
    root.more <- scratch.less;
    root
  in
  descend root scratch scratch

(* Returns the new entry, which is the root. *)
let rec insert_new_key dice root =
  let key = below dice key_limit in
  let root = splay root key in
  if root.key = key then insert_new_key dice root
  else begin
    let entry = new_entry key in
    if key < root.key then (entry.less <- root.less; entry.more <- root; root.less <- nil)
    else (entry.more <- root.more; entry.less <- root; root.more <- nil);
    entry
  end

let rec sum_of_keys entry =
  if entry == nil then 0
  else begin
    require (is_intact entry.payload payload_nodes) "a payload lost a node";
    entry.key + sum_of_keys entry.less + sum_of_keys entry.more
  end

let set_up () =
  let dice = ref 1 in
  let root = ref (new_entry (below dice key_limit)) in
  for _ = 2 to 8000 do root := insert_new_key dice !root done;
  let step _ _ =
    let top = insert_new_key dice !root in
    if top.less == nil then root := top.more
    else (top.less <- (splay top.less top.key).less; root := top)
  in
  { domains = 1; step; checksum = (fun () -> sum_of_keys !root) }
