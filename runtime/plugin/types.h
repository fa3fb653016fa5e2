// Questions about C++ types and declarations.
#pragma once

#include "runtime/include/stwlab/detail/contents.h"
#include "runtime/plugin/gcc.h"

namespace stw::plugin {

using detail::Contents;

std::string_view name_of(tree declaration);

// Whether `declaration` is in stw::`name`, perhaps inside a class or a function.
bool is_in_our_namespace(tree declaration, std::string_view name);
bool is_in_standard_library(tree declaration);

// Without arrays, qualifiers and typedefs.
tree essence(tree type);

// Whether `type` is a stw::gc::Ptr.
bool is_barriered_pointer(tree type);

// Whether `type`, or a base, member or element of it at any depth, passes `test`.
bool has_part(tree type, const std::function<bool(tree part)>& test);

// What any number of objects of `type` can hold. It errs towards more.
Contents contents_of(tree type);

}  // namespace stw::plugin
