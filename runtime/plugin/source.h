// Tools for a function's body as the front end leaves it, while its casts still show their types.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// Calls `visit` once for each expression in `function`.
void for_each_expression(tree function, const std::function<void(tree expression)>& visit);

// A call that returns raw memory, and the types as which the function uses that memory.
struct TypedBlock {
  tree call;
  std::vector<tree> types;
};

// The calls in `function` whose callee passes `is_wanted`, and whose result is cast to a pointer to
// some type. They come in the order of the source, so the output never depends on addresses.
std::vector<TypedBlock> typed_blocks(tree function,
                                     const std::function<bool(tree callee)>& is_wanted);

tree without_casts(tree expression);

// What `expression` points to; null unless it is a pointer to some type other than void.
tree pointee_of(tree expression);

// Null unless `expression` is a direct call.
tree callee_of(tree expression);

// Makes `call` go to the runtime's function `name`, which has the type of its present callee.
// Returns the declaration of that function.
tree redirect(tree call, const std::string& name);

}  // namespace stw::plugin
