#include "runtime/plugin/thread_ties.h"

#include "runtime/plugin/runtime_calls.h"
#include "runtime/plugin/types.h"
#include "runtime/plugin/unchecked.h"

#include <gimple-walk.h>

namespace stw::plugin {
namespace {

// These name the thread, keep state in it, or run the program's code under the loader's lock.
const std::set<std::string> kThreadFunctions = {"pthread_self",
                                                "thrd_current",
                                                "gettid",
                                                "pthread_getspecific",
                                                "pthread_setspecific",
                                                "tss_get",
                                                "tss_set",
                                                "uselocale",
                                                "pthread_sigmask",
                                                "sigprocmask",
                                                "sigaltstack",
                                                "dlopen",
                                                "dlmopen",
                                                "dlclose",
                                                "dlerror"};
constexpr const char* kFindErrno = "stw_errno_location";
const std::set<std::string> kStackMakers = {"makecontext", "make_fcontext"};

// Empty unless `statement` is a direct call.
std::string called_symbol(const gimple* statement) {
  tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
  if (!callee) return {};
  const char* name = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(callee));
  // GCC puts a star in front of a name that is to be written out as it is.
  return name[0] == '*' ? name + 1 : name;
}

bool is_openmp(const std::string& name) {
  return name.starts_with("GOMP_") || name.starts_with("omp_");
}

// The standard library's thread-local variables do not count: the runtime carries their values from
// thread to thread.
tree find_thread_local(tree* node, int*, void*) {
  const bool found = VAR_P(*node) && DECL_THREAD_LOCAL_P(*node) && !DECL_ARTIFICIAL(*node) &&
                     !is_in_standard_library(*node);
  return found ? *node : NULL_TREE;
}

bool mentions_thread_local(gimple* statement) {
  walk_stmt_info walk = {};
  return walk_gimple_op(statement, find_thread_local, &walk) != NULL_TREE;
}

// The value of errno follows a goroutine, but its address does not. So the address may be used
// only to load or store, before the next call or branch.
bool keeps_address_of_errno(gimple_stmt_iterator at) {
  tree address = gimple_call_lhs(gsi_stmt(at));
  if (!address) return false;
  if (TREE_CODE(address) != SSA_NAME) return true;
  const auto goes_through_it = [address](tree operand) {
    return TREE_CODE(operand) == MEM_REF && TREE_OPERAND(operand, 0) == address;
  };
  unsigned accesses = 0;
  for (gsi_next(&at); !gsi_end_p(at) && !is_gimple_call(gsi_stmt(at)); gsi_next(&at)) {
    const gimple* next = gsi_stmt(at);
    if (!gimple_assign_single_p(next)) continue;
    if (goes_through_it(gimple_assign_lhs(next)) || goes_through_it(gimple_assign_rhs1(next))) {
      ++accesses;
    }
  }
  return accesses != num_imm_uses(address);
}

bool depends_on_thread(gimple_stmt_iterator at) {
  const std::string callee = called_symbol(gsi_stmt(at));
  // Under a sanitizer every address is passed to a checking function, which would look like keeping
  // it.
  if (callee == kFindErrno) return flag_sanitize == 0 && keeps_address_of_errno(at);
  return kThreadFunctions.contains(callee) || is_openmp(callee) ||
         mentions_thread_local(gsi_stmt(at));
}

bool block_depends_on_thread(basic_block block) {
  for (gphi_iterator at = gsi_start_phis(block); !gsi_end_p(at); gsi_next(&at)) {
    for (unsigned i = 0; i < gimple_phi_num_args(at.phi()); ++i) {
      tree argument = gimple_phi_arg_def(at.phi(), i);
      if (walk_tree(&argument, find_thread_local, nullptr, nullptr)) return true;
    }
  }
  for (auto at = gsi_start_nondebug_bb(block); !gsi_end_p(at); gsi_next_nondebug(&at)) {
    if (depends_on_thread(at)) return true;
  }
  return false;
}

void refuse_own_stacks(basic_block block) {
  for (auto at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
    if (const std::string callee = called_symbol(gsi_stmt(at)); kStackMakers.contains(callee)) {
      error_at(gimple_location(gsi_stmt(at)),
               "stwlab: %qs makes a stack on which no collector looks for roots; start a goroutine "
               "with %<stw::go%> instead",
               callee.c_str());
    }
  }
}

// The tie goes at the entry, since GCC may work out a thread's address long before it is used.
void tie_at_entry(function* current) {
  gcall* call = call_runtime("stw_tie_to_thread", void_type_node, {});
  gimple_set_location(call, DECL_SOURCE_LOCATION(current->decl));
  gsi_insert_on_edge_immediate(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(current)), call);
  mark_virtual_operands_for_renaming(current);
  cgraph_edge::rebuild_edges();
}

class ThreadTies : public gimple_opt_pass {
 public:
  ThreadTies()
      : gimple_opt_pass(
            {GIMPLE_PASS, "stwties", OPTGROUP_NONE, TV_NONE, PROP_cfg | PROP_ssa, 0, 0, 0, 0}, g) {}

  bool gate(function* current) override { return gets_checks(current->decl); }

  unsigned execute(function* current) override {
    bool ties = false;
    basic_block block;
    FOR_EACH_BB_FN(block, current) {
      refuse_own_stacks(block);
      ties = ties || block_depends_on_thread(block);
    }
    if (!ties) return 0;
    tie_at_entry(current);
    return TODO_update_ssa_only_virtuals;
  }
};

}  // namespace

bool uses_errno() {
  basic_block block;
  FOR_EACH_BB_FN(block, cfun) {
    for (auto at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
      if (called_symbol(gsi_stmt(at)) == kFindErrno) return true;
    }
  }
  return false;
}

opt_pass* make_thread_ties_pass() { return new ThreadTies; }

}  // namespace stw::plugin
