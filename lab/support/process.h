// Child processes. None outlives the call that starts it, nor this process, however that ends.
#pragma once

#include <chrono>
#include <functional>
#include <map>

#include "lab/support/files.h"
#include "lab/support/text.h"

namespace stw::lab {

// Descriptors of ours that a child gets as its standard input and output.
struct Streams {
  int input;
  int output;
};

struct Command {
  Strings arguments;
  fs::path executable = {};                           // if it is not what the first argument names
  std::map<std::string, std::string> variables = {};  // added to the environment
  std::vector<int> inherited = {};  // descriptors that stay open, under the same numbers
  // With these the child also shares our standard error and our terminal, and no output is kept.
  std::optional<Streams> streams = {};
  fs::path directory = {};
  std::FILE* input = nullptr;
  std::FILE* reply = nullptr;  // becomes kReplyDescriptor
  std::chrono::nanoseconds time_limit = std::chrono::hours(1);
  // Gets the child's standard output and error as they come.
  std::function<void(std::string_view)> on_output = nullptr;
};

struct Exit {
  int status = 0;  // as waitpid gives it
  bool timed_out = false;
  std::string output;  // standard output and error; past a megabyte, the end of them

  bool succeeded() const { return status == 0 && !timed_out; }
  bool not_found() const;
  // What follows "the process", such as "exited with status 1".
  std::string describe() const;
  // A clause to append to a message, with the end of the output. Empty if there was no output.
  std::string last_words() const;
};

// Empty if it is not set.
std::string environment(const char* name);

struct Interrupted {
  int signal;
};

// From now on Ctrl-C, SIGTERM and SIGHUP make run_process kill its child and throw Interrupted.
void catch_interruptions();

Exit run_process(const Command& command);

// Calls `work` with 0 to count - 1, on as many threads as there are CPUs. Rethrows the exception of
// the lowest index, and starts no more work after one.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace stw::lab
