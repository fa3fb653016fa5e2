#include "lab/commands/presenter.h"
#include "lab/output/forecast_text.h"

namespace stw::lab {
namespace {

// In rising order, without repeats.
std::vector<int> parse_sizes(const Strings& lists) {
  Words words;
  for (const std::string& list : lists) add_list(words, {list, "--procs"});
  std::set<int> sizes;
  for (const Word& word : words) {
    const std::int64_t procs = parse_integer(word);
    check_range(word, "", procs, std::int64_t{2}, std::int64_t{kMaxProcs});
    sizes.insert(static_cast<int>(procs));
  }
  return {sizes.begin(), sizes.end()};
}

}  // namespace

int predict_command(const Strings& files, const Strings& procs, const Outputs& outputs) {
  const std::vector<int> sizes = parse_sizes(procs.empty() ? Strings{"8,64,256"} : procs);
  WaitCollector waits;
  const Dataset dataset = load_results(files, false, nullptr, &waits);
  const std::vector<Forecast> forecasts = make_forecasts(dataset, waits, sizes);
  if (forecasts.empty()) {
    throw BadInput("there are no forced stops in " + printable(join(files)) +
                   "; a projection needs those of `stwlab run`, with --stops above 0");
  }

  const std::string csv_path = checked_output(outputs.csv, {files.begin(), files.end()});
  if (!csv_path.empty()) {
    OutputFile csv(csv_path);
    put(csv.get(), forecast_csv(dataset, forecasts));
    csv.commit();
  }
  put(csv_path == "-" ? stderr : stdout, forecast_text(dataset, forecasts, outputs.markdown));
  report_faults(dataset);
  return dataset.has_faults() ? kFault : kMeasured;
}

}  // namespace stw::lab
