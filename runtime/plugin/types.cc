#include "runtime/plugin/types.h"

#include "runtime/plugin/front_end.h"

namespace stw::plugin {
namespace {

// The names of the namespaces around `declaration`, from the outermost inwards.
std::vector<std::string_view> namespaces_around(tree declaration) {
  std::vector<std::string_view> names;
  for (tree scope = DECL_CONTEXT(declaration); scope && (DECL_P(scope) || TYPE_P(scope));
       scope = get_containing_scope(scope)) {
    if (TREE_CODE(scope) == NAMESPACE_DECL && name_of(scope) != "::") {
      names.insert(names.begin(), name_of(scope));
    }
  }
  return names;
}

tree declaration_of(tree type) { return TYPE_STUB_DECL(TYPE_MAIN_VARIANT(type)); }

tree template_argument(tree type, int index) {
  return TREE_VEC_ELT(template_arguments(type), index);
}

// A typedef of an unnamed struct, which programs use only as raw storage.
bool is_max_align(tree type) {
  const auto is_so_named = [](tree variant) {
    return TYPE_IDENTIFIER(variant) && id_equal(TYPE_IDENTIFIER(variant), "max_align_t");
  };
  return is_so_named(strip_array_types(type)) || is_so_named(essence(type));
}

// The contents of the classes whose members would mislead. A vector or a string points only to its
// own block, and a Root to a block that is scanned anyway. The two buffers are arrays of bytes that
// hold one object of their argument.
std::optional<Contents> known_contents(tree type) {
  const std::string_view name = standard_name(type);
  if (name == "__aligned_membuf" || name == "__aligned_buffer") {
    tree value = template_argument(type, 0);
    return is_byte(value) ? Contents::kNoPointers : contents_of(value);
  }
  if (name == "vector" || name == "basic_string") {
    tree allocator = template_argument(type, name == "vector" ? 1 : 2);
    if (standard_name(allocator) == "allocator") return Contents::kNoPointers;
  }
  if (name == "duration") return Contents::kNoPointers;
  if (class_name(type) == "Root" && is_in_our_namespace(declaration_of(type), "gc")) {
    return Contents::kNoPointers;
  }
  return std::nullopt;
}

}  // namespace

std::string_view name_of(tree declaration) {
  return DECL_NAME(declaration) ? IDENTIFIER_POINTER(DECL_NAME(declaration)) : "";
}

std::string_view class_name(tree type) {
  return is_class(type) && declaration_of(type) ? name_of(declaration_of(type)) : "";
}

std::string_view standard_name(tree type) {
  const std::string_view name = class_name(type);
  return !name.empty() && is_in_standard_library(declaration_of(type)) ? name : "";
}

bool is_in_our_namespace(tree declaration, std::string_view name) {
  const auto names = namespaces_around(declaration);
  return names.size() == 2 && names[0] == "stw" && names[1] == name;
}

bool is_in_standard_library(tree declaration) {
  if (!DECL_IN_SYSTEM_HEADER(declaration)) return false;
  const auto names = namespaces_around(declaration);
  return !names.empty() && (names[0] == "std" || names[0] == "__gnu_cxx");
}

bool is_our_internal(tree declaration) {
  return is_in_our_namespace(declaration, "gc") || is_in_our_namespace(declaration, "detail");
}

bool is_library_code(tree declaration) {
  return is_in_standard_library(declaration) || is_our_internal(declaration);
}

tree essence(tree type) {
  type = class_behind_base(TYPE_MAIN_VARIANT(strip_array_types(type)));
  return TYPE_CANONICAL(type) ? TYPE_MAIN_VARIANT(TYPE_CANONICAL(type)) : type;
}

tree target_of(tree pointer) { return essence(TREE_TYPE(pointer)); }

bool is_number(tree type) { return INTEGRAL_TYPE_P(type) || SCALAR_FLOAT_TYPE_P(type); }

bool is_byte(tree type) {
  return INTEGRAL_TYPE_P(type) && TREE_CODE(type) != BOOLEAN_TYPE && int_size_in_bytes(type) == 1;
}

std::vector<tree> later_parameters(tree function) {
  std::vector<tree> types;
  tree first = TYPE_ARG_TYPES(TREE_TYPE(function));
  for (tree rest = TREE_CHAIN(first); rest && rest != void_list_node; rest = TREE_CHAIN(rest)) {
    types.push_back(TREE_VALUE(rest));
  }
  return types;
}

bool is_data_member(tree member) {
  return TREE_CODE(member) == FIELD_DECL && !DECL_VIRTUAL_P(member);
}

bool may_be_on_heap(tree type) {
  if (POINTER_TYPE_P(type)) return may_be_on_heap(target_of(type));
  // libstdc++ names the nodes of its lists, trees and hash tables like _List_node_base, and the
  // control block of a shared_ptr like _Sp_counted_base.
  const std::string_view name = standard_name(type);
  const bool is_node = name.starts_with('_') && name.find("_node") != name.npos;
  return !is_node && !name.starts_with("_Sp_counted") && !FUNC_OR_METHOD_TYPE_P(type);
}

bool is_barriered_pointer(tree type) {
  return class_name(type) == "Ptr" && is_in_our_namespace(declaration_of(type), "gc");
}

bool has_part(tree type, const std::function<bool(tree part)>& test, bool (*is_opaque)(tree part)) {
  type = essence(type);
  if (test(type)) return true;
  if (!is_class(type) || known_contents(type) == Contents::kNoPointers) return false;
  if (is_opaque && is_opaque(type)) return false;
  for (tree member = TYPE_FIELDS(type); member; member = DECL_CHAIN(member)) {
    if (is_data_member(member) && has_part(TREE_TYPE(member), test, is_opaque)) return true;
  }
  return false;
}

Contents contents_of(tree type) {
  if (is_max_align(type)) return Contents::kPointers;
  type = essence(type);
  if (POINTER_TYPE_P(type)) {
    return may_be_on_heap(target_of(type)) ? Contents::kPointers : Contents::kNoPointers;
  }
  if (!COMPLETE_TYPE_P(type) || is_byte(type)) return Contents::kPointers;
  if (VECTOR_TYPE_P(type)) return contents_of(TREE_TYPE(type));
  if (INTEGRAL_TYPE_P(type) && TYPE_PRECISION(type) >= POINTER_SIZE) return Contents::kIntegers;
  if (!RECORD_OR_UNION_TYPE_P(type) || is_member_function_pointer(type))
    return Contents::kNoPointers;
  if (!is_class(type)) return Contents::kPointers;
  if (const auto known = known_contents(type)) return *known;

  Contents most = Contents::kNoPointers;
  for (tree member = TYPE_FIELDS(type); member; member = DECL_CHAIN(member)) {
    if (!is_data_member(member)) continue;
    // A flexible array has no size, and can hold anything that its elements can.
    const HOST_WIDE_INT bytes = int_size_in_bytes(TREE_TYPE(member));
    const bool too_small = bytes > 0 && bytes < POINTER_SIZE_UNITS;
    if (!too_small) most = std::max(most, contents_of(TREE_TYPE(member)));
  }
  return most;
}

}  // namespace stw::plugin
