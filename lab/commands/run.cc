#include "lab/commands/presenter.h"
#include "lab/measure/measure.h"
#include "lab/support/process.h"

namespace stw::lab {

int run_command(const Experiment& experiment, const Outputs& outputs) {
  catch_interruptions();
  const Plan plan = make_plan(experiment, !outputs.trace.empty());
  Strings workloads;
  Strings params;
  std::vector<fs::path> sources;
  for (const PlannedCell& cell : plan.cells) {
    add_once(workloads, cell.request.workload);
    for (const auto& [name, value] : cell.request.params) add_once(params, name);
    if (sources.size() < workloads.size())
      sources.push_back(cell.source.directory / cell.source.file);
  }

  Presenter presenter(outputs, sources);
  const Values context = measure_context();
  presenter.begin(context, params);
  Dataset dataset;
  const auto finish = [&] {
    dataset.sort(workloads);
    return presenter.finish(dataset);
  };
  try {
    measure(plan.jobs(), context, false, [&](RunRecord&& run) {
      presenter.add(run);
      dataset.add(std::move(run));
    });
  } catch (...) {
    // The finished runs are kept. With none, files of the same names stay as they were.
    if (!dataset.machines().empty()) finish();
    throw;
  }
  return finish();
}

int show_command(const Strings& files, const Outputs& outputs) {
  std::vector<Values> contexts;
  const Dataset dataset = load_results(files, false, &contexts);
  Presenter presenter(outputs, {files.begin(), files.end()});
  Strings params;
  for (const Cell* cell : dataset.cells()) {
    for (const auto& [name, value] : cell->first().params) add_once(params, name);
  }
  presenter.begin(contexts.front(), params);
  if (presenter.wants_every_stop()) {
    for (std::size_t i = 0; i < files.size(); ++i) {
      read_results(open_input(files[i]).get(), files[i], {[&](RunRecord&& run) {
                     if (run.context.empty()) run.context = contexts[i];
                     presenter.add(run);
                   }});
    }
  }
  return presenter.finish(dataset);
}

}  // namespace stw::lab
