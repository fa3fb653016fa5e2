#include "runtime/plugin/source.h"

#include "runtime/plugin/front_end.h"
#include "runtime/plugin/runtime_calls.h"

namespace stw::plugin {

void for_each_expression(tree function, const std::function<void(tree expression)>& visit) {
  std::vector<tree> expressions;
  const auto collect = [](tree* node, int*, void* list) -> tree {
    if (EXPR_P(*node)) static_cast<std::vector<tree>*>(list)->push_back(*node);
    return NULL_TREE;
  };
  // The list is complete before `visit` changes anything.
  walk_body(function, collect, &expressions);
  for (tree expression : expressions) visit(expression);
}

std::vector<TypedBlock> typed_blocks(tree function,
                                     const std::function<bool(tree callee)>& is_wanted) {
  // The calls, by the expressions that stand for their results. A new-expression keeps the result
  // in a temporary, and casts that.
  std::map<tree, tree> call_behind;
  for_each_expression(function, [&](tree expression) {
    const bool is_temporary =
        TREE_CODE(expression) == TARGET_EXPR && TARGET_EXPR_INITIAL(expression);
    tree call = is_temporary ? without_casts(TARGET_EXPR_INITIAL(expression)) : expression;
    if (!callee_of(call) || !is_wanted(callee_of(call))) return;
    call_behind[expression] = call;
    if (is_temporary) call_behind[TARGET_EXPR_SLOT(expression)] = call;
  });
  if (call_behind.empty()) return {};

  std::vector<TypedBlock> blocks;
  for_each_expression(function, [&](tree expression) {
    if (!CONVERT_EXPR_P(expression) || !pointee_of(expression)) return;
    tree result = without_casts(expression);
    // An array's length may come before its elements.
    while (TREE_CODE(result) == POINTER_PLUS_EXPR) result = without_casts(TREE_OPERAND(result, 0));
    const auto found = call_behind.find(result);
    if (found == call_behind.end()) return;
    auto block = std::ranges::find(blocks, found->second, &TypedBlock::call);
    if (block == blocks.end()) block = blocks.insert(block, {found->second, {}});
    block->types.push_back(pointee_of(expression));
  });
  return blocks;
}

tree without_casts(tree expression) {
  while (CONVERT_EXPR_P(expression) || TREE_CODE(expression) == NON_LVALUE_EXPR ||
         location_wrapper_p(expression)) {
    expression = TREE_OPERAND(expression, 0);
  }
  return expression;
}

tree pointee_of(tree expression) {
  tree type = TREE_TYPE(expression);
  return type && POINTER_TYPE_P(type) && !VOID_TYPE_P(TREE_TYPE(type)) ? TREE_TYPE(type)
                                                                       : NULL_TREE;
}

tree callee_of(tree expression) {
  if (TREE_CODE(expression) != CALL_EXPR || !CALL_EXPR_FN(expression)) return NULL_TREE;
  tree address = without_casts(CALL_EXPR_FN(expression));
  if (TREE_CODE(address) != ADDR_EXPR) return NULL_TREE;
  tree callee = TREE_OPERAND(address, 0);
  return TREE_CODE(callee) == FUNCTION_DECL ? callee : NULL_TREE;
}

tree redirect(tree call, const std::string& name) {
  tree old = callee_of(call);
  tree function = runtime_function(name, TREE_TYPE(old));
  TREE_NOTHROW(function) = TREE_NOTHROW(old);
  CALL_EXPR_FN(call) = build1(ADDR_EXPR, build_pointer_type(TREE_TYPE(function)), function);
  return function;
}

}  // namespace stw::plugin
