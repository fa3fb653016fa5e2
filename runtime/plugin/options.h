// The plug-in's arguments, given as -fplugin-arg-stwcheck-KEY[=VALUE].
#pragma once

#include "runtime/plugin/emit.h"

namespace stw::plugin {

struct Options {
  // What polls a loop. Under the instrumentations `entry` and `patch`, nothing does.
  std::optional<Check> poll;
  bool patch_sites = false;
  // About how many instructions a loop may run between two polls.
  unsigned spacing = STWLAB_DEFAULT_POLL_SPACING;
  // The baseline of --cost: the same code in every other way, with no check and no poll.
  bool baseline = false;
  bool allow_thread_local = false;
  // The promise that no other file of the program makes heap objects.
  bool no_heap_elsewhere = false;
  // The file is part of an ordinary program, whose code never changes threads and never runs beside
  // a marker. It needs no ties, no barriers, and none of the rules that protect them.
  bool program = false;
};

// Reports a bad argument as a compile error.
Options parse_options(const plugin_name_args& arguments);

}  // namespace stw::plugin
