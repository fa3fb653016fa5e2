// The GCC plug-in that makes ordinary C and C++ preemptible. See docs/instrumentation.md.

#include "runtime/plugin/allocations.h"
#include "runtime/plugin/announcements.h"
#include "runtime/plugin/casts.h"
#include "runtime/plugin/disguises.h"
#include "runtime/plugin/front_end.h"
#include "runtime/plugin/heap_types.h"
#include "runtime/plugin/hideouts.h"
#include "runtime/plugin/keep_alive.h"
#include "runtime/plugin/link_conflicts.h"
#include "runtime/plugin/options.h"
#include "runtime/plugin/overwrites.h"
#include "runtime/plugin/polls.h"
#include "runtime/plugin/raw_stores.h"
#include "runtime/plugin/runtime_calls.h"
#include "runtime/plugin/thread_ties.h"
#include "runtime/plugin/types.h"
#include "runtime/plugin/unchecked.h"

#include <plugin-version.h>

// GCC loads no plug-in without this symbol.
int plugin_is_GPL_compatible;

namespace stw::plugin {
namespace {

Options options;

// Runs after inlining and vectorisation, so checked code is optimised as unchecked code is.
class InsertChecks : public gimple_opt_pass {
 public:
  InsertChecks()
      : gimple_opt_pass(
            {GIMPLE_PASS, "stwcheck", OPTGROUP_NONE, TV_NONE, PROP_cfg | PROP_ssa, 0, 0, 0, 0}, g) {
  }

  bool gate(function* current) override {
    // The runtime loads no file whose probe lacks its check, and calls the probe only then.
    if (options.baseline) {
      return DECL_NAME(current->decl) != NULL_TREE &&
             id_equal(DECL_NAME(current->decl), "stw_probe");
    }
    return gets_checks(current->decl);
  }

  unsigned execute(function* current) override {
    if (options.poll) insert_polls(*options.poll, options.spacing);
    free_dominance_info(CDI_DOMINATORS);
    emit_check(Check::kGuard, split_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(current))),
               DECL_SOURCE_LOCATION(current->decl));
    loops_state_set(LOOPS_NEED_FIXUP);
    return 0;
  }
};

// Runs on unchecked functions too, since a signal can stop them and an allocation can collect.
class KeepBasesAlive : public gimple_opt_pass {
 public:
  KeepBasesAlive()
      : gimple_opt_pass(
            {GIMPLE_PASS, "stwkeep", OPTGROUP_NONE, TV_NONE, PROP_cfg | PROP_ssa, 0, 0, 0, 0}, g) {}

  unsigned execute(function*) override {
    keep_bases_alive();
    return 0;
  }
};

// Runs when no instruction will be moved or copied any more.
class DescribeSlowPaths : public rtl_opt_pass {
 public:
  DescribeSlowPaths()
      : rtl_opt_pass({RTL_PASS, "stwunwind", OPTGROUP_NONE, TV_NONE, 0, 0, 0, 0, 0}, g) {}

  unsigned execute(function*) override {
    describe_slow_paths();
    return 0;
  }
};

void insert_pass(const char* plugin, opt_pass* pass, const char* before) {
  register_pass_info place = {pass, before, 1, PASS_POS_INSERT_BEFORE};
  register_callback(plugin, PLUGIN_PASS_MANAGER_SETUP, nullptr, &place);
}

void review_thread_locals() {
  varpool_node* variable;
  FOR_EACH_VARIABLE(variable) {
    tree declaration = variable->decl;
    if (!DECL_THREAD_LOCAL_P(declaration) || DECL_ARTIFICIAL(declaration)) continue;
    if (is_in_standard_library(declaration)) {
      // These are std::call_once's, and the runtime carries their values between threads. This
      // model reaches them through %fs each time, where the default keeps an address.
      set_decl_tls_model(declaration, TLS_MODEL_INITIAL_EXEC);
    } else if (!options.allow_thread_local) {
      warning_at(
          DECL_SOURCE_LOCATION(declaration), 0,
          "stwlab: %qD belongs to a thread, so each goroutine that uses it keeps a thread of "
          "its own and switches slowly; keep it in a local variable instead",
          declaration);
    }
  }
}

void on_attributes(void*, void*) { register_unchecked_attribute(); }

void on_function_parsed(void* declaration, void*) {
  tree function = static_cast<tree>(declaration);
  if (seen_error()) return;
  note_what_to_announce(function);
  if (options.program) return;
  refuse_replaced_allocator(function);
  note_casts(function);
  spare_pointer_free_blocks(function);
  add_barriers_to_overwrites(function);
  forget_folded_expressions();
}

void on_file_compiled(void*, void*) { write_announcements(); }

void on_file_parsed(void*, void*) {
  keep_unchecked_functions_apart();
  if (options.program) return;
  review_thread_locals();
  check_heap_types();
  declare_heap_use(has_heap_types(), options.no_heap_elsewhere);
  refuse_thread_local_pointers();
  refuse_packed_pointers();
  check_addresses_in_integers();
}

}  // namespace
}  // namespace stw::plugin

int plugin_init(plugin_name_args* arguments, plugin_gcc_version* version) {
  using namespace stw::plugin;
  // GCC's default check also compares the configure line, which a mere repackaging changes.
  if (strcmp(version->basever, gcc_version.basever) != 0 ||
      strcmp(version->datestamp, gcc_version.datestamp) != 0) {
    error("stwlab: the plug-in was built for GCC %s (%s); rebuild stwlab with this compiler",
          gcc_version.basever, gcc_version.datestamp);
    return 1;
  }
  if (flag_lto) error("stwlab: %<-flto%> would drop every check; compile with %<-fno-lto%>");
  options = parse_options(*arguments);

  const char* name = arguments->base_name;
  keep_runtime_declarations(name);
  register_callback(name, PLUGIN_ATTRIBUTES, on_attributes, nullptr);
  register_callback(name, PLUGIN_PRE_GENERICIZE, on_function_parsed, nullptr);
  register_callback(name, PLUGIN_FINISH_UNIT, on_file_compiled, nullptr);
  register_callback(name, PLUGIN_ALL_IPA_PASSES_START, on_file_parsed, nullptr);
  if (!options.program) {
    insert_pass(name, make_raw_stores_pass(options.no_heap_elsewhere), "ssa");
    insert_pass(name, make_thread_ties_pass(), "optimized");
  }
  insert_pass(name, new InsertChecks, "optimized");
  insert_pass(name, new KeepBasesAlive, "optimized");
  insert_pass(name, new DescribeSlowPaths, "shorten");
  return 0;
}
