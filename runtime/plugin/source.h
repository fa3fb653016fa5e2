// Tools for a function's body as the front end leaves it, while its casts still show their types.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// Calls `visit` once for each expression in `function`.
void for_each_expression(tree function, const std::function<void(tree expression)>& visit);

tree without_casts(tree expression);

// What `expression` points to; null unless it is a pointer to some type other than void.
tree pointee_of(tree expression);

// Null unless `expression` is a direct call.
tree callee_of(tree expression);

// The declaration of a C function that is defined elsewhere.
tree external_function(const std::string& name, tree type);

// Makes `call` go to the external function `name`, which has the type of its present callee.
tree redirect(tree call, const std::string& name);

}  // namespace stw::plugin
