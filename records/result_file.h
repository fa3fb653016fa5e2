// Reading and writing result files. Both stream: neither holds more than one run at a time.
#pragma once

#include <cstdio>
#include <functional>
#include <stdexcept>

#include "records/run_record.h"

namespace stw::lab {

// A mistake in what the user typed or gave us to read. The message is one line.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct RunVisitor {
  // The run's `context` is its own, or else the file's if that has been read by then.
  std::function<void(RunRecord&&)> on_run;
  // If set, it gets each stop ahead of its run, whose `stops` then stay empty.
  std::function<void(StopRecord&&)> on_stop = nullptr;
};

// Returns the file's context. Throws BadInput, with `name`, the line and the cause.
Values read_results(std::FILE* file, const std::string& name, const RunVisitor& visitor);

// Errors in writing are left in the stream, for its owner to check.
class ResultWriter {
 public:
  ResultWriter(std::FILE* file, Values context);
  void add(const RunRecord& run);
  void finish();

 private:
  std::FILE* file_;
  Values context_;
  bool empty_ = true;
};

// How the runner tells the command what a module declares.
void write_declarations(std::FILE* file, const Declarations& declared);
Declarations read_declarations(std::FILE* file, const std::string& name);

// A JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

}  // namespace stw::lab
