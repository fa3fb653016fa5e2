#include "runtime/plugin/statements.h"

#include "runtime/plugin/types.h"

namespace stw::plugin {

void for_each_statement(function* body, const std::function<void(gimple* statement)>& visit) {
  basic_block block;
  FOR_EACH_BB_FN(block, body) {
    for (auto at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) visit(gsi_stmt(at));
  }
}

void for_each_program_statement(
    const std::function<void(tree function, gimple* statement)>& visit) {
  cgraph_node* node;
  FOR_EACH_FUNCTION_WITH_GIMPLE_BODY(node) {
    function* body = node->get_fun();
    if (!body || !body->cfg || is_library_code(node->decl)) continue;
    for_each_statement(body, [&](gimple* statement) { visit(node->decl, statement); });
  }
}

gassign* assignment_of(tree value) {
  if (TREE_CODE(value) != SSA_NAME) return nullptr;
  return safe_dyn_cast<gassign*>(SSA_NAME_DEF_STMT(value));
}

}  // namespace stw::plugin
