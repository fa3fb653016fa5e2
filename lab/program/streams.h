// The standard input and output of programs. Every run reads the same input.
#pragma once

#include <sys/types.h>

#include "lab/support/process.h"

namespace stw::lab {

class ProgramStreams {
 public:
  ProgramStreams(int output, std::size_t runs);

  // Runs the command on these streams. Our standard input is rewound for it if it is a file, and
  // replayed if it is a pipe. A terminal is simply shared.
  Exit run(Command command);

 private:
  Exit run_with_replay(Command command);

  int output_;
  off_t input_start_;  // negative if the input cannot be rewound
  bool replays_;
  File spool_;  // what has been taken from a pipe so far
};

}  // namespace stw::lab
