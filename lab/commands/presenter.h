#pragma once

#include <list>

#include "lab/analysis/dataset.h"
#include "lab/commands/commands.h"
#include "lab/output/exports.h"

namespace stw::lab {

// Sends results to the outputs that the user asked for, and the tables to the terminal.
class Presenter {
 public:
  // Opens the files, so that a bad path is refused before anything is measured.
  Presenter(Outputs outputs, const std::vector<fs::path>& inputs);

  bool wants_every_stop() const { return !files_.empty(); }
  bool writes_to_stdout() const { return contains(paths_, "-"); }
  void begin(const Values& context, const Strings& params);
  void add(RunRecord& run);
  // Returns the exit status.
  int finish(const Dataset& dataset);

 private:
  std::FILE* open(const std::string& path, const std::vector<fs::path>& inputs);
  std::string tables(const Dataset& dataset) const;

  Outputs outputs_;
  std::list<OutputFile> files_;
  Strings paths_;
  std::FILE* json_;
  std::FILE* csv_;
  std::FILE* requests_csv_;
  std::FILE* runs_csv_;
  std::FILE* log_;
  std::FILE* trace_;
  std::unique_ptr<Exporter> trace_exporter_;
  std::vector<std::unique_ptr<Exporter>> exporters_;
  std::size_t runs_ = 0;
};

// Throws BadInput if the files hold no run. `summaries` gets that of each file.
Dataset load_results(const Strings& files, bool with_utilisation = false,
                     std::vector<FileSummary>* summaries = nullptr,
                     StopObserver* observer = nullptr);
// The path, or "-" for standard output. Throws BadInput if it is one of the inputs.
std::string checked_output(const std::string& path, const std::vector<fs::path>& inputs);
// Prints each fault on standard error.
void report_faults(const Dataset& dataset);

}  // namespace stw::lab
