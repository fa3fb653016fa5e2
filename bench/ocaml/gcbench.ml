(* The twin of workloads/gcbench.cc. *)

open Programs

let deepest = 16
let lap_nodes = 1023
let nodes_at depth = (2 lsl depth) - 1

let rec populate worker = function
  | Node node when node.size > 1 ->
      if node.size = lap_nodes then lap worker;
      node.left <- new_leaf (node.size / 2);
      node.right <- new_leaf (node.size / 2);
      populate worker node.left;
      populate worker node.right
  | Node _ | Empty -> ()

let top_down worker size =
  let tree = new_leaf size in
  populate worker tree;
  tree

let rec bottom_up worker size =
  if size = 1 then new_leaf 1
  else begin
    if size = lap_nodes then lap worker;
    let left = bottom_up worker (size / 2) in
    let right = bottom_up worker (size / 2) in
    Node { left; right; size }
  end

let step worker _ =
  for half_depth = 2 to deepest / 2 do
    let depth = 2 * half_depth in
    let size = nodes_at depth and lap_mask = lap_nodes lsr (depth + 1) in
    let repeat make =
      for i = 0 to (2 * nodes_at (deepest + 2) / size) - 1 do
        let built = size_of (make worker size) in
        worker.sum <- worker.sum + built;
        if i land lap_mask = 0 then lap worker
      done
    in
    repeat top_down;
    repeat bottom_up
  done

let set_up () =
  let stretched = size_of (bottom_up (new_worker ()) (nodes_at (deepest + 2))) in
  let long_lived = top_down (new_worker ()) (nodes_at deepest) in
  let array = Array.init 500_000 (fun i -> if i < 250_000 then 1. /. float (i + 1) else 0.) in
  let checksum () =
    require (is_intact long_lived (nodes_at deepest)) "the long-lived tree lost a node";
    require (array.(999) = 1. /. 1000.) "the long-lived array was overwritten";
    stretched
  in
  { domains = 1; step; checksum }
