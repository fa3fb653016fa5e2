#include "lab/measure/store.h"

#include <sys/file.h>

#include <algorithm>

namespace stw::lab {
namespace {

constexpr const char* kJournal = "journal";

// Null if it cannot be had. NFS locks a file for sharing only if it is open for reading.
File open_locked(const fs::path& path, int operation) {
  File file(std::fopen(path.c_str(), "a+e"));
  return file && flock(fileno(file.get()), operation) == 0 ? std::move(file) : nullptr;
}

File lock(const fs::path& directory) {
  make_directory(directory / kJournal);
  if (File file = open_locked(directory / kJournal / "lock", LOCK_EX)) return file;
  throw std::system_error(errno, std::generic_category(), "cannot lock " + directory.string());
}

void read_all(const fs::path& results, std::vector<fs::path> files, const RunVisitor& visitor) {
  if (fs::exists(results)) files.insert(files.begin(), results);
  for (const fs::path& file : files) read_results(open_input(file).get(), file, visitor);
}

}  // namespace

Store::Store(const fs::path& directory) : directory_(directory), next_fold_(Clock::now()) {}

std::vector<fs::path> Store::journal_files(std::string_view extension) const {
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(directory_ / kJournal)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

void Store::claim(const std::string& plan_hash) {
  const File held = lock(directory_);
  const fs::path own = directory_ / kJournal / (plan_hash + ".sweep");
  for (const fs::path& other : journal_files(".sweep")) {
    if (other == own) continue;
    if (!open_locked(other, LOCK_EX | LOCK_NB)) {
      throw BadInput("another sweep is writing to " + directory_.string() +
                     ". Choose another --out.");
    }
    fs::remove(other);
  }
  claim_ = open_locked(own, LOCK_SH);
  if (!claim_)
    throw std::system_error(errno, std::generic_category(), "cannot lock " + own.string());
}

std::map<std::string, Outcome> Store::outcomes() const {
  const File held = lock(directory_);
  std::map<std::string, Outcome> found;
  const auto note = [&](RunRecord&& run) {
    Outcome& outcome = found.try_emplace(run.id, run.outcome).first->second;
    if (is_lost(outcome)) outcome = run.outcome;
  };
  read_all(results(), journal_files(), {note, [](StopRecord&&) {}});
  return found;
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
  // A lost run waits until it is known that no retry follows it.
  std::map<std::string, RunRecord> lost;
  read_all(results(), journal, {[&](RunRecord&& run) {
             if (!writer) writer.emplace(file.get(), run.context);
             if (is_lost(run.outcome)) {
               lost[run.id] = run;
             } else if (ids.insert(run.id).second) {
               writer->add(run);
             }
           }});
  for (const auto& [id, run] : lost) {
    if (!ids.contains(id)) writer->add(run);
  }
  if (!writer) writer.emplace(file.get(), context);
  writer->finish();
  file.commit();
  for (const fs::path& folded : journal) fs::remove(folded);

  // However large the file grows, rewriting it takes a small share of the sweep.
  next_fold_ = Clock::now() + 50 * (Clock::now() - start);
}

}  // namespace stw::lab
