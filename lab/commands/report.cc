#include "lab/commands/presenter.h"
#include "lab/output/hgrm.h"
#include "lab/report/page.h"

namespace stw::lab {

int report_command(const Strings& files, const std::string& directory) {
  const Dataset dataset = load_results(files, true);

  Figures figures(dataset);
  add_overview(figures);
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
  put(file.get(), report_page(figures, directory));
  file.commit(false);
  write_hgrm_files(dataset, fs::path(directory) / "hgrm");
  put(stdout, page.string() + "\n");
  return kMeasured;
}

}  // namespace stw::lab
