#include "runtime/plugin/options.h"

#include "runtime/plugin/polls.h"

namespace stw::plugin {
namespace {

constexpr unsigned kMostSpacing = 1'000'000;

std::optional<Check> parse_instrumentation(const std::string& name) {
  if (name == "loop") return Check::kGuard;
  if (name == "page") return Check::kPage;
  if (name == "hotspot") return Check::kThread;
  if (name != "entry" && name != "patch") {
    error(
        "stwlab: unknown instrumentation %qs; the choices are entry, loop, page, hotspot and patch",
        name.c_str());
  }
  return std::nullopt;
}

unsigned parse_spacing(const std::string& text) {
  if (text == "never") return kNever;
  unsigned spacing = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, spacing).ptr != end || spacing < 1 ||
      spacing > kMostSpacing) {
    error("stwlab: the poll spacing must be a whole number from 1 to %u, or %qs, not %qs",
          kMostSpacing, "never", text.c_str());
  }
  return spacing;
}

}  // namespace

Options parse_options(const plugin_name_args& arguments) {
  Options options;
  for (int i = 0; i < arguments.argc; ++i) {
    const std::string key = arguments.argv[i].key;
    const std::string value = arguments.argv[i].value ? arguments.argv[i].value : "";
    if (key == "instrumentation") {
      options.poll = parse_instrumentation(value);
      options.patch_sites = value == "patch";
    } else if (key == "spacing") {
      options.spacing = parse_spacing(value);
    } else if (key == "allow-thread-local") {
      options.allow_thread_local = true;
    } else if (key == "no-heap-elsewhere") {
      options.no_heap_elsewhere = true;
    } else if (key == "baseline") {
      options.baseline = true;
    } else if (key == "program") {
      options.program = true;
    } else {
      error("stwlab: unknown plug-in argument %qs; the choices are %qs, %qs, %qs, %qs, %qs and %qs",
            key.c_str(), "instrumentation", "spacing", "allow-thread-local", "no-heap-elsewhere",
            "baseline", "program");
    }
  }
  return options;
}

}  // namespace stw::plugin
