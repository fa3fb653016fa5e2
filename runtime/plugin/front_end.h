// Everything that depends on the language that is being compiled. The plug-in is loaded into both
// the C++ compiler and the C compiler, and the second lacks the functions of the first.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// Whether `type` is a struct, a class or a union of the program's, and not one that GCC made up.
bool is_class(tree type);

bool is_member_function_pointer(tree type);

// GCC lays out a base class as a copy without the tail padding. This returns the class for such a
// copy, and any other type as it is.
tree class_behind_base(tree type);

// The innermost template arguments of a class, or null if it is no instance of a template.
tree template_arguments(tree type);

bool is_bit_cast(tree expression);

bool has_c_linkage(tree function);

enum class MemoryOperator { kNone, kNew, kDelete };
// Which operator `function` is, if it is in the global namespace. The array forms count too.
MemoryOperator global_memory_operator(tree function);

// Whether `function` is a variant of a constructor or destructor, whose body is copied from the
// original's.
bool is_clone(tree function);

// The value of `expression` if it is a constant expression, and otherwise an equivalent expression.
tree folded(tree expression);

// GCC may have folded an expression already, to look for warnings, and would reuse that copy. Call
// this after changing a function's body.
void forget_folded_expressions();

// Calls `visit` once for each node of the body of `function`.
void walk_body(tree function, walk_tree_fn visit, void* data);

// A new declaration of a function that has C linkage.
tree declare_c_function(tree name, tree type);

// How every file names a type, in either language.
struct SharedName {
  std::string readable;
  std::string mangled;
};
// Empty if other files cannot name `type`.
std::optional<SharedName> shared_name(tree type);

}  // namespace stw::plugin
