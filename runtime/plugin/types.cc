#include "runtime/plugin/types.h"

namespace stw::plugin {
namespace {

std::string_view class_name(tree type) {
  return CLASS_TYPE_P(type) && TYPE_MAIN_DECL(type) ? name_of(TYPE_MAIN_DECL(type)) : "";
}

// Empty unless the class is the standard library's.
std::string_view standard_name(tree type) {
  const std::string_view name = class_name(type);
  return !name.empty() && is_in_standard_library(TYPE_MAIN_DECL(type)) ? name : "";
}

tree template_argument(tree type, int index) {
  return TREE_VEC_ELT(INNERMOST_TEMPLATE_ARGS(CLASSTYPE_TI_ARGS(type)), index);
}

bool is_data_member(tree member) {
  return TREE_CODE(member) == FIELD_DECL && !DECL_VIRTUAL_P(member);
}

bool is_byte(tree type) {
  return INTEGRAL_TYPE_P(type) && TREE_CODE(type) != BOOLEAN_TYPE && int_size_in_bytes(type) == 1;
}

// The links of the standard containers and of shared_ptr lead only to blocks of their own.
bool may_be_on_heap(tree type) {
  if (POINTER_TYPE_P(type)) return may_be_on_heap(essence(TREE_TYPE(type)));
  const std::string_view name = standard_name(type);
  const bool is_link =
      name.starts_with("_Sp_counted") || (name.starts_with('_') && name.find("_node") != name.npos);
  return !is_link && !FUNC_OR_METHOD_TYPE_P(type);
}

// For the classes whose members would mislead.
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
  if (class_name(type) == "Root" && is_in_our_namespace(TYPE_MAIN_DECL(type), "gc")) {
    return Contents::kNoPointers;
  }
  // A typedef of an unnamed struct, and used only as raw storage.
  if (TYPE_LINKAGE_IDENTIFIER(type) && id_equal(TYPE_LINKAGE_IDENTIFIER(type), "max_align_t")) {
    return Contents::kPointers;
  }
  return std::nullopt;
}

}  // namespace

std::string_view name_of(tree declaration) {
  return DECL_NAME(declaration) ? IDENTIFIER_POINTER(DECL_NAME(declaration)) : "";
}

bool is_in_our_namespace(tree declaration, std::string_view name) {
  tree inner = decl_namespace_context(declaration);
  if (inner == global_namespace || name_of(inner) != name) return false;
  tree outer = CP_DECL_CONTEXT(inner);
  return name_of(outer) == "stw" && CP_DECL_CONTEXT(outer) == global_namespace;
}

bool is_in_standard_library(tree declaration) {
  tree outermost = decl_namespace_context(declaration);
  while (outermost != global_namespace && CP_DECL_CONTEXT(outermost) != global_namespace) {
    outermost = CP_DECL_CONTEXT(outermost);
  }
  return DECL_IN_SYSTEM_HEADER(declaration) &&
         (name_of(outermost) == "std" || name_of(outermost) == "__gnu_cxx");
}

tree essence(tree type) {
  type = TYPE_MAIN_VARIANT(strip_array_types(type));
  if (IS_FAKE_BASE_TYPE(type)) type = TYPE_CONTEXT(type);
  return TYPE_CANONICAL(type) ? TYPE_MAIN_VARIANT(TYPE_CANONICAL(type)) : type;
}

bool is_barriered_pointer(tree type) {
  return class_name(type) == "Ptr" && is_in_our_namespace(TYPE_MAIN_DECL(type), "gc");
}

bool has_part(tree type, const std::function<bool(tree part)>& test) {
  type = essence(type);
  if (test(type)) return true;
  if (!CLASS_TYPE_P(type) || known_contents(type) == Contents::kNoPointers) return false;
  for (tree member = TYPE_FIELDS(type); member; member = DECL_CHAIN(member)) {
    if (is_data_member(member) && has_part(TREE_TYPE(member), test)) return true;
  }
  return false;
}

Contents contents_of(tree type) {
  type = essence(type);
  if (INDIRECT_TYPE_P(type)) {
    return may_be_on_heap(essence(TREE_TYPE(type))) ? Contents::kPointers : Contents::kNoPointers;
  }
  if (!COMPLETE_TYPE_P(type) || is_byte(type)) return Contents::kPointers;
  if (VECTOR_TYPE_P(type)) return contents_of(TREE_TYPE(type));
  if (INTEGRAL_TYPE_P(type) && TYPE_PRECISION(type) >= POINTER_SIZE) return Contents::kIntegers;
  if (!RECORD_OR_UNION_TYPE_P(type) || TYPE_PTRMEMFUNC_P(type)) return Contents::kNoPointers;
  if (!CLASS_TYPE_P(type)) return Contents::kPointers;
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
