#include "runtime/plugin/emit.h"

#include "runtime/include/stwlab/detail/check_abi.h"

namespace stw::plugin {
namespace {

constexpr const char* kCompareWithGuard =
    "cmp %%fs:" STW_TEXT_OF(STW_GUARD_OFFSET) ", %%rsp\n\tjb %l0";
// The slow path stays one asm until describe_slow_paths() splits it, so that GCC puts nothing
// between its two instructions.
// stw_morestack preserves every register, and steps back as it returns.
const std::string kSkipRedZone = "lea -" STW_TEXT_OF(STW_RED_ZONE_BYTES) "(%%rsp), %%rsp";
const std::string kCallMorestack = "call *stw_morestack@GOTPCREL(%%rip)";
const std::string kSlowPath = kSkipRedZone + "\n\t" + kCallMorestack;
// check_abi.h gives the encoding of this instruction, on which the fault handler relies.
constexpr const char* kReadPollPage = "testl %%eax, stw_poll_page(%%rip)";
const std::string kFindThreadPoll = "movq stw_thread_poll@gottpoff(%%rip), %%r11\n\t";
// It gives the encoding of the last of these too.
const std::string kReadThroughThreadPoll =
    kFindThreadPoll + "movq %%fs:(%%r11), %%r11\n\ttestl %%eax, (%%r11)";
const std::string kTestThreadPoll =
    kFindThreadPoll + "testb $" STW_TEXT_OF(STW_ARMED_POLL) ", %%fs:(%%r11)\n\tjnz %l0";

// The asm has no operands. It clobbers the flags, as every x86 asm does, and %r11 if it names that.
// So GCC keeps other values in registers across a check as if it were not there.
void append_asm(basic_block block, const std::string& text, location_t where,
                tree target = NULL_TREE) {
  vec<tree, va_gc>* clobbers = nullptr;
  if (text.starts_with(kFindThreadPoll)) {
    vec_safe_push(clobbers, build_tree_list(NULL_TREE, build_string(sizeof "r11", "r11")));
  }
  vec<tree, va_gc>* labels = nullptr;
  if (target) vec_safe_push(labels, build_tree_list(NULL_TREE, target));
  gasm* statement = gimple_build_asm_vec(text.c_str(), nullptr, nullptr, clobbers, labels);
  gimple_asm_set_volatile(statement, true);
  gimple_set_location(statement, where);
  gimple_stmt_iterator end = gsi_last_bb(block);
  gsi_insert_after(&end, statement, GSI_NEW_STMT);
}

// Leaves only `text` in an asm, after which the stack pointer is `bytes_pushed` below its place.
void cut_asm(rtx_insn* instruction, const std::string& text, int bytes_pushed) {
  PATTERN(instruction) = copy_insn(PATTERN(instruction));
  ASM_OPERANDS_TEMPLATE(extract_asm_operands(PATTERN(instruction))) = ggc_strdup(text.c_str());
  add_args_size_note(instruction, bytes_pushed);
}

// Ends the block that `fast` leaves with `test`, which seldom jumps to a slow path.
void emit_test(edge fast, const std::string& test, location_t where) {
  // The slow path is a block of the function itself, so GCC's unwind tables cover it.
  basic_block slow = create_empty_bb(EXIT_BLOCK_PTR_FOR_FN(cfun)->prev_bb);
  add_bb_to_loop(slow, fast->src->loop_father);
  append_asm(fast->src, test, where, gimple_block_label(slow));
  append_asm(slow, kSlowPath, where);

  edge taken = make_edge(fast->src, slow, 0);
  taken->probability = profile_probability::very_unlikely();
  fast->probability = taken->probability.invert();
  slow->count = taken->count();
  make_single_succ_edge(slow, fast->dest, EDGE_FALLTHRU)->goto_locus = where;
}

}  // namespace

void emit_check(Check check, basic_block block, location_t where) {
  edge onward = split_block_after_labels(block);
  switch (check) {
    case Check::kPage: return append_asm(block, kReadPollPage, where);
    case Check::kThread: return append_asm(block, kReadThroughThreadPoll, where);
    case Check::kGuard: return emit_test(onward, kCompareWithGuard, where);
    case Check::kReturn: return emit_test(onward, kTestThreadPoll, where);
  }
}

// The step over the red zone is described as if it pushed arguments that the callee pops. GCC then
// adjusts the unwind tables only where the frame is found from the stack pointer. A CFI directive
// in the asm could not tell those functions from the ones that use a frame pointer.
void describe_slow_paths() {
  for (rtx_insn* call = get_insns(); call; call = NEXT_INSN(call)) {
    rtx assembly = NONJUMP_INSN_P(call) ? extract_asm_operands(PATTERN(call)) : NULL_RTX;
    if (!assembly || ASM_OPERANDS_TEMPLATE(assembly) != kSlowPath) continue;
    cut_asm(emit_copy_of_insn_after(call, PREV_INSN(call)), kSkipRedZone, STW_RED_ZONE_BYTES);
    cut_asm(call, kCallMorestack, 0);
  }
}

}  // namespace stw::plugin
