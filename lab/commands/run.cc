#include <unistd.h>

#include "lab/commands/presenter.h"
#include "lab/measure/measure.h"
#include "lab/support/process.h"

namespace stw::lab {

int run_command(const Experiment& experiment, Outputs outputs) {
  catch_interruptions();
  const Plan plan = make_plan(experiment, !outputs.trace.empty());
  Strings workloads;
  Strings params;
  std::set<fs::path> sources;
  for (const PlannedCell& cell : plan.cells) {
    add_once(workloads, cell.request.workload);
    for (const auto& [name, value] : cell.request.params) add_once(params, name);
    sources.insert(cell.source.directory / cell.source.file);
    for (const OwnFile& own : cell.own_files)
      sources.insert(own.source.directory / own.source.file);
  }

  // Standard output is the program's, unless a result file is to go there.
  outputs.tables_on_stderr = plan.has_program();
  Presenter presenter(outputs, {sources.begin(), sources.end()});
  const Values context = measure_context();
  presenter.begin(context, params);
  Dataset dataset;
  const auto finish = [&] {
    dataset.sort(workloads);
    return presenter.finish(dataset);
  };
  try {
    measure(plan.jobs(), context, false,
            presenter.writes_to_stdout() ? STDERR_FILENO : STDOUT_FILENO, [&](RunRecord&& run) {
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

}  // namespace stw::lab
