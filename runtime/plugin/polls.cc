// How a loop is polled depends on the work in one iteration, and on what is known of their number:
//
//   the whole nest is short      no poll; the work counts as part of the enclosing loop's
//   small and counted            strip-mined
//   tiny, and not counted        unrolled once, with one poll for both copies
//   anything else                a check in every iteration

#include "runtime/plugin/polls.h"

#include "runtime/plugin/cycles.h"
#include "runtime/plugin/loop_work.h"
#include "runtime/plugin/strip_mine.h"

namespace stw::plugin {
namespace {

// A shorter strip costs more to set up than the polls that it saves.
constexpr unsigned kShortestStrip = 8;
// In an iteration with more work than this, a poll costs too little to be worth unrolling for.
constexpr unsigned kMostWorkToUnroll = 12;
constexpr unsigned kCopies = 2;

struct Strip {
  CountedExit counted;
  unsigned length;
};

struct Plan {
  std::set<basic_block> spared_headers;
  std::vector<Strip> strips;
  std::vector<class loop*> to_unroll;
};

Plan plan_loops(unsigned spacing) {
  const bool spares_counted_loops = spacing == kNever;
  if (spares_counted_loops) spacing = STWLAB_DEFAULT_POLL_SPACING;
  Plan plan;
  scev_initialize();
  for (class loop* loop : loops_list(cfun, 0)) {
    if (whole_work(loop, spacing) || (spares_counted_loops && find_counted_exit(loop))) {
      plan.spared_headers.insert(loop->header);
      continue;
    }
    const auto work = iteration_work(loop, spacing / kShortestStrip);
    if (!work) continue;
    if (const auto counted = find_counted_exit(loop)) {
      plan.spared_headers.insert(loop->header);
      plan.strips.push_back({*counted, spacing / *work});
    } else if (*work <= kMostWorkToUnroll && !loop->inner && can_duplicate_loop_p(loop)) {
      plan.to_unroll.push_back(loop);
    }
  }
  free_numbers_of_iterations_estimates(cfun);
  scev_finalize();
  return plan;
}

// Each copy keeps its exit tests, so the number of iterations need not be known.
void unroll(const std::vector<class loop*>& loops) {
  auto_sbitmap cannot_exit(kCopies);
  bitmap_clear(cannot_exit);
  initialize_original_copy_tables();
  for (class loop* loop : loops) {
    gimple_duplicate_loop_body_to_header_edge(loop, loop_latch_edge(loop), kCopies - 1, cannot_exit,
                                              nullptr, nullptr, DLTHE_FLAG_UPDATE_FREQ);
  }
  free_original_copy_tables();
  update_ssa(TODO_update_ssa);
}

}  // namespace

void insert_polls(Check poll, unsigned spacing) {
  Plan plan;
  loop_optimizer_init(LOOPS_NORMAL | LOOPS_HAVE_RECORDED_EXITS);
  // Without optimisation, GCC knows nothing of any loop's counter.
  if (optimize) {
    rewrite_into_loop_closed_ssa(nullptr, TODO_update_ssa);
    plan = plan_loops(spacing);
    unroll(plan.to_unroll);
  }
  release_recorded_exits(cfun);
  free_dominance_info(CDI_DOMINATORS);

  poll_cycles(poll, plan.spared_headers);
  for (const Strip& strip : plan.strips) {
    const location_t where = line_before(strip.counted.exit);
    emit_check(poll, strip_mine(strip.counted, strip.length), where);
  }
  loop_optimizer_finalize();
}

}  // namespace stw::plugin
