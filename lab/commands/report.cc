#include "lab/commands/presenter.h"
#include "lab/output/hgrm.h"
#include "lab/report/chart.h"
#include "lab/report/page.h"

namespace stw::lab {

int report_command(const Strings& files, const std::string& directory,
                   const ReportOptions& options) {
  const Sheet sheet = options.width.empty() ? Sheet() : sheet_of_width({options.width, "--width"});
  Histories histories;
  const Dataset dataset = load_results(files, true, nullptr, &histories);

  const ChartChoice choice{options.x, options.y, options.series};
  Figures figures(dataset, sheet, chosen_series(dataset, choice));
  add_chosen_chart(figures, choice);
  add_overview(figures);
  add_cost_chart(figures);
  add_slowdowns(figures);
  add_heap_charts(figures);
  add_sweeps(figures);
  add_percentiles(figures);
  add_phases(figures);
  add_utilisation(figures);
  add_metrics(figures);
  add_timelines(figures);
  add_holdouts(figures);

  make_directory(directory);
  const fs::path page = fs::path(directory) / "index.html";
  OutputFile file(page);
  figures.render(directory);
  put(file.get(), report_page(figures, histories, directory));
  file.commit(false);
  write_hgrm_files(dataset, fs::path(directory) / "hgrm");
  put(stdout, page.string() + "\n");
  return kMeasured;
}

}  // namespace stw::lab
