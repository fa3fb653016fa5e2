#include "runtime/plugin/raw_stores.h"

#include "runtime/plugin/heap_types.h"
#include "runtime/plugin/types.h"

#include <gimple-predict.h>

namespace stw::plugin {
namespace {

bool is_raw_heap_pointer(tree type) {
  return POINTER_TYPE_P(type) && is_heap_type(essence(TREE_TYPE(type)));
}

// What has a Ptr too is copied member by member, so the store is of something that has none.
bool holds_raw_heap_pointer(tree type) {
  return has_part(type, is_raw_heap_pointer) && !has_part(type, is_barriered_pointer);
}

// GCC may have moved a cast to void* ahead of the arithmetic that gives the address.
bool points_to_raw_heap_pointer(tree address) {
  if (holds_raw_heap_pointer(TREE_TYPE(TREE_TYPE(address)))) return true;
  gimple* definition = TREE_CODE(address) == SSA_NAME ? SSA_NAME_DEF_STMT(address) : nullptr;
  return definition && is_gimple_assign(definition) &&
         gimple_assign_rhs_code(definition) == POINTER_PLUS_EXPR &&
         points_to_raw_heap_pointer(gimple_assign_rhs1(definition));
}

bool writes_raw_heap_pointer(tree place) {
  // A short memcpy or memset may have become a store of bytes by now.
  const bool is_folded_copy = TREE_CODE(place) == MEM_REF && get_alias_set(place) == 0;
  return holds_raw_heap_pointer(TREE_TYPE(place)) ||
         (is_folded_copy && points_to_raw_heap_pointer(TREE_OPERAND(place, 0)));
}

bool needs_barrier(tree place) {
  if (!place || TREE_CODE(place) == SSA_NAME || !writes_raw_heap_pointer(place)) return false;
  // A variable that is named is a global, or is on this goroutine's own stack.
  tree base = get_base_address(place);
  if (!base || TREE_CODE(base) != MEM_REF) return false;
  if (int_size_in_bytes(TREE_TYPE(place)) <= 0) return false;
  tree through = TREE_OPERAND(base, 0);
  if (TREE_CODE(through) == ADDR_EXPR || TREE_CODE(through) == RESULT_DECL) return false;
  if (DECL_CONSTRUCTOR_P(cfun->decl) && through == DECL_ARGUMENTS(cfun->decl)) return false;
  // Such as the end of a std::vector<double>, in a program that also has doubles on the heap.
  const bool is_library_cursor =
      TREE_CODE(place) == COMPONENT_REF && is_in_standard_library(TREE_OPERAND(place, 1)) &&
      name_of(TREE_OPERAND(place, 1)).starts_with("_M_") && POINTER_TYPE_P(TREE_TYPE(place)) &&
      ARITHMETIC_TYPE_P(TREE_TYPE(TREE_TYPE(place)));
  return !is_library_cursor;
}

bool copies_raw_heap_pointers(gimple* statement) {
  if (!gimple_call_builtin_p(statement, BUILT_IN_MEMMOVE) &&
      !gimple_call_builtin_p(statement, BUILT_IN_MEMCPY) &&
      !gimple_call_builtin_p(statement, BUILT_IN_MEMSET)) {
    return false;
  }
  return points_to_raw_heap_pointer(gimple_call_arg(statement, 0));
}

tree known_symbol(const char* name) {
  const symtab_node* node = symtab_node::get_for_asmname(get_identifier(name));
  return node ? node->decl : NULL_TREE;
}

gcall* call_runtime(const char* name, tree first, tree second = NULL_TREE) {
  tree function = known_symbol(name);
  if (!function) {
    function = build_fn_decl(
        name, build_function_type_list(void_type_node, ptr_type_node,
                                       second ? size_type_node : NULL_TREE, NULL_TREE));
    SET_DECL_ASSEMBLER_NAME(function, get_identifier(name));
    cgraph_node::get_create(function);
  }
  return second ? gimple_build_call(function, 2, first, second)
                : gimple_build_call(function, 1, first);
}

gimple* read_marking_flag(tree result) {
  constexpr const char* kName = "stw_marking";
  tree flag = known_symbol(kName);
  if (!flag) {
    flag = build_decl(BUILTINS_LOCATION, VAR_DECL, get_identifier(kName), boolean_type_node);
    SET_DECL_ASSEMBLER_NAME(flag, DECL_NAME(flag));
    DECL_EXTERNAL(flag) = true;
    TREE_PUBLIC(flag) = true;
    varpool_node::get_create(flag);
  }
  TREE_ADDRESSABLE(flag) = true;
  tree address = build_fold_addr_expr(flag);
  // GCC optimises better around a volatile read, but ThreadSanitizer takes one for a race.
  if (flag_sanitize & SANITIZE_THREAD) {
    gcall* load = gimple_build_call(builtin_decl_explicit(BUILT_IN_ATOMIC_LOAD_1), 2, address,
                                    build_int_cst(integer_type_node, MEMMODEL_RELAXED));
    gimple_call_set_lhs(load, result);
    return load;
  }
  tree read = build2(MEM_REF, TREE_TYPE(result), address,
                     build_int_cst(build_pointer_type(TREE_TYPE(result)), 0));
  TREE_THIS_VOLATILE(read) = true;
  return gimple_build_assign(result, read);
}

// A lone pointer goes by value, so that a local which is only swapped can still live in a register.
gimple_seq hand_over_old_contents(gimple* statement) {
  gimple_seq steps = nullptr;
  const auto add = [&](gimple* step) {
    suppress_warning(step);  // the place may never have been written
    gimple_seq_add_stmt(&steps, step);
  };
  const auto evaluate = [&](tree expression) {
    tree value = create_tmp_reg(TYPE_MAIN_VARIANT(TREE_TYPE(expression)));
    suppress_warning(value);
    add(gimple_build_assign(value, expression));
    return value;
  };
  if (copies_raw_heap_pointers(statement)) {
    add(call_runtime("stw_preserve_words", unshare_expr(gimple_call_arg(statement, 0)),
                     gimple_call_arg(statement, 2)));
  } else if (tree place = unshare_expr(gimple_get_lhs(statement));
             POINTER_TYPE_P(TREE_TYPE(place))) {
    suppress_warning(place);
    add(call_runtime("stw_preserve_pointer", evaluate(place)));
  } else {
    add(call_runtime("stw_preserve_words", evaluate(build_fold_addr_expr(place)),
                     fold_convert(size_type_node, TYPE_SIZE_UNIT(TREE_TYPE(place)))));
  }
  return steps;
}

// Marking may begin between the test and the store. But a writer that still wants the old pointer
// has read it by then, so it is in the snapshot of the writer's own stack.
void insert_barrier(gimple* statement) {
  basic_block before = gimple_bb(statement);
  gimple_stmt_iterator at = gsi_for_stmt(statement);
  tree marking = create_tmp_reg(unsigned_char_type_node);
  gsi_insert_before(&at, read_marking_flag(marking), GSI_SAME_STMT);
  gcond* test =
      gimple_build_cond(NE_EXPR, marking, build_zero_cst(TREE_TYPE(marking)), NULL_TREE, NULL_TREE);
  gsi_insert_before(&at, test, GSI_SAME_STMT);
  edge fast = split_block(before, test);
  fast->flags = EDGE_FALSE_VALUE;
  fast->probability = profile_probability::uninitialized();

  basic_block slow = create_empty_bb(before);
  add_bb_to_loop(slow, before->loop_father);
  make_edge(before, slow, EDGE_TRUE_VALUE);
  make_single_succ_edge(slow, fast->dest, EDGE_FALLTHRU);
  gimple_stmt_iterator inside = gsi_start_bb(slow);
  gsi_insert_after(&inside, gimple_build_predict(PRED_COLD_LABEL, NOT_TAKEN), GSI_NEW_STMT);
  gsi_insert_seq_after(&inside, hand_over_old_contents(statement), GSI_NEW_STMT);
}

class RawStores : public gimple_opt_pass {
 public:
  RawStores()
      : gimple_opt_pass({GIMPLE_PASS, "stwraw", OPTGROUP_NONE, TV_NONE, PROP_cfg, 0, 0, 0, 0}, g) {}

  // Ours have their own barriers, or write only to fresh memory.
  bool gate(function* current) override {
    return has_heap_types() && !is_in_our_namespace(current->decl, "gc") &&
           !is_in_our_namespace(current->decl, "detail");
  }

  unsigned execute(function* current) override {
    std::vector<gimple*> stores;
    basic_block block;
    FOR_EACH_BB_FN(block, current) {
      for (auto at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
        gimple* statement = gsi_stmt(at);
        if (gimple_clobber_p(statement)) continue;
        if (copies_raw_heap_pointers(statement) || needs_barrier(gimple_get_lhs(statement))) {
          stores.push_back(statement);
        }
      }
    }
    if (stores.empty()) return 0;
    free_dominance_info(CDI_DOMINATORS);
    for (gimple* store : stores) insert_barrier(store);
    cgraph_edge::rebuild_edges();
    return 0;
  }
};

}  // namespace

opt_pass* make_raw_stores_pass() { return new RawStores; }

}  // namespace stw::plugin
