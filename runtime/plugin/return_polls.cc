#include "runtime/plugin/return_polls.h"

#include "runtime/plugin/emit.h"

namespace stw::plugin {
namespace {

// Nothing of this function runs after a tail call, so that counts as its return.
bool leaves_function(gimple* statement) {
  auto* call = dyn_cast<gcall*>(statement);
  return call ? gimple_call_tail_p(call) : gimple_code(statement) == GIMPLE_RETURN;
}

}  // namespace

void poll_returns() {
  std::vector<gimple*> exits;
  basic_block block;
  FOR_EACH_BB_FN(block, cfun) {
    for (auto at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
      if (!leaves_function(gsi_stmt(at))) continue;
      exits.push_back(gsi_stmt(at));
      break;
    }
  }
  for (gimple* exit : exits) {
    gimple_stmt_iterator before = gsi_for_stmt(exit);
    gsi_prev(&before);
    edge onward = split_block(gimple_bb(exit), gsi_stmt(before));
    const location_t where =
        gimple_has_location(exit) ? gimple_location(exit) : cfun->function_end_locus;
    emit_check(Check::kReturn, onward->dest, where);
  }
}

}  // namespace stw::plugin
