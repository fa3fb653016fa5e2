#include "lab/commands/presenter.h"
#include "lab/output/hgrm.h"

namespace stw::lab {

int report_command(const Strings& files, const std::string& directory, const std::string&) {
  write_hgrm_files(load_results(files), fs::path(directory) / "hgrm");
  return kMeasured;
}

}  // namespace stw::lab
