// Most barriers are a test in front of the store:
//
//   if (__builtin_object_size(address, 0) == -1 && stw_marking) preserve what is at the address;
//   the store;
//
// GCC decides the first half after inlining. It knows the size only of a global, a local of this
// goroutine's or a block from malloc, and none of those needs the barrier. So the barrier vanishes
// from code such as an iterator's increment, and the iterator can live in a register.
//
// A signal can stop the goroutine between the test and the store, and marking can begin then. That
// is harmless if the writer has already read whatever it still wants of the old contents, for that
// is in the snapshot of its own stack. An atomic store, an exchange and a memmove give no such
// assurance, so the runtime does those whole, where no signal stops it.

#include "runtime/plugin/barrier.h"

#include "runtime/plugin/runtime_calls.h"

#include <gimple-predict.h>

namespace stw::plugin {
namespace {

// Statements, in order. GCC must not warn about them: the place may never have been written.
struct Steps {
  void add(gimple* step) {
    suppress_warning(step);
    gimple_seq_add_stmt(&sequence, step);
  }

  tree evaluate(tree expression) {
    if (is_gimple_val(expression)) return expression;
    tree value = create_tmp_reg(TYPE_MAIN_VARIANT(TREE_TYPE(expression)));
    suppress_warning(value);
    add(gimple_build_assign(value, expression));
    return value;
  }

  tree result_of(gcall* call) {
    tree value = create_tmp_reg(gimple_call_return_type(call));
    gimple_call_set_lhs(call, value);
    add(call);
    return value;
  }

  gimple_seq sequence = nullptr;
};

tree marking_flag() {
  tree name = get_identifier("stw_marking");
  if (const symtab_node* declared = symtab_node::get_for_asmname(name)) return declared->decl;
  tree flag = build_decl(BUILTINS_LOCATION, VAR_DECL, name, boolean_type_node);
  SET_DECL_ASSEMBLER_NAME(flag, name);
  DECL_EXTERNAL(flag) = true;
  TREE_PUBLIC(flag) = true;
  varpool_node::get_create(flag);
  return flag;
}

tree read_marking_flag(Steps& steps) {
  tree flag = marking_flag();
  TREE_ADDRESSABLE(flag) = true;
  tree address = build_fold_addr_expr(flag);
  // GCC optimises better around a volatile read, but ThreadSanitizer takes one for a race.
  if (flag_sanitize & SANITIZE_THREAD) {
    return steps.result_of(gimple_build_call(builtin_decl_explicit(BUILT_IN_ATOMIC_LOAD_1), 2,
                                             address,
                                             build_int_cst(integer_type_node, MEMMODEL_RELAXED)));
  }
  tree read = build2(MEM_REF, unsigned_char_type_node, address,
                     build_int_cst(build_pointer_type(unsigned_char_type_node), 0));
  TREE_THIS_VOLATILE(read) = true;
  return steps.evaluate(read);
}

// Puts `steps` and then `if (value COMPARISON other) {}` in front of `statement`. Returns the empty
// block.
basic_block branch_before(gimple* statement, Steps steps, tree_code comparison, tree value,
                          tree other) {
  basic_block before = gimple_bb(statement);
  gcond* test = gimple_build_cond(comparison, value, other, NULL_TREE, NULL_TREE);
  steps.add(test);
  gimple_stmt_iterator at = gsi_for_stmt(statement);
  gsi_insert_seq_before(&at, steps.sequence, GSI_SAME_STMT);
  edge skip = split_block(before, test);
  skip->flags = EDGE_FALSE_VALUE;
  skip->probability = profile_probability::uninitialized();

  basic_block body = create_empty_bb(before);
  add_bb_to_loop(body, before->loop_father);
  make_edge(before, body, EDGE_TRUE_VALUE);
  make_single_succ_edge(body, skip->dest, EDGE_FALLTHRU);
  return body;
}

void append(basic_block block, const Steps& steps) {
  gimple_stmt_iterator end = gsi_last_bb(block);
  gsi_insert_seq_after(&end, steps.sequence, GSI_NEW_STMT);
}

// Puts the two tests in front of `statement`, with `preserve` as their body.
void test_before(gimple* statement, Steps find_address, tree address, const Steps& preserve) {
  tree size = find_address.result_of(gimple_build_call(builtin_decl_explicit(BUILT_IN_OBJECT_SIZE),
                                                       2, address, integer_zero_node));
  basic_block unknown_object =
      branch_before(statement, find_address, EQ_EXPR, size, build_all_ones_cst(TREE_TYPE(size)));

  // The second test needs a statement to go in front of.
  gimple* end = gimple_build_nop();
  Steps placeholder;
  placeholder.add(end);
  append(unknown_object, placeholder);

  Steps read;
  tree marking = read_marking_flag(read);
  basic_block slow = branch_before(end, read, NE_EXPR, marking, build_zero_cst(TREE_TYPE(marking)));
  Steps unlikely;
  unlikely.add(gimple_build_predict(PRED_COLD_LABEL, NOT_TAKEN));
  append(slow, unlikely);
  append(slow, preserve);
}

void preserve_bytes_before(gimple* statement, Steps find_address, tree address, tree bytes) {
  Steps preserve;
  tree size = preserve.evaluate(fold_convert(size_type_node, bytes));
  preserve.add(call_runtime("stw_preserve_words", void_type_node, {unshare_expr(address), size}));
  test_before(statement, find_address, unshare_expr(address), preserve);
}

// In `*place = f()` for a struct, the call is the store. Marking may begin while it runs, so the
// result goes to a temporary. Returns the assignment that then stores it, or `call` itself if the
// result is constructed in place or the call never returns.
gimple* separate_store(gcall* call) {
  tree place = gimple_call_lhs(call);
  if (TREE_ADDRESSABLE(TREE_TYPE(place)) || gimple_call_return_slot_opt_p(call)) return call;
  edge onward = stmt_ends_bb_p(call) ? find_fallthru_edge(gimple_bb(call)->succs) : nullptr;
  if (stmt_ends_bb_p(call) && !onward) return call;

  tree result = create_tmp_var(TREE_TYPE(place));
  gimple_call_set_lhs(call, result);
  gassign* store = gimple_build_assign(place, result);
  gimple_set_location(store, gimple_location(call));
  if (onward) {
    gsi_insert_on_edge_immediate(onward, store);
  } else {
    gimple_stmt_iterator at = gsi_for_stmt(call);
    gsi_insert_after(&at, store, GSI_SAME_STMT);
  }
  return store;
}

void guard_assignment(gimple* statement) {
  if (auto* call = dyn_cast<gcall*>(statement)) statement = separate_store(call);
  tree place = gimple_get_lhs(statement);
  // A bit-field has no address, so the barrier covers the object that holds it.
  if (TREE_CODE(place) == COMPONENT_REF && DECL_BIT_FIELD_TYPE(TREE_OPERAND(place, 1))) {
    place = TREE_OPERAND(place, 0);
  }
  Steps find_address;
  tree address = find_address.evaluate(build_fold_addr_expr(unshare_expr(place)));
  if (!POINTER_TYPE_P(TREE_TYPE(place))) {
    return preserve_bytes_before(statement, find_address, address,
                                 TYPE_SIZE_UNIT(TREE_TYPE(place)));
  }
  // A lone pointer goes by value, so that its address does not escape.
  Steps preserve;
  tree old = unshare_expr(place);
  suppress_warning(old);
  preserve.add(call_runtime("stw_preserve_pointer", void_type_node, {preserve.evaluate(old)}));
  test_before(statement, find_address, address, preserve);
}

// The runtime's function takes the first `count` arguments of the built-in, and returns the same.
void hand_to_runtime(gimple* call, const char* name, unsigned count) {
  std::vector<tree> arguments;
  arguments.reserve(count);
  for (unsigned i = 0; i < count; ++i) arguments.push_back(gimple_call_arg(call, i));
  gcall* replacement = call_runtime(name, gimple_call_return_type(as_a<gcall*>(call)), arguments);
  gimple_call_set_lhs(replacement, gimple_call_lhs(call));
  gimple_stmt_iterator at = gsi_for_stmt(call);
  gsi_replace(&at, replacement, true);
}

}  // namespace

void add_barrier(gimple* statement, Overwrite kind) {
  switch (kind) {
    case Overwrite::kAssignment: return guard_assignment(statement);
    case Overwrite::kBytes:
      return preserve_bytes_before(statement, {}, gimple_call_arg(statement, 0),
                                   gimple_call_arg(statement, 2));
    case Overwrite::kCompareExchange:
      return preserve_bytes_before(statement, {}, gimple_call_arg(statement, 0),
                                   TYPE_SIZE_UNIT(ptr_type_node));
    case Overwrite::kUntypedMove: return hand_to_runtime(statement, "stw_move_untyped", 3);
    case Overwrite::kAtomicStore: return hand_to_runtime(statement, "stw_store_pointer", 3);
    case Overwrite::kExchange: return hand_to_runtime(statement, "stw_exchange_pointer", 2);
  }
}

}  // namespace stw::plugin
