#define STW_WITH_CXX_FRONT_END
#include "runtime/plugin/front_end.h"

#include <langhooks.h>

// A function type without its default arguments, which a second declaration must not repeat.
template <class Result, class... Parameters>
auto plain_signature(Result (*)(Parameters...)) -> Result (*)(Parameters...);

// GCC binds all of a plug-in's symbols as it loads it. These exist only in the C++ compiler, so
// they are declared again as weak, and are called only if is_cxx().
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name that is declared
#define STW_ONLY_IN_CXX(function) \
  extern std::remove_pointer_t<decltype(plain_signature(function))> function __attribute__((weak))
// NOLINTEND(bugprone-macro-parentheses)
STW_ONLY_IN_CXX(build_lang_decl_loc);
STW_ONLY_IN_CXX(clear_fold_cache);
STW_ONLY_IN_CXX(cp_walk_subtrees);
STW_ONLY_IN_CXX(mangle_type_string);
STW_ONLY_IN_CXX(maybe_constant_value);
STW_ONLY_IN_CXX(no_linkage_check);
STW_ONLY_IN_CXX(type_as_string);
// The macros that tell operators and constructors apart read these tables.
extern decltype(cp_global_trees) cp_global_trees __attribute__((weak));
extern decltype(ovl_op_info) ovl_op_info __attribute__((weak));

namespace stw::plugin {
namespace {

bool is_cxx() {
  static const bool cxx = lang_GNU_CXX();
  return cxx;
}

// A struct or union with a tag is the C++ class of that name in the global namespace.
std::optional<SharedName> shared_name_in_c(tree type) {
  if (!RECORD_OR_UNION_TYPE_P(type) || !TYPE_IDENTIFIER(type)) return std::nullopt;
  const std::string tag = IDENTIFIER_POINTER(TYPE_IDENTIFIER(type));
  return SharedName{tag, std::to_string(tag.size()) + tag};
}

}  // namespace

bool is_class(tree type) { return is_cxx() ? CLASS_TYPE_P(type) : RECORD_OR_UNION_TYPE_P(type); }

bool is_member_function_pointer(tree type) { return is_cxx() && TYPE_PTRMEMFUNC_P(type); }

tree class_behind_base(tree type) {
  return is_cxx() && IS_FAKE_BASE_TYPE(type) ? TYPE_CONTEXT(type) : type;
}

tree template_arguments(tree type) {
  if (!is_cxx() || !CLASS_TYPE_P(type) || !CLASSTYPE_TEMPLATE_INFO(type)) return NULL_TREE;
  tree arguments = CLASSTYPE_TI_ARGS(type);
  if (!TMPL_ARGS_HAVE_MULTIPLE_LEVELS(arguments)) return arguments;
  return TREE_VEC_ELT(arguments, TREE_VEC_LENGTH(arguments) - 1);
}

bool is_bit_cast(tree expression) { return TREE_CODE(expression) == BIT_CAST_EXPR; }

bool has_c_linkage(tree function) {
  return is_cxx() ? DECL_EXTERN_C_P(function) : TREE_PUBLIC(function);
}

MemoryOperator global_memory_operator(tree function) {
  tree name = DECL_NAME(function);
  if (!is_cxx() || !name || !IDENTIFIER_NEWDEL_OP_P(name) || !DECL_FILE_SCOPE_P(function)) {
    return MemoryOperator::kNone;
  }
  return IDENTIFIER_NEW_OP_P(name) ? MemoryOperator::kNew : MemoryOperator::kDelete;
}

bool is_clone(tree function) { return is_cxx() && DECL_CLONED_FUNCTION_P(function); }

tree folded(tree expression) { return is_cxx() ? maybe_constant_value(expression) : expression; }

void forget_folded_expressions() {
  if (is_cxx()) clear_fold_cache();
}

void walk_body(tree function, walk_tree_fn visit, void* data) {
  walk_tree_without_duplicates_1(&DECL_SAVED_TREE(function), visit, data,
                                 is_cxx() ? cp_walk_subtrees : nullptr);
}

tree declare_c_function(tree name, tree type) {
  if (!is_cxx()) return build_decl(BUILTINS_LOCATION, FUNCTION_DECL, name, type);
  tree function = build_lang_decl_loc(BUILTINS_LOCATION, FUNCTION_DECL, name, type);
  SET_DECL_LANGUAGE(function, lang_c);
  return function;
}

std::optional<SharedName> shared_name(tree type) {
  if (!is_cxx()) return shared_name_in_c(type);
  if (no_linkage_check(type, false)) return std::nullopt;
  if (OVERLOAD_TYPE_P(type) && !TREE_PUBLIC(TYPE_MAIN_DECL(type))) return std::nullopt;
  return SharedName{type_as_string(type, TFF_CHASE_TYPEDEF), mangle_type_string(type)};
}

}  // namespace stw::plugin
