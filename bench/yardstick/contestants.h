// Running one side of a row.
#pragma once

#include "bench/yardstick/trial.h"
#include "lab/support/files.h"
#include "lab/support/text.h"

namespace stw::bench {

// What bench/yardstick/run has found and built. A path is empty if that peer is not installed.
struct Peers {
  lab::fs::path go126;
  lab::fs::path go113;
  lab::fs::path java;
  lab::fs::path java_classes;
  lab::fs::path ocaml;

  bool have(Program program) const;
};

lab::Strings command_line(const Side& side, const Peers& peers);
Trial run_trial(const Side& side, const Peers& peers, int seed);

}  // namespace stw::bench
