#include "runtime/plugin/runtime_calls.h"

#include "runtime/plugin/front_end.h"

namespace stw::plugin {
namespace {

// A TREE_LIST from names to declarations.
tree declared = NULL_TREE;

}  // namespace

void keep_runtime_declarations(const char* plugin) {
  static ggc_root_tab roots[] = {
      {&declared, 1, sizeof(tree), gt_ggc_mx_tree_node, gt_pch_nx_tree_node}, LAST_GGC_ROOT_TAB};
  register_callback(plugin, PLUGIN_REGISTER_GGC_ROOTS, nullptr, roots);
}

tree runtime_function(const std::string& name, tree type) {
  tree identifier = get_identifier(name.c_str());
  if (tree known = purpose_member(identifier, declared)) return TREE_VALUE(known);
  tree function = declare_c_function(identifier, type);
  SET_DECL_ASSEMBLER_NAME(function, identifier);
  DECL_EXTERNAL(function) = true;
  DECL_ARTIFICIAL(function) = true;
  DECL_VISIBILITY_SPECIFIED(function) = true;
  TREE_PUBLIC(function) = true;
  TREE_ADDRESSABLE(function) = true;
  TREE_NOTHROW(function) = true;
  declared = tree_cons(identifier, function, declared);
  return function;
}

gcall* call_runtime(const std::string& name, tree result_type, const std::vector<tree>& arguments) {
  auto_vec<tree> values;
  std::vector<tree> types;
  for (tree argument : arguments) {
    values.safe_push(argument);
    types.push_back(POINTER_TYPE_P(TREE_TYPE(argument)) ? ptr_type_node : TREE_TYPE(argument));
  }
  tree type = build_function_type_array(result_type, static_cast<int>(types.size()), types.data());
  return gimple_build_call_vec(runtime_function(name, type), values);
}

}  // namespace stw::plugin
