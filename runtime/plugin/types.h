// Questions about types and declarations.
#pragma once

#include "runtime/include/stwlab/detail/contents.h"
#include "runtime/plugin/gcc.h"

namespace stw::plugin {

using detail::Contents;

std::string_view name_of(tree declaration);

// Empty unless `type` is a C++ class.
std::string_view class_name(tree type);
// Empty unless `type` is a class of the standard library.
std::string_view standard_name(tree type);

// Whether `declaration` is in stw::`name`, perhaps inside a class or a function.
bool is_in_our_namespace(tree declaration, std::string_view name);
bool is_in_standard_library(tree declaration);
// Whether `declaration` is in the internals of stwlab's headers, which see to their own barriers.
bool is_our_internal(tree declaration);
// Whether `declaration` is in either of the last two.
bool is_library_code(tree declaration);

// Without arrays, qualifiers and typedefs.
tree essence(tree type);

// The essence of what the pointer or reference type `pointer` points to.
tree target_of(tree pointer);

bool is_number(tree type);
bool is_byte(tree type);

// The types of the parameters of `function` that follow the first.
std::vector<tree> later_parameters(tree function);

// False for the pointer to a class's virtual table, and for all that is no field.
bool is_data_member(tree member);

// Whether `type` is a stw::gc::Ptr.
bool is_barriered_pointer(tree type);

// False for what is never a heap object: a function, or a node of a standard container.
bool may_be_on_heap(tree type);

// Whether `type`, or a base, member or element of it at any depth, passes `test`. If `is_opaque` is
// given, the classes that pass it are not looked into.
bool has_part(tree type, const std::function<bool(tree part)>& test,
              bool (*is_opaque)(tree part) = nullptr);

// What any number of objects of `type` can hold. It errs towards more.
Contents contents_of(tree type);

}  // namespace stw::plugin
