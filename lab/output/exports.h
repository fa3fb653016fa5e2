// The formats that hold every stop. Each is written a run at a time.
#pragma once

#include <memory>

#include "lab/support/text.h"

namespace stw::lab {

class Exporter {
 public:
  virtual ~Exporter() = default;
  // `number` counts the runs from 1.
  virtual void add(const RunRecord& run, std::size_t number) = 0;
  virtual void finish() {}
};

std::unique_ptr<Exporter> json_exporter(std::FILE* file, const Values& context);
// Each of `params` gets a column.
std::unique_ptr<Exporter> csv_exporter(std::FILE* file, const Strings& params);
std::unique_ptr<Exporter> requests_csv_exporter(std::FILE* file, const Strings& params);
// A row for each run. It is written at the end, once every metric's name is known.
std::unique_ptr<Exporter> runs_csv_exporter(std::FILE* file, const Strings& params);
// A line for each stop, in the manner of Go's gctrace.
std::unique_ptr<Exporter> log_exporter(std::FILE* file);
// Chrome's trace event format, which Perfetto opens.
std::unique_ptr<Exporter> trace_exporter(std::FILE* file);

// Quoted where needed, and never a formula to a spreadsheet.
std::string csv_text(std::string_view text);
// "chunks preempt=prologue gc=boehm procs=2 seed=1 ms=20".
std::string describe_run(const RunRecord& run);

}  // namespace stw::lab
