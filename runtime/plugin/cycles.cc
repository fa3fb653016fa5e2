// Every cycle of a graph holds a back edge of any depth-first search, whether it was written with
// `for`, `goto` or `catch`, and whether or not it is reducible. So it is enough to see, for each
// back edge, that every way from its target round to the edge passes a check.

#include "runtime/plugin/cycles.h"

#include "runtime/plugin/unchecked.h"

namespace stw::plugin {
namespace {

bool is_checked_call(gimple* statement) {
  return is_gimple_call(statement) && starts_with_check(gimple_call_fndecl(statement));
}

// Where functions poll as they return, a call that can end in a `catch` or a longjmp is no check.
Blocks blocks_with_checked_calls(bool polls_are_at_returns) {
  Blocks blocks;
  basic_block block;
  FOR_EACH_BB_FN(block, cfun) {
    for (auto at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
      if (polls_are_at_returns && stmt_ends_bb_p(gsi_stmt(at))) continue;
      if (is_checked_call(gsi_stmt(at))) blocks.insert(block);
    }
  }
  return blocks;
}

// GCC models a longjmp as a jump to a dispatcher block, which leads to every setjmp. No statement
// may be put in the dispatcher or in front of a setjmp, so the poll of such a cycle goes after the
// setjmp.
void poll_at(basic_block block, Check poll, location_t where) {
  auto* call = safe_dyn_cast<gcall*>(gsi_stmt(gsi_start_nondebug_after_labels_bb(block)));
  if (call && gimple_call_internal_p(call, IFN_ABNORMAL_DISPATCHER)) {
    for (edge out : block->succs) poll_at(out->dest, poll, where);
  } else if (call && (gimple_call_flags(call) & ECF_RETURNS_TWICE)) {
    edge after = stmt_ends_bb_p(call) ? find_fallthru_edge(block->succs) : split_block(block, call);
    if (after) emit_check(poll, split_edge(after), gimple_location(call));
  } else {
    emit_check(poll, block, where);
  }
}

// The back edges of inner loops come first, so that an outer loop can rely on their polls.
std::vector<edge> back_edges() {
  mark_dfs_back_edges();
  std::vector<int> order(n_basic_blocks_for_fn(cfun));
  order.resize(post_order_compute(order.data(), false, false));
  std::vector<edge> edges;
  for (const int index : order) {
    for (edge in : BASIC_BLOCK_FOR_FN(cfun, index)->preds) {
      if (in->flags & EDGE_DFS_BACK) edges.push_back(in);
    }
  }
  return edges;
}

}  // namespace

bool starts_with_check(tree callee) {
  if (!callee || TREE_CODE(callee) != FUNCTION_DECL) return false;
  if (callee == current_function_decl) return true;
  const cgraph_node* node = cgraph_node::get(callee);
  return node && !node->alias && DECL_INITIAL(callee) && gets_checks(callee) &&
         decl_binds_to_current_def_p(callee);
}

bool closes_unchecked_cycle(edge back, const Blocks& checked, const std::set<edge>& polled) {
  Blocks seen;
  std::vector<basic_block> pending{back->src};
  while (!pending.empty()) {
    basic_block block = pending.back();
    pending.pop_back();
    if (checked.contains(block) || !seen.insert(block).second) continue;
    if (block == back->dest) return true;
    for (edge in : block->preds) {
      if (!polled.contains(in)) pending.push_back(in->src);
    }
  }
  return false;
}

location_t line_before(edge way) {
  for (;; way = single_pred_edge(way->src)) {
    if (LOCATION_LOCUS(way->goto_locus) != UNKNOWN_LOCATION) return way->goto_locus;
    for (auto at = gsi_last_nondebug_bb(way->src); !gsi_end_p(at); gsi_prev_nondebug(&at)) {
      if (gimple_has_location(gsi_stmt(at))) return gimple_location(gsi_stmt(at));
    }
    if (!single_pred_p(way->src)) return DECL_SOURCE_LOCATION(cfun->decl);
  }
}

void poll_cycles(Check poll, const Blocks& spared) {
  Blocks checked = blocks_with_checked_calls(poll == Check::kThread);
  std::vector<std::pair<basic_block, location_t>> polls;
  for (edge back : back_edges()) {
    basic_block head = back->dest;
    if (spared.contains(head) || checked.contains(head)) continue;
    if (!closes_unchecked_cycle(back, checked)) continue;
    polls.emplace_back(head, line_before(back));
    checked.insert(head);
  }
  for (const auto& [block, where] : polls) poll_at(block, poll, where);
}

}  // namespace stw::plugin
