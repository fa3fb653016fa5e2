#include "runtime/plugin/overwrites.h"

#include "runtime/plugin/front_end.h"
#include "runtime/plugin/runtime_calls.h"
#include "runtime/plugin/source.h"
#include "runtime/plugin/types.h"

namespace stw::plugin {
namespace {

// A larger object is cleared before a placement new, as a copy could overflow the stack.
constexpr unsigned kMostBytesSaved = 16 << 10;

bool is_placement_new(tree function) {
  if (global_memory_operator(function) != MemoryOperator::kNew) return false;
  const std::vector<tree> extra = later_parameters(function);
  return extra.size() == 1 && essence(extra.front()) == ptr_type_node;
}

bool holds_barriered_pointer(tree type) { return has_part(type, is_barriered_pointer); }

// Through any casts, such as to void* or char*.
bool may_point_to_barriered_pointer(tree address) {
  for (;; address = TREE_OPERAND(address, 0)) {
    if (pointee_of(address) && holds_barriered_pointer(pointee_of(address))) return true;
    if (without_casts(address) == address && TREE_CODE(address) != POINTER_PLUS_EXPR) return false;
  }
}

// An expression that calls the runtime's function `name`.
tree build_runtime_call(const char* name, tree result, tree first, tree second, tree bytes) {
  tree type = build_function_type_list(result, TREE_TYPE(first), TREE_TYPE(second), size_type_node,
                                       NULL_TREE);
  return build_call_expr(runtime_function(name, type), 3, first, second, bytes);
}

// The constructor and its arguments may still read the old object, so it cannot be cleared. Its
// words are copied to a temporary instead, which lasts until the end of the full expression.
tree save_words(tree function, tree place, tree bytes) {
  tree type = build_array_type_nelts(ptr_type_node, tree_to_uhwi(bytes) / POINTER_SIZE_UNITS);
  tree saved = create_tmp_var_raw(type);
  DECL_CONTEXT(saved) = function;
  TREE_ADDRESSABLE(saved) = true;
  tree save =
      build_runtime_call("stw_save_pointers", void_type_node,
                         build_fold_addr_expr_with_type(saved, ptr_type_node), place, bytes);
  tree temporary = build4(TARGET_EXPR, type, saved, save, NULL_TREE, NULL_TREE);
  TREE_SIDE_EFFECTS(temporary) = true;
  return temporary;
}

void guard_placement(tree function, tree call) {
  tree& bytes = CALL_EXPR_ARG(call, 0);
  tree& place = CALL_EXPR_ARG(call, 1);
  tree known_bytes = folded(bytes);
  place = save_expr(place);
  tree barrier;
  if (tree_fits_uhwi_p(known_bytes) && tree_to_uhwi(known_bytes) >= POINTER_SIZE_UNITS &&
      tree_to_uhwi(known_bytes) <= kMostBytesSaved) {
    barrier = save_words(function, place, known_bytes);
  } else {
    bytes = save_expr(bytes);
    barrier =
        build_runtime_call("stw_set_over_pointers", ptr_type_node, place, integer_zero_node, bytes);
  }
  place = build2(COMPOUND_EXPR, TREE_TYPE(place), barrier, place);
}

void guard_byte_copy(tree expression) {
  tree callee = callee_of(expression);
  if (!callee || call_expr_nargs(expression) != 3) return;
  const bool sets = fndecl_built_in_p(callee, BUILT_IN_MEMSET);
  const bool copies =
      fndecl_built_in_p(callee, BUILT_IN_MEMCPY) || fndecl_built_in_p(callee, BUILT_IN_MEMMOVE);
  if ((sets || copies) && may_point_to_barriered_pointer(CALL_EXPR_ARG(expression, 0))) {
    redirect(expression, sets ? "stw_set_over_pointers" : "stw_move_over_pointers");
  }
}

}  // namespace

void add_barriers_to_overwrites(tree function) {
  // A clone's body has its barriers already, from the original.
  if (is_our_internal(function) || is_clone(function)) return;
  for_each_expression(function, guard_byte_copy);
  for (const TypedBlock& block : typed_blocks(function, is_placement_new)) {
    if (std::ranges::any_of(block.types, holds_barriered_pointer)) {
      guard_placement(function, block.call);
    }
  }
}

}  // namespace stw::plugin
