// The GCC plug-in that makes ordinary C++ preemptible. See docs/instrumentation.md.

#include "runtime/plugin/emit.h"

#include <plugin-version.h>

// GCC refuses to load a plug-in without this symbol.
int plugin_is_GPL_compatible;

namespace stw::plugin {
namespace {

std::optional<Check> loop_poll;

const attribute_spec kUnchecked = {"stw_unchecked", 0,     0,       true,   false,
                                   false,           false, nullptr, nullptr};
const pass_data kPass = {GIMPLE_PASS, "stwcheck", OPTGROUP_NONE, TV_NONE, PROP_cfg | PROP_ssa, 0, 0,
                         0,           0};

class InsertChecks : public gimple_opt_pass {
 public:
  InsertChecks() : gimple_opt_pass(kPass, g) {}

  bool gate(function* fn) override {
    return !lookup_attribute(kUnchecked.name, DECL_ATTRIBUTES(fn->decl));
  }

  unsigned execute(function* fn) override {
    free_dominance_info(CDI_DOMINATORS);
    const location_t start = DECL_SOURCE_LOCATION(fn->decl);
    if (loop_poll) {
      mark_dfs_back_edges();
      std::vector<std::pair<basic_block, location_t>> headers;
      basic_block block;
      FOR_EACH_BB_FN(block, fn) {
        for (edge in : block->preds) {
          if (!(in->flags & EDGE_DFS_BACK)) continue;
          gimple* last = gsi_stmt(gsi_last_nondebug_bb(in->src));
          headers.emplace_back(block,
                               last && gimple_has_location(last) ? gimple_location(last) : start);
          break;
        }
      }
      for (auto [header, where] : headers) emit_check(*loop_poll, header, where);
    }
    emit_check(Check::kGuard, split_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(fn))), start);
    loops_state_set(LOOPS_NEED_FIXUP);
    return 0;
  }
};

}  // namespace
}  // namespace stw::plugin

int plugin_init(plugin_name_args* plugin, plugin_gcc_version* version) {
  using namespace stw::plugin;
  if (!plugin_default_version_check(version, &gcc_version)) return 1;
  if (flag_lto) error("stwlab: %<-flto%> would drop the checks");
  for (int i = 0; i < plugin->argc; ++i) {
    if (std::string_view(plugin->argv[i].key) != "instrumentation") continue;
    const std::string_view value = plugin->argv[i].value;
    if (value == "loop") loop_poll = Check::kGuard;
    if (value == "page") loop_poll = Check::kPage;
  }
  register_callback(
      plugin->base_name, PLUGIN_ATTRIBUTES, [](void*, void*) { register_attribute(&kUnchecked); },
      nullptr);
  register_pass_info pass = {new InsertChecks, "optimized", 1, PASS_POS_INSERT_BEFORE};
  register_callback(plugin->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &pass);
  return 0;
}
