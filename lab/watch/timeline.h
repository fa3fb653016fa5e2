// Puts a watched program's events together into stops. Times count from the request.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "runtime/observe/verdict.h"
#include "runtime/platform/registers.h"
#include "watch/channel.h"

namespace stw::lab {

using rt::Duration;

// What is needed to name a thread's place later on.
struct StackCopy {
  rt::Registers registers;
  std::vector<std::byte> stack;
  bool at_syscall = false;
  bool at_fault = false;
};

// What procfs said of a late thread.
struct Look {
  Duration at{};
  bool asleep = false;
  bool masked = false;  // it had Boehm's signal blocked
};

struct PlaceSample {
  Duration at{};
  bool asleep = false;
  StackCopy copy;  // empty where the system would not show it
};

struct ThreadStory {
  std::string name;
  std::optional<Duration> arrived;
  std::optional<Duration> resumed;

  // The rest is only for a late thread.
  std::optional<Duration> clocked_at;  // from then until it arrived, it used `cpu_used`
  Duration cpu_used{};
  std::vector<Look> looks;
  std::vector<PlaceSample> samples;  // while it slept, or ran with the signal blocked
  std::optional<StackCopy> at_arrival;
};

struct StopStory {
  std::optional<Duration> time_of(watch::EventKind step) const;
  bool is_waiting() const { return !time_of(watch::EventKind::kStopped); }

  std::uint64_t number = 0;
  rt::Time requested;
  pid_t collector = 0;
  std::map<watch::EventKind, rt::Time> steps;  // the collecting thread's
  std::map<pid_t, ThreadStory> threads;        // with the collecting one
  std::uint32_t signals = 0;
  watch::HeapState before{};
  watch::HeapState after{};
  Duration seen_waiting{};  // at the latest look
};

class Timeline {
 public:
  void add(const watch::Event& event);

  // Null if it is not among the latest.
  StopStory* find(std::uint64_t number);
  // The stop that is waiting for its threads now, if there is one.
  StopStory* waiting();

  // The oldest stop, if nothing can be added to it any more.
  std::optional<StopStory> take_settled(bool program_has_ended);

 private:
  std::deque<StopStory> stops_;
};

// Without its holdout. One that the program did not live to finish is a lower bound if it was seen
// to be late, and otherwise nothing.
std::optional<StopRecord> record_of(const StopStory& story, rt::Time start);

// The collector's work just before and after the stop, while the other threads run.
std::vector<Stall> stalls_of(const StopStory& story, rt::Time start);

// "guile[1234]".
std::string thread_label(pid_t id, const ThreadStory& thread);

}  // namespace stw::lab
