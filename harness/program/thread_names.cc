#include "harness/program/thread_names.h"

#include <fstream>
#include <unordered_map>

#include "harness/symbolizer.h"
#include "runtime/scheduler/thread_log.h"

namespace stw::harness {
namespace {

std::string last_name_of(const rt::LoggedThread& thread) {
  std::string name = thread.last_name.data();
  if (name.empty()) {
    std::getline(std::ifstream("/proc/self/task/" + std::to_string(thread.id) + "/comm"), name);
  }
  return name;
}

class Namer {
 public:
  Namer() {
    for (const rt::LoggedThread& thread : rt::logged_threads()) {
      if (thread.origin.routine != 0) threads_[thread.goroutine].logged = &thread;
    }
  }

  void rename(std::uint64_t goroutine, std::string& name) {
    const auto found = threads_.find(goroutine);
    if (found == threads_.end() || name.empty()) return;
    Thread& thread = found->second;
    if (thread.name.empty()) thread.name = choose_name(*thread.logged);
    name = thread.name;
  }

 private:
  struct Thread {
    const rt::LoggedThread* logged = nullptr;
    std::string name;
  };

  std::string choose_name(const rt::LoggedThread& thread) {
    std::string given = last_name_of(thread);
    if (!given.empty() && given != thread.origin.inherited_name.data()) return given;

    if (!symbolizer_) symbolizer_.emplace();
    const Frame& start = symbolizer_->frames_at(thread.origin.routine).back();
    // These two start every thread in one function of their own.
    if (start.object.starts_with("libstdc++")) return "std::thread";
    if (start.object.starts_with("libgomp")) return "OpenMP worker";
    return start.function;
  }

  std::unordered_map<std::uint64_t, Thread> threads_;  // by goroutine
  std::optional<Symbolizer> symbolizer_;
};

}  // namespace

void name_threads(Result& result) {
  Namer namer;
  for (std::vector<StopRecord>* stops : {&result.warmup_stops, &result.stops}) {
    for (StopRecord& stop : *stops) {
      for (ProcessorRecord& p : stop.ps) namer.rename(p.goroutine, p.name);
      if (stop.holdout && stop.holdout->name != kStopperName) {
        namer.rename(stop.holdout->goroutine, stop.holdout->name);
      }
    }
  }
  for (TraceEvent& event : result.trace) namer.rename(event.goroutine, event.name);
}

}  // namespace stw::harness
