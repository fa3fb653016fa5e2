#include "lab/commands/presenter.h"

#include "lab/output/hgrm.h"
#include "lab/output/holdouts.h"
#include "lab/output/scene.h"
#include "lab/output/summary.h"

namespace stw::lab {

Presenter::Presenter(Outputs outputs, const std::vector<fs::path>& inputs)
    : outputs_(std::move(outputs)),
      json_(open(outputs_.json, inputs)),
      csv_(open(outputs_.csv, inputs)),
      requests_csv_(open(outputs_.requests_csv, inputs)),
      runs_csv_(open(outputs_.runs_csv, inputs)),
      log_(open(outputs_.log, inputs)),
      trace_(open(outputs_.trace, inputs)) {
  if (!outputs_.hgrm.empty()) make_directory(outputs_.hgrm);
}

std::FILE* Presenter::open(const std::string& path, const std::vector<fs::path>& inputs) {
  if (path.empty()) return nullptr;
  std::error_code unknown;
  const bool to_stdout = checked_output(path, inputs) == "-";
  const std::string resolved =
      to_stdout ? "-" : fs::weakly_canonical(fs::absolute(path), unknown).string();
  if (contains(paths_, resolved)) Word{path, ""}.reject("is given for two outputs");
  paths_.push_back(resolved);
  return files_.emplace_back(to_stdout ? "-" : path).get();
}

void Presenter::begin(const Values& context, const Strings& params) {
  if (json_) exporters_.push_back(json_exporter(json_, context));
  if (csv_) exporters_.push_back(csv_exporter(csv_, params));
  if (requests_csv_) exporters_.push_back(requests_csv_exporter(requests_csv_, params));
  if (runs_csv_) exporters_.push_back(runs_csv_exporter(runs_csv_, params));
  if (log_) exporters_.push_back(log_exporter(log_));
  if (trace_) trace_exporter_ = trace_exporter(trace_);
}

void Presenter::add(RunRecord& run) {
  ++runs_;
  if (trace_exporter_) trace_exporter_->add(run, runs_);
  run.trace.clear();
  for (const auto& exporter : exporters_) exporter->add(run, runs_);
}

std::string Presenter::tables(const Dataset& dataset) const {
  if (dataset.empty()) return "";
  const auto render = [&](const Table& table) {
    return table.empty() ? "" : outputs_.markdown ? table.markdown() : table.text();
  };
  std::string notes;
  for (const std::string& note : caveats(dataset)) {
    notes += outputs_.markdown ? "- " + replace_all(escape_markdown(note), ">", "\\>") : note;
    notes += "\n";
  }
  Strings parts{render(stops_table(dataset)), render(metrics_table(dataset)),
                render(cost_table(dataset)), notes};
  if (!outputs_.markdown)
    parts.push_back(outputs_.scene ? scenes_text(dataset) : holdouts_text(dataset));
  std::erase(parts, "");
  return join(parts, "\n");
}

int Presenter::finish(const Dataset& dataset) {
  if (trace_exporter_) trace_exporter_->finish();
  for (const auto& exporter : exporters_) exporter->finish();

  // One file that cannot be written must cost neither the others nor the table.
  Strings errors;
  for (OutputFile& file : files_) {
    try {
      file.commit();
    } catch (const std::exception& error) {
      errors.emplace_back(error.what());
    }
  }
  put(outputs_.tables_on_stderr || writes_to_stdout() ? stderr : stdout, tables(dataset));
  report_faults(dataset);
  if (!outputs_.hgrm.empty()) write_hgrm_files(dataset, outputs_.hgrm);
  if (!errors.empty()) throw std::runtime_error(join(errors, "; "));
  return dataset.has_faults() ? kFault : kMeasured;
}

Dataset load_results(const Strings& files, bool with_utilisation,
                     std::vector<FileSummary>* summaries, StopObserver* observer) {
  Dataset dataset(with_utilisation);
  for (const std::string& file : files) {
    FileSummary summary = dataset.add_file(file, observer);
    if (summaries) summaries->push_back(std::move(summary));
  }
  dataset.sort();
  if (dataset.empty()) throw BadInput("there are no runs in " + printable(join(files)));
  if (dataset.cells().empty()) {
    throw BadInput("there are only timed runs of --cost in " + printable(join(files)) +
                   "; give the sweep's other shards too");
  }
  return dataset;
}

std::string checked_output(const std::string& path, const std::vector<fs::path>& inputs) {
  std::error_code unknown;
  for (const fs::path& input : inputs) {
    if (fs::equivalent(input, path, unknown)) Word{path, ""}.reject("is an input too");
  }
  return path == "/dev/stdout" ? "-" : path;
}

void report_faults(const Dataset& dataset) {
  std::fflush(stdout);
  for (const std::string& fault : faults(dataset)) put(stderr, "stwlab: " + fault + "\n");
}

}  // namespace stw::lab
