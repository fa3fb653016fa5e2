#include "runtime/plugin/loop_work.h"

namespace stw::plugin {
namespace {

constexpr HOST_WIDE_INT kUnknown = INT_MAX;
constexpr HOST_WIDE_INT kBytesPerMove = 16;

bool becomes_instructions(gcall* call) {
  return gimple_call_internal_p(call) || gimple_inexpensive_call_p(call);
}

HOST_WIDE_INT statement_work(gimple* statement) {
  if (auto* call = dyn_cast<gcall*>(statement); call && !becomes_instructions(call))
    return kUnknown;
  if (auto* assembly = dyn_cast<gasm*>(statement); assembly && *gimple_asm_string(assembly)) {
    return kUnknown;
  }
  // GCC rates the copy of a struct of any size as one call.
  if (gimple_assign_single_p(statement) && !gimple_clobber_p(statement)) {
    tree type = TREE_TYPE(gimple_assign_lhs(statement));
    if (AGGREGATE_TYPE_P(type)) {
      const HOST_WIDE_INT bytes = int_size_in_bytes(type);
      return bytes < 0 ? kUnknown : std::min(1 + bytes / kBytesPerMove, kUnknown);
    }
  }
  return estimate_num_insns(statement, &eni_time_weights);
}

}  // namespace

std::optional<unsigned> iteration_work(class loop* loop, unsigned limit) {
  HOST_WIDE_INT work = 1;  // The jump back.
  for (class loop* inner = loop->inner; inner; inner = inner->next) {
    const auto inner_work = whole_work(inner, limit);
    if (!inner_work) return std::nullopt;
    work += *inner_work;
  }
  basic_block* body = get_loop_body(loop);
  for (unsigned i = 0; i < loop->num_nodes; ++i) {
    if (body[i]->loop_father != loop) continue;
    for (auto at = gsi_start_bb(body[i]); !gsi_end_p(at); gsi_next(&at)) {
      work += statement_work(gsi_stmt(at));
    }
  }
  free(body);
  if (work > limit) return std::nullopt;
  return static_cast<unsigned>(work);
}

std::optional<unsigned> whole_work(class loop* loop, unsigned limit) {
  const HOST_WIDE_INT jumps_back = max_loop_iterations_int(loop);
  if (jumps_back < 0 || jumps_back >= limit) return std::nullopt;
  const auto iterations = static_cast<unsigned>(jumps_back + 1);
  const auto work = iteration_work(loop, limit / iterations);
  if (!work) return std::nullopt;
  return *work * iterations;
}

}  // namespace stw::plugin
