#include "runtime/plugin/casts.h"

#include "runtime/plugin/front_end.h"
#include "runtime/plugin/source.h"
#include "runtime/plugin/types.h"

namespace stw::plugin {
namespace {

// GCC's garbage collector may free a tree between two functions, so these hold the numbers of
// declarations and types (DECL_UID and TYPE_UID).
std::set<unsigned> addressed_members;
std::set<std::pair<unsigned, unsigned>> direct_casts;
std::set<unsigned> cast_to_void;
std::set<unsigned> cast_from_void;
bool pointers_viewed_as_bytes = false;

bool is_pointer(tree expression) {
  return TREE_TYPE(expression) && POINTER_TYPE_P(TREE_TYPE(expression));
}

// Such as memset, free and operator new. They keep no pointer that they are given, and what they
// return is no heap object that the program had hidden in a void*.
bool is_plain_library_call(tree expression) {
  tree callee = callee_of(expression);
  return callee &&
         (fndecl_built_in_p(callee) || global_memory_operator(callee) != MemoryOperator::kNone ||
          (has_c_linkage(callee) && DECL_IN_SYSTEM_HEADER(callee)));
}

bool gives_unscanned_memory(tree callee) {
  if (has_c_linkage(callee)) return name_of(callee).starts_with("mmap");
  return name_of(callee) == "make_array" && is_in_our_namespace(callee, "gc") &&
         is_number(TREE_TYPE(TREE_TYPE(TREE_TYPE(callee))));
}

void refuse_ptr_in_unscanned_memory(tree cast) {
  tree call = without_casts(cast);
  tree callee = callee_of(call);
  if (!callee || !pointee_of(cast) || !gives_unscanned_memory(callee)) return;
  if (!has_part(pointee_of(cast), is_barriered_pointer)) return;
  error_at(EXPR_LOC_OR_LOC(call, input_location),
           "stwlab: %qT holds a %<Ptr%>, but no collector scans this memory from %qD; use "
           "%<stw::gc::make%>, %<new%> or %<malloc%>",
           pointee_of(cast), callee);
}

// A new-expression keeps what operator new returned in a temporary, and casts that.
bool is_fresh_memory(tree expression) {
  return is_plain_library_call(expression) || TREE_CODE(expression) == TARGET_EXPR ||
         (VAR_P(expression) && DECL_ARTIFICIAL(expression));
}

void note_cast_through_void(tree cast) {
  tree from = without_casts(cast);
  tree source = target_of(TREE_TYPE(from));
  tree target = target_of(TREE_TYPE(cast));
  if (VOID_TYPE_P(source)) {
    if (!is_fresh_memory(from)) cast_from_void.insert(TYPE_UID(target));
    return;
  }
  if (VOID_TYPE_P(target)) cast_to_void.insert(TYPE_UID(source));
  if ((VOID_TYPE_P(target) || is_byte(target)) && !is_byte(source) &&
      contents_of(source) == Contents::kPointers) {
    pointers_viewed_as_bytes = true;
  }
}

void note_address(tree address) {
  tree object = TREE_OPERAND(address, 0);
  while (TREE_CODE(object) == ARRAY_REF || location_wrapper_p(object)) {
    object = TREE_OPERAND(object, 0);
  }
  if (TREE_CODE(object) == COMPONENT_REF && DECL_P(TREE_OPERAND(object, 1))) {
    addressed_members.insert(DECL_UID(TREE_OPERAND(object, 1)));
  }
}

// Adds each argument of `call` to `casts`, with the chain of casts inside it.
void add_argument_casts(tree call, std::set<tree>& casts) {
  for (int i = 0; i < call_expr_nargs(call); ++i) {
    for (tree cast = CALL_EXPR_ARG(call, i); without_casts(cast) != cast;
         cast = TREE_OPERAND(cast, 0)) {
      casts.insert(cast);
    }
  }
}

}  // namespace

void note_casts(tree function) {
  const bool is_library = is_library_code(function);
  // A call is visited before its arguments.
  std::set<tree> library_arguments;
  for_each_expression(function, [&](tree expression) {
    if (TREE_CODE(expression) == ADDR_EXPR) note_address(expression);
    if (is_plain_library_call(expression)) add_argument_casts(expression, library_arguments);
    if (!CONVERT_EXPR_P(expression)) return;
    tree from = without_casts(expression);
    if (!is_pointer(expression) || !is_pointer(from)) return;

    refuse_ptr_in_unscanned_memory(expression);
    if (pointee_of(from) && pointee_of(expression)) {
      direct_casts.emplace(TYPE_UID(target_of(TREE_TYPE(from))),
                           TYPE_UID(target_of(TREE_TYPE(expression))));
    }
    if (!is_library && !library_arguments.contains(expression)) note_cast_through_void(expression);
  });
}

bool is_address_taken(tree member) { return addressed_members.contains(DECL_UID(member)); }

bool is_reinterpreted(tree source, tree target) {
  if (is_class(source)) return false;
  return direct_casts.contains({TYPE_UID(source), TYPE_UID(target)}) ||
         (is_erased(source) && cast_from_void.contains(TYPE_UID(target)));
}

bool is_erased(tree type) { return cast_to_void.contains(TYPE_UID(type)); }

bool views_pointers_as_bytes() { return pointers_viewed_as_bytes; }

}  // namespace stw::plugin
