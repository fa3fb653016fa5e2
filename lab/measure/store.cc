#include "lab/measure/store.h"

#include <sys/file.h>

#include <algorithm>

namespace stw::lab {
namespace {

constexpr const char* kJournal = "journal";

File lock(const fs::path& directory) {
  make_directory(directory / kJournal);
  File file(std::fopen((directory / kJournal / "lock").c_str(), "ae"));
  if (file && flock(fileno(file.get()), LOCK_EX) == 0) return file;
  throw std::system_error(errno, std::generic_category(), "cannot lock " + directory.string());
}

void read_all(const fs::path& results, std::vector<fs::path> files, const RunVisitor& visitor) {
  if (fs::exists(results)) files.insert(files.begin(), results);
  for (const fs::path& file : files) read_results(open_input(file).get(), file, visitor);
}

}  // namespace

Store::Store(const fs::path& directory) : directory_(directory), next_fold_(Clock::now()) {}

std::vector<fs::path> Store::journal_files() const {
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(directory_ / kJournal)) {
    if (entry.path().extension() == ".run") files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::set<std::string> Store::finished_ids() const {
  const File held = lock(directory_);
  std::set<std::string> ids;
  read_all(results(), journal_files(),
           {[&](RunRecord&& run) { ids.insert(run.id); }, [](StopRecord&&) {}});
  return ids;
}

void Store::add(const RunRecord& run) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  OutputFile file(directory_ / kJournal / (std::to_string(now.count()) + "-" + run.id + ".run"));
  ResultWriter writer(file.get(), run.context);
  writer.add(run);
  writer.finish();
  file.commit();
  if (Clock::now() >= next_fold_) fold(run.context);
}

void Store::fold(const Values& context) {
  const Clock::time_point start = Clock::now();
  const File held = lock(directory_);
  const std::vector<fs::path> journal = journal_files();
  if (journal.empty() && fs::exists(results())) return;

  OutputFile file(results());
  std::optional<ResultWriter> writer;
  std::set<std::string> ids;
  read_all(results(), journal, {[&](RunRecord&& run) {
             if (!writer) writer.emplace(file.get(), run.context);
             if (ids.insert(run.id).second) writer->add(run);
           }});
  if (!writer) writer.emplace(file.get(), context);
  writer->finish();
  file.commit();
  for (const fs::path& folded : journal) fs::remove(folded);

  // However large the file grows, rewriting it takes a small share of the sweep.
  next_fold_ = Clock::now() + 50 * (Clock::now() - start);
}

}  // namespace stw::lab
