#include "lab/commands/presenter.h"

namespace stw::lab {
namespace {

// The dataset keeps too little of each stop, so the exporters get them from a second reading.
void export_runs(const std::string& file, const FileSummary& summary, Presenter& presenter) {
  if (!fs::is_regular_file(file)) {
    Word{file, ""}.reject("can be read only once; to convert it, save it as a file first");
  }
  std::size_t position = 0;
  read_results(open_input(file).get(), file, {[&](RunRecord&& run) {
                 if (summary.repeated_runs.contains(position++)) return;
                 if (run.context.empty()) run.context = summary.context;
                 presenter.add(run);
               }});
}

}  // namespace

int show_command(const Strings& files, const Outputs& outputs) {
  std::vector<FileSummary> summaries;
  const Dataset dataset = load_results(files, false, &summaries);
  Presenter presenter(outputs, {files.begin(), files.end()});
  Strings params;
  for (const Cell* cell : dataset.all_cells()) {
    for (const auto& [name, value] : cell->first().params) add_once(params, name);
  }
  presenter.begin(summaries.front().context, params);
  for (std::size_t i = 0; presenter.wants_every_stop() && i < files.size(); ++i) {
    export_runs(files[i], summaries[i], presenter);
  }
  return presenter.finish(dataset);
}

}  // namespace stw::lab
