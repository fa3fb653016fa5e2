#include "runtime/plugin/unchecked.h"

namespace stw::plugin {
namespace {

// It takes no arguments and applies to declarations. The names of the fields vary with GCC's
// version.
const attribute_spec kUnchecked = {"stw_unchecked", 0,     0,       true,   false,
                                   false,           false, nullptr, nullptr};

bool has_attribute(tree function, const char* name) {
  return lookup_attribute(name, DECL_ATTRIBUTES(function)) != NULL_TREE;
}

}  // namespace

void register_unchecked_attribute() { register_attribute(&kUnchecked); }

bool gets_checks(tree function) {
  return !has_attribute(function, kUnchecked.name) && !has_attribute(function, "naked");
}

void keep_unchecked_functions_apart() {
  cgraph_node* function;
  FOR_EACH_DEFINED_FUNCTION(function) {
    if (!gets_checks(function->decl) && !has_attribute(function->decl, "always_inline")) {
      DECL_UNINLINABLE(function->decl) = true;
    }
  }
}

}  // namespace stw::plugin
