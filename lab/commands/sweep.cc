#include <unistd.h>

#include <algorithm>

#include "lab/commands/presenter.h"
#include "lab/measure/measure.h"
#include "lab/measure/store.h"
#include "lab/support/process.h"

namespace stw::lab {
namespace {

struct Shard {
  std::size_t index;  // from 0
  std::size_t count;
};

Shard parse_shard(const std::string& text) {
  const Strings parts = split(text, '/');
  const Word word{text, "--shard"};
  if (parts.size() != 2) word.reject("is not of the form I/N, such as 1/4");
  const std::int64_t index = parse_integer({parts[0], word.where});
  const std::int64_t count = parse_integer({parts[1], word.where});
  if (index < 1 || index > count) word.reject("needs an I from 1 to N");
  if (std::cmp_greater(count, kMaxRuns)) {
    word.reject(fmt::format("has more than the limit of {} shards", kMaxRuns));
  }
  return {static_cast<std::size_t>(index - 1), static_cast<std::size_t>(count)};
}

// A shard takes consecutive jobs, so that each machine runs whole rounds as far as possible.
std::vector<Job> jobs_of(const Shard& shard, const std::vector<Job>& all) {
  const auto start = [&](std::size_t index) {
    return all.begin() + static_cast<std::ptrdiff_t>(index * all.size() / shard.count);
  };
  return {start(shard.index), start(shard.index + 1)};
}

void refuse_other_runs(std::map<std::string, Outcome> finished, const std::vector<Job>& jobs,
                       const Store& store) {
  for (const Job& job : jobs) finished.erase(job.id);
  if (finished.empty()) return;
  throw BadInput(
      store.results().string() +
      " holds runs that this sweep would not make: its settings, the source of a "
      "workload, a policy or a collector, or the build of stwlab differ. Choose another --out.");
}

std::string hash_of(const std::vector<Job>& jobs) {
  std::string ids;
  for (const Job& job : jobs) ids += job.id;
  return hash_text(ids);
}

}  // namespace

int sweep_command(const std::string& file, const std::string& directory, const std::string& shard) {
  catch_interruptions();
  const Shard share = parse_shard(shard);
  const Plan plan = make_plan(read_sweep_file(file));
  const std::vector<Job> all = plan.jobs();

  Store store(directory);
  store.claim(hash_of(all));
  const std::map<std::string, Outcome> finished = store.outcomes();
  refuse_other_runs(finished, all, store);
  std::vector<Job> jobs = jobs_of(share, all);
  const std::size_t done = std::erase_if(jobs, [&](const Job& job) {
    return finished.contains(job.id) && !is_lost(finished.at(job.id));
  });
  if (done > 0) {
    put(stderr,
        fmt::format("resuming: {} of {} done\n", done, count_of(done + jobs.size(), "run")));
  }

  const Values context = measure_context();
  try {
    measure(jobs, context, true, STDERR_FILENO, [&](RunRecord&& run) { store.add(run); });
  } catch (const Interrupted&) {
    store.fold(context);
    put(stderr, "The finished runs are saved. The same command resumes.\n");
    throw;
  }
  store.fold(context);

  Dataset dataset;
  dataset.add_file(store.results());
  Strings workloads;
  for (const PlannedCell& cell : plan.cells) add_once(workloads, cell.request.workload);
  dataset.sort(workloads);
  return Presenter({}, {}).finish(dataset);
}

}  // namespace stw::lab
