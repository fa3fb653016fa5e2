#include "runtime/plugin/announcements.h"

#include "runtime/plugin/front_end.h"
#include "runtime/plugin/source.h"
#include "runtime/plugin/types.h"

namespace stw::plugin {
namespace {

// Scanning a smaller global takes less time than stepping over it.
constexpr HOST_WIDE_INT kSmallestSkippedBytes = 256;

// The runtime's functions to call at load time.
std::set<std::string> announcers;

bool turns_pointer_to_integer(tree expression) {
  tree type = TREE_TYPE(expression);
  tree operand = TREE_OPERAND(expression, 0);
  return type && INTEGRAL_TYPE_P(type) && TYPE_PRECISION(type) >= POINTER_SIZE &&
         TREE_TYPE(operand) && TREE_CODE(TREE_TYPE(operand)) == POINTER_TYPE &&
         !TREE_CONSTANT(operand);
}

// Writes a detail::PlainGlobal for `variable`, if a collector may skip it.
void describe_global(tree variable) {
  if (!TREE_ASM_WRITTEN(variable) || DECL_EXTERNAL(variable) || DECL_THREAD_LOCAL_P(variable) ||
      TREE_READONLY(variable) || DECL_ARTIFICIAL(variable)) {
    return;
  }
  const HOST_WIDE_INT bytes = int_size_in_bytes(TREE_TYPE(variable));
  if (bytes < kSmallestSkippedBytes) return;
  const Contents contents = contents_of(TREE_TYPE(variable));
  if (contents == Contents::kPointers) return;
  fputs("\t.pushsection stw_plain_globals,\"aw\",@progbits\n\t.balign 8\n\t.quad ", asm_out_file);
  assemble_name(asm_out_file, IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(variable)));
  fprintf(asm_out_file, ", %ld, %d\n\t.popsection\n", bytes, static_cast<int>(contents));
}

}  // namespace

void note_what_to_announce(tree function) {
  // The libraries cast pointers only to hash, order and align them, and never keep one that way.
  // A std::bit_cast is the exception, since it does what the program asked for.
  const bool is_library =
      is_in_standard_library(function) || is_in_our_namespace(function, "detail");
  for_each_expression(function, [&](tree expression) {
    const bool casts = is_bit_cast(expression) || (CONVERT_EXPR_P(expression) && !is_library);
    if (casts && turns_pointer_to_integer(expression)) announcers.insert("stw_note_pointer_casts");
    if (tree callee = callee_of(expression); callee && name_of(callee).starts_with("GC_")) {
      announcers.insert("stw_note_heap_use");
    }
  });
}

void write_announcements() {
  if (!asm_out_file || seen_error()) return;
  for (const std::string& announcer : announcers) {
    fprintf(asm_out_file, STW_CALL_AT_LOAD("%s"), announcer.c_str());
  }
  varpool_node* variable;
  FOR_EACH_VARIABLE(variable) {
    if (!variable->alias) describe_global(variable->decl);
  }
}

}  // namespace stw::plugin
