#include "runtime/plugin/overwrites.h"

#include "runtime/plugin/source.h"
#include "runtime/plugin/types.h"

namespace stw::plugin {
namespace {

constexpr unsigned kMostBytesSaved = 16 << 10;

bool is_placement_new(tree function) {
  if (!DECL_NAME(function) || !IDENTIFIER_NEW_OP_P(DECL_NAME(function))) return false;
  tree rest = TREE_CHAIN(TYPE_ARG_TYPES(TREE_TYPE(function)));
  return CP_DECL_CONTEXT(function) == global_namespace && rest &&
         TREE_CHAIN(rest) == void_list_node && same_type_p(TREE_VALUE(rest), ptr_type_node);
}

bool points_to_barriered_pointer(tree expression) {
  return pointee_of(expression) && has_part(pointee_of(expression), is_barriered_pointer);
}

// Through any casts, such as to void* or char*.
bool may_point_to_barriered_pointer(tree address) {
  for (;; address = TREE_OPERAND(address, 0)) {
    if (points_to_barriered_pointer(address)) return true;
    if (without_casts(address) == address && TREE_CODE(address) != POINTER_PLUS_EXPR) return false;
  }
}

tree call_runtime(const char* name, tree result, tree first, tree second, tree bytes) {
  tree function =
      external_function(name, build_function_type_list(result, TREE_TYPE(first), TREE_TYPE(second),
                                                       size_type_node, NULL_TREE));
  TREE_NOTHROW(function) = true;
  return build_call_expr(function, 3, first, second, bytes);
}

// The constructor and its arguments may still read the old object, so it cannot be cleared. Its
// words are copied to a temporary instead, which lasts until the end of the full expression.
tree save_words(tree function, tree place, tree bytes) {
  tree type = build_array_type_nelts(ptr_type_node, tree_to_uhwi(bytes) / POINTER_SIZE_UNITS);
  tree saved = create_tmp_var_raw(type);
  DECL_CONTEXT(saved) = function;
  TREE_ADDRESSABLE(saved) = true;
  tree save = call_runtime("stw_save_pointers", void_type_node,
                           build_fold_addr_expr_with_type(saved, ptr_type_node), place, bytes);
  tree temporary = build4(TARGET_EXPR, type, saved, save, NULL_TREE, NULL_TREE);
  TREE_SIDE_EFFECTS(temporary) = true;
  return temporary;
}

void guard_placement(tree function, tree call) {
  tree& bytes = CALL_EXPR_ARG(call, 0);
  tree& place = CALL_EXPR_ARG(call, 1);
  tree known_bytes = maybe_constant_value(bytes);
  place = save_expr(place);
  tree barrier;
  if (tree_fits_uhwi_p(known_bytes) && tree_to_uhwi(known_bytes) >= POINTER_SIZE_UNITS &&
      tree_to_uhwi(known_bytes) <= kMostBytesSaved) {
    barrier = save_words(function, place, known_bytes);
  } else {
    bytes = save_expr(bytes);
    barrier = call_runtime("stw_set_over_pointers", ptr_type_node, place, integer_zero_node, bytes);
  }
  place = build2(COMPOUND_EXPR, TREE_TYPE(place), barrier, place);
}

}  // namespace

void add_barriers_to_overwrites(tree function) {
  // Ours place objects only in fresh memory. A constructor's clones copy a body that is done.
  if (is_in_our_namespace(function, "gc") || is_in_our_namespace(function, "detail") ||
      DECL_CLONED_FUNCTION_P(function)) {
    return;
  }
  // The placement calls whose result has yet to be seen as a type with a Ptr, by the expressions
  // that stand for that result.
  std::map<tree, tree> placements;
  for_each_expression(function, [&](tree expression) {
    const bool is_temporary =
        TREE_CODE(expression) == TARGET_EXPR && TARGET_EXPR_INITIAL(expression);
    tree call = is_temporary ? without_casts(TARGET_EXPR_INITIAL(expression)) : expression;
    tree callee = callee_of(call);
    if (!callee || call_expr_nargs(call) < 2) return;
    if (is_placement_new(callee)) {
      placements[expression] = call;
      if (is_temporary) placements[TARGET_EXPR_SLOT(expression)] = call;
    } else if (fndecl_built_in_p(callee, BUILT_IN_MEMSET)) {
      if (may_point_to_barriered_pointer(CALL_EXPR_ARG(call, 0)))
        redirect(call, "stw_set_over_pointers");
    } else if (fndecl_built_in_p(callee, BUILT_IN_MEMCPY) ||
               fndecl_built_in_p(callee, BUILT_IN_MEMMOVE)) {
      if (may_point_to_barriered_pointer(CALL_EXPR_ARG(call, 0)))
        redirect(call, "stw_move_over_pointers");
    }
  });
  if (placements.empty()) return;
  for_each_expression(function, [&](tree expression) {
    if (!CONVERT_EXPR_P(expression)) return;
    const auto found = placements.find(without_casts(expression));
    if (found == placements.end() || !points_to_barriered_pointer(expression)) return;
    tree call = found->second;
    guard_placement(function, call);
    std::erase_if(placements, [call](const auto& entry) { return entry.second == call; });
  });
}

}  // namespace stw::plugin
