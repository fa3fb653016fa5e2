// Strip-mining makes a counted loop's own exit test do the counting between polls, so that an
// iteration gains no instruction:
//
//                                    limit = min(bound, first + length * step);
//   do {                             again:
//     body;                            body;
//   } while (counter != bound);        if (counter < limit) goto again;
//                                      if (counter != bound) {
//                                        poll;
//                                        limit = min(bound, counter + length * step);
//                                        goto again;
//                                      }
//
// It is right, because `counter < limit` implies the old test and only the old test ends the loop.
// It is bounded, because `length` steps bring the counter to the very sum that caps the limit.
// Both hold however that sum wraps, and for a step of any sign: at worst the loop polls too often.
//
// Short strips are the fastest: the processor predicts where one of a few dozen iterations ends.

#include "runtime/plugin/strip_mine.h"

namespace stw::plugin {
namespace {

std::optional<CountedExit> as_counted(class loop* loop, edge exit, tree counter, tree_code goes_on,
                                      tree bound) {
  tree type = TREE_TYPE(counter);
  const unsigned bits = INTEGRAL_TYPE_P(type) || POINTER_TYPE_P(type) ? TYPE_PRECISION(type) : 0;
  if (bits != 32 && bits != 64) return {};

  affine_iv evolution;
  if (TREE_CODE(counter) != SSA_NAME || !expr_invariant_in_loop_p(loop, bound) ||
      !simple_iv(loop, loop, counter, &evolution, true) || integer_zerop(evolution.step)) {
    return {};
  }
  // A value that crosses a computed goto or a longjmp must not be given a longer life.
  for (tree value : {counter, bound, evolution.base, evolution.step}) {
    if (contains_abnormal_ssa_name_p(value)) return {};
  }

  CountedExit counted{
      loop,           exit,  counter, evolution.base,
      evolution.step, bound, true,    build_nonstandard_integer_type(bits, TYPE_UNSIGNED(type))};
  switch (goes_on) {
    case LT_EXPR:
    case LE_EXPR: return counted;
    case GT_EXPR:
    case GE_EXPR: counted.rising = false; return counted;
    case NE_EXPR:
      counted.rising =
          TREE_CODE(counted.step) != INTEGER_CST || !tree_int_cst_sign_bit(counted.step);
      // A signed and an unsigned comparison are both right, but polls come too often while the
      // counter is on the wrong side of the wrap. Counters cross zero more often than 2^31.
      counted.compared_as = signed_type_for(counted.compared_as);
      return counted;
    default: return {};
  }
}

// Appends to `statements` the computation of the limit for a strip that starts at `start`.
tree compute_limit(const CountedExit& counted, tree start, unsigned length,
                   gimple_seq* statements) {
  tree wrapping = unsigned_type_for(counted.compared_as);
  tree stride = fold_build2(MULT_EXPR, wrapping, fold_convert(wrapping, counted.step),
                            build_int_cst(wrapping, length));
  tree end = fold_build2(PLUS_EXPR, wrapping, fold_convert(wrapping, start), stride);
  tree limit = fold_build2(counted.rising ? MIN_EXPR : MAX_EXPR, counted.compared_as,
                           fold_convert(counted.compared_as, counted.bound),
                           fold_convert(counted.compared_as, end));
  return force_gimple_operand(rewrite_to_non_trapping_overflow(unshare_expr(limit)), statements,
                              true, NULL_TREE);
}

void append(basic_block block, gimple_seq statements, location_t where) {
  gimple_seq_set_location(statements, where);
  gimple_stmt_iterator end = gsi_last_bb(block);
  gsi_insert_seq_after(&end, statements, GSI_NEW_STMT);
}

}  // namespace

std::optional<CountedExit> find_counted_exit(class loop* loop) {
  for (edge exit : get_loop_exit_edges(loop)) {
    auto* test = safe_dyn_cast<gcond*>(gsi_stmt(gsi_last_bb(exit->src)));
    if (!test || !just_once_each_iteration_p(loop, exit->src)) continue;
    tree_code goes_on = gimple_cond_code(test);
    if (exit->flags & EDGE_TRUE_VALUE) goes_on = invert_tree_comparison(goes_on, false);
    tree left = gimple_cond_lhs(test);
    tree right = gimple_cond_rhs(test);
    if (auto counted = as_counted(loop, exit, left, goes_on, right)) return counted;
    if (auto counted = as_counted(loop, exit, right, swap_tree_comparison(goes_on), left)) {
      return counted;
    }
  }
  return {};
}

basic_block strip_mine(const CountedExit& counted, unsigned length) {
  edge entry = loop_preheader_edge(counted.loop);
  basic_block body = counted.exit->src;
  gimple_stmt_iterator before_test = gsi_last_bb(body);
  const location_t where = gimple_location(gsi_stmt(before_test));
  gsi_prev(&before_test);

  // At the end of a strip, control passes through the old test, the poll and the renewal of the
  // limit, to `rejoin`. Every other iteration takes the short cut from the body to `rejoin`.
  edge strip_over = split_block(body, gsi_stmt(before_test));
  basic_block old_test = strip_over->dest;
  const bool exit_is_first = EDGE_SUCC(old_test, 0) == counted.exit;
  edge more = EDGE_SUCC(old_test, exit_is_first ? 1 : 0);
  basic_block poll = split_edge(more);
  basic_block renewal = split_edge(single_succ_edge(poll));
  basic_block rejoin = split_edge(single_succ_edge(renewal));
  edge short_cut = make_edge(body, rejoin, EDGE_TRUE_VALUE);
  strip_over->flags = EDGE_FALSE_VALUE;

  short_cut->probability = more->probability;
  strip_over->probability = short_cut->probability.invert();
  more->probability = profile_probability::guessed_always().apply_scale(1, 16);
  counted.exit->probability = more->probability.invert();
  old_test->count = strip_over->count();
  poll->count = more->count();
  renewal->count = more->count();

  gimple_seq opening = nullptr;
  tree first_limit = compute_limit(counted, counted.first, length - 1, &opening);
  gimple_seq_set_location(opening, where);
  gsi_insert_seq_on_edge_immediate(entry, opening);
  gimple_seq renewing = nullptr;
  tree renewed_limit = compute_limit(counted, counted.counter, length, &renewing);
  append(renewal, renewing, where);

  gphi* limit = create_phi_node(make_ssa_name(counted.compared_as), counted.loop->header);
  gphi* next_limit = create_phi_node(make_ssa_name(counted.compared_as), rejoin);
  add_phi_arg(limit, first_limit, loop_preheader_edge(counted.loop), where);
  add_phi_arg(limit, gimple_phi_result(next_limit), loop_latch_edge(counted.loop), where);
  add_phi_arg(next_limit, gimple_phi_result(limit), short_cut, where);
  add_phi_arg(next_limit, renewed_limit, single_succ_edge(renewal), where);

  gimple_seq test = nullptr;
  tree counter = gimple_convert(&test, counted.compared_as, counted.counter);
  gimple_seq_add_stmt(&test, gimple_build_cond(counted.rising ? LT_EXPR : GT_EXPR, counter,
                                               gimple_phi_result(limit), NULL_TREE, NULL_TREE));
  append(body, test, where);
  return poll;
}

}  // namespace stw::plugin
