// The subcommands. Each returns its exit status, or throws BadInput.
#pragma once

#include "lab/plan/experiment.h"

namespace stw::lab {

enum ExitStatus : int { kMeasured = 0, kFault = 1, kBadInput = 2, kRegression = 3 };

// Where results go, beside the table. An empty path asks for nothing.
struct Outputs {
  std::string json;
  std::string csv;
  std::string requests_csv;
  std::string runs_csv;
  std::string trace;
  std::string log;
  std::string hgrm;
  bool scene = false;
  bool markdown = false;
  bool tables_on_stderr = false;
};

// Each is empty where it was not given.
struct ReportOptions {
  std::string x;
  std::string y;
  std::string series;
  std::string width;
};

int run_command(const Experiment& experiment, Outputs outputs);
// Returns the program's own exit status.
int watch_command(const Strings& command, std::int64_t runs, Outputs outputs);
int show_command(const Strings& files, const Outputs& outputs);
int list_command(const Strings& workloads);
int sweep_command(const std::string& file, const std::string& directory, const std::string& shard);
int report_command(const Strings& files, const std::string& directory,
                   const ReportOptions& options);
int compare_command(const std::string& old_file, const std::string& new_file,
                    const std::optional<std::string>& fail_above);
int predict_command(const Strings& files, const Strings& procs, const Outputs& outputs);
int check_command(const Strings& words);
int doctor_command();

}  // namespace stw::lab
