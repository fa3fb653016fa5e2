#include "runtime/plugin/source.h"

namespace stw::plugin {

void for_each_expression(tree function, const std::function<void(tree expression)>& visit) {
  std::vector<tree> expressions;
  const auto collect = [](tree* node, int*, void* list) -> tree {
    if (EXPR_P(*node)) static_cast<std::vector<tree>*>(list)->push_back(*node);
    return NULL_TREE;
  };
  // The list is complete before `visit` changes anything.
  cp_walk_tree_without_duplicates(&DECL_SAVED_TREE(function), collect, &expressions);
  for (tree expression : expressions) visit(expression);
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
  return type && INDIRECT_TYPE_P(type) && !VOID_TYPE_P(TREE_TYPE(type)) ? TREE_TYPE(type)
                                                                        : NULL_TREE;
}

tree callee_of(tree expression) {
  return TREE_CODE(expression) == CALL_EXPR ? cp_get_callee_fndecl_nofold(expression) : NULL_TREE;
}

tree external_function(const std::string& name, tree type) {
  static std::map<std::string, tree> declared;
  tree& function = declared[name];
  if (function) return function;
  tree identifier = get_identifier(name.c_str());
  function = build_lang_decl_loc(BUILTINS_LOCATION, FUNCTION_DECL, identifier, type);
  SET_DECL_LANGUAGE(function, lang_c);
  SET_DECL_ASSEMBLER_NAME(function, identifier);
  DECL_CONTEXT(function) = FROB_CONTEXT(global_namespace);
  DECL_EXTERNAL(function) = true;
  DECL_ARTIFICIAL(function) = true;
  DECL_VISIBILITY_SPECIFIED(function) = true;
  TREE_PUBLIC(function) = true;
  TREE_ADDRESSABLE(function) = true;
  // The symbol table keeps it from GCC's own garbage collector.
  cgraph_node::get_create(function);
  return function;
}

tree redirect(tree call, const std::string& name) {
  tree old = callee_of(call);
  tree function = external_function(name, TREE_TYPE(old));
  TREE_NOTHROW(function) = TREE_NOTHROW(old);
  CALL_EXPR_FN(call) = build1(ADDR_EXPR, build_pointer_type(TREE_TYPE(function)), function);
  return function;
}

}  // namespace stw::plugin
