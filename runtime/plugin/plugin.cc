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
#include "runtime/plugin/patch_sites.h"
#include "runtime/plugin/return_polls.h"

// GCC loads no plug-in without this symbol.
int plugin_is_GPL_compatible;

namespace stw::plugin {
namespace {

Options options;
bool gets_patch_sites;  // the function that is being compiled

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
    // A site may land between finding the address of errno and using it, where a goroutine must not
    // change threads. Polls are placed early enough to keep clear of that.
    gets_patch_sites = options.patch_sites && !uses_errno();
    if (options.patch_sites && !gets_patch_sites)
      insert_polls(Check::kGuard, STWLAB_DEFAULT_POLL_SPACING);
    if (options.poll) insert_polls(*options.poll, options.spacing);
    free_dominance_info(CDI_DOMINATORS);
    if (options.poll == Check::kThread) poll_returns();
    emit_check(Check::kGuard, split_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(current))),
               DECL_SOURCE_LOCATION(current->decl));
    loops_state_set(LOOPS_NEED_FIXUP);
    return 0;
  }
};

// A pass that is one call, for every function.
template <class Kind>
class Step : public Kind {
 public:
  Step(const char* dump_name, void (*step)())
      : Kind({kIsRtl ? RTL_PASS : GIMPLE_PASS, dump_name, OPTGROUP_NONE, TV_NONE, 0, 0, 0, 0, 0},
             g),
        step_(step) {}

  unsigned execute(function*) override {
    step_();
    return 0;
  }

 private:
  static constexpr bool kIsRtl = std::is_same_v<Kind, rtl_opt_pass>;

  void (*step_)();
};

void place_sites_if_wanted() {
  if (std::exchange(gets_patch_sites, false)) place_patch_sites();
}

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
  // This is for unchecked functions too, since a signal can stop them and an allocation can
  // collect.
  insert_pass(name, new Step<gimple_opt_pass>("stwkeep", keep_bases_alive), "optimized");
  insert_pass(name, new Step<rtl_opt_pass>("stwsites", place_sites_if_wanted), "mach");
  // From here on, no instruction is moved or copied.
  insert_pass(name, new Step<rtl_opt_pass>("stwunwind", describe_slow_paths), "shorten");
  insert_pass(name, new Step<rtl_opt_pass>("stwhoist", hoist_patch_sites), "final");
  return 0;
}
