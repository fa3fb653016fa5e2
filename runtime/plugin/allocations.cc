#include "runtime/plugin/allocations.h"

#include "runtime/plugin/source.h"
#include "runtime/plugin/types.h"

namespace stw::plugin {
namespace {

bool is_c_function(tree function, std::initializer_list<std::string_view> names) {
  return DECL_EXTERN_C_P(function) && std::ranges::count(names, name_of(function)) != 0;
}

// The global operator new or delete, in a form that takes no argument of the program's own.
bool is_replaceable_operator(tree function) {
  if (!DECL_NAME(function) || !IDENTIFIER_NEWDEL_OP_P(DECL_NAME(function)) ||
      CP_DECL_CONTEXT(function) != global_namespace) {
    return false;
  }
  for (tree rest = TREE_CHAIN(TYPE_ARG_TYPES(TREE_TYPE(function))); rest != void_list_node;
       rest = TREE_CHAIN(rest)) {
    if (!rest) return false;
    tree type = essence(non_reference(TREE_VALUE(rest)));
    const std::string_view name = OVERLOAD_TYPE_P(type) ? name_of(TYPE_MAIN_DECL(type)) : "";
    const bool is_size =
        !IDENTIFIER_NEW_OP_P(DECL_NAME(function)) && same_type_p(type, size_type_node);
    if (!is_size && name != "nothrow_t" && name != "align_val_t") return false;
  }
  return true;
}

bool allocates(tree expression) {
  tree callee = callee_of(expression);
  return callee && (is_c_function(callee, {"malloc", "calloc", "realloc", "aligned_alloc"}) ||
                    (is_replaceable_operator(callee) && IDENTIFIER_NEW_OP_P(DECL_NAME(callee))));
}

// A new-expression and the standard library make objects of the type that they cast to. Other code
// may cast to a header, and keep anything behind it, so only floating point is taken at its word.
Contents contents_shown(tree function, tree call, tree type) {
  const bool trusted = CALL_FROM_NEW_OR_DELETE_P(call) || is_in_standard_library(function);
  return trusted || FLOAT_TYPE_P(essence(type)) ? contents_of(type) : Contents::kPointers;
}

void spare(tree call, Contents contents) {
  tree callee = callee_of(call);
  const std::string symbol = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(callee));
  const bool gives_fresh_memory = DECL_IS_MALLOC(callee);
  if (contents == Contents::kNoPointers) {
    DECL_IS_MALLOC(redirect(call, "__real_" + symbol)) = gives_fresh_memory;
  } else if (contents == Contents::kIntegers && (symbol == "_Znwm" || symbol == "_Znam")) {
    DECL_IS_MALLOC(redirect(call, "stw_integers" + symbol)) = gives_fresh_memory;
  }
}

}  // namespace

void spare_pointer_free_blocks(tree function) {
  // A new-expression keeps the block's address in a temporary, and casts that.
  std::map<tree, tree> call_of;
  for_each_expression(function, [&](tree expression) {
    if (allocates(expression)) call_of[expression] = expression;
    if (TREE_CODE(expression) != TARGET_EXPR || !TARGET_EXPR_INITIAL(expression)) return;
    tree call = without_casts(TARGET_EXPR_INITIAL(expression));
    if (allocates(call)) call_of[expression] = call_of[TARGET_EXPR_SLOT(expression)] = call;
  });
  if (call_of.empty()) return;

  // In the order of the source, so that the output does not depend on addresses.
  std::vector<tree> calls;
  std::map<tree, Contents> most;
  for_each_expression(function, [&](tree expression) {
    if (!CONVERT_EXPR_P(expression) || !pointee_of(expression)) return;
    tree block = without_casts(expression);
    // An array's length may come before its elements.
    while (TREE_CODE(block) == POINTER_PLUS_EXPR) block = without_casts(TREE_OPERAND(block, 0));
    if (!call_of.contains(block)) return;
    tree call = call_of[block];
    if (!most.contains(call)) calls.push_back(call);
    most[call] = std::max(most[call], contents_shown(function, call, pointee_of(expression)));
  });
  for (tree call : calls) spare(call, most[call]);
}

void refuse_replaced_allocator(tree function) {
  if (!is_replaceable_operator(function) &&
      !is_c_function(function, {"malloc", "calloc", "realloc", "free"})) {
    return;
  }
  error_at(DECL_SOURCE_LOCATION(function),
           "stwlab: %qD cannot be replaced in checked code, which exports nothing, so libraries "
           "would go on calling the original; make it a member of the classes that need it, or "
           "move it to an unchecked shared library",
           function);
}

}  // namespace stw::plugin
