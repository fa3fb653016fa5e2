#include "runtime/plugin/allocations.h"

#include "runtime/plugin/front_end.h"
#include "runtime/plugin/source.h"
#include "runtime/plugin/types.h"

namespace stw::plugin {
namespace {

bool is_c_function(tree function, std::initializer_list<std::string_view> names) {
  return has_c_linkage(function) && std::ranges::count(names, name_of(function)) != 0;
}

// The global operator new or delete, in a form that takes no argument of the program's own.
bool is_replaceable_operator(tree function) {
  const MemoryOperator kind = global_memory_operator(function);
  if (kind == MemoryOperator::kNone || stdarg_p(TREE_TYPE(function))) return false;
  return std::ranges::all_of(later_parameters(function), [kind](tree parameter) {
    tree type = TREE_CODE(parameter) == REFERENCE_TYPE ? target_of(parameter) : essence(parameter);
    if (type == essence(size_type_node)) return kind == MemoryOperator::kDelete;
    tree name = TYPE_IDENTIFIER(type);
    return name && (id_equal(name, "nothrow_t") || id_equal(name, "align_val_t"));
  });
}

bool is_allocator(tree function) {
  return is_c_function(function, {"malloc", "calloc", "realloc", "aligned_alloc"}) ||
         (global_memory_operator(function) == MemoryOperator::kNew &&
          is_replaceable_operator(function));
}

// A new-expression and the standard library make objects of the type that they cast to. Other code
// may cast to a header, and keep anything behind it, so only floating point is taken at its word.
Contents contents_shown(tree function, tree call, tree type) {
  const bool trusted = CALL_FROM_NEW_OR_DELETE_P(call) || is_in_standard_library(function);
  return trusted || FLOAT_TYPE_P(essence(type)) ? contents_of(type) : Contents::kPointers;
}

// Sends `call` past the wrapper that would make its block a root, if the contents allow that.
void spare(tree call, Contents contents) {
  tree callee = callee_of(call);
  const std::string symbol = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(callee));
  // These are the symbols of the plain operator new and operator new[].
  const bool is_plain_new = symbol == "_Znwm" || symbol == "_Znam";
  tree replacement = NULL_TREE;
  if (contents == Contents::kNoPointers) {
    replacement = redirect(call, "__real_" + symbol);
  } else if (contents == Contents::kIntegers && is_plain_new) {
    replacement = redirect(call, "stw_integers" + symbol);
  }
  // GCC optimises better if it still knows that nothing else points into the block.
  if (replacement) DECL_IS_MALLOC(replacement) = DECL_IS_MALLOC(callee);
}

}  // namespace

void spare_pointer_free_blocks(tree function) {
  for (const TypedBlock& block : typed_blocks(function, is_allocator)) {
    Contents most = Contents::kNoPointers;
    for (tree type : block.types) most = std::max(most, contents_shown(function, block.call, type));
    spare(block.call, most);
  }
}

void refuse_replaced_allocator(tree function) {
  if (!is_replaceable_operator(function) &&
      !is_c_function(function, {"malloc", "calloc", "realloc", "free"})) {
    return;
  }
  error_at(DECL_SOURCE_LOCATION(function),
           "stwlab: %qD cannot be replaced in checked code, which exports nothing, so libraries "
           "would go on calling the original; make it a member of the classes that need it, or "
           "move it to an unchecked shared library",
           function);
}

}  // namespace stw::plugin
