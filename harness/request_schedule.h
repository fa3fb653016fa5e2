// Chooses the moments of the forced requests, so that they are a uniform sample of the program's
// own time. It reads no clock and stops nothing, so a simulated load can drive it.
//
// The *program's clock* stands still while the world is stopped. Its time is cut into equal
// *slots*, and one request falls due at a random point of each, with no regard to how earlier stops
// went. A request that falls due while a stop is still waiting would have waited for the same
// arrival, so it shares that stop.
//
// How long the program will last is not known. So the slots start short, and whenever there are
// twice as many requests as wanted, neighbouring slots merge and keep one of their two requests.
// Whenever the program ends, the requests that are left cover it evenly.
#pragma once

#include <stwlab/run.h>
#include <stwlab/runtime/clock.h>

#include <array>
#include <random>
#include <vector>

namespace stw::harness {

// A stop of any kind that is over.
struct SeenStop {
  std::size_t index = 0;
  rt::Time requested{};
  rt::Time stopped{};  // or given up
  rt::Time restarting{};
  bool timed_out = false;
  bool is_requested = false;  // it was made because a request had fallen due
  int late_threads = 0;       // that were late through their own code
};

class RequestSchedule {
 public:
  // The program's clock starts at `start`. Only this and sample() call malloc.
  RequestSchedule(const Config& config, rt::Time start);

  bool is_complete() const { return complete_; }
  // When the next request falls due, unless a stop comes first.
  rt::Time due() const { return rt::later(running_since_, due_ - clock_); }

  // Takes every stop of the run, in order. The program's clock runs on from its restart.
  void serve(const SeenStop& stop);
  // Keeps the clock still until `time`, when the last P resumed from the latest stop.
  void resume_at(rt::Time time);

  // The requests that were made by `end`, with times that count from `origin`.
  std::vector<Request> sample(rt::Time origin, rt::Time end) const;
  // The program's time that they cover.
  rt::Duration watched(rt::Time end) const;
  rt::Duration slot() const { return slot_; }

  // Whether the tail rests on so few long stretches that watching for longer would change it.
  bool has_few_long_stretches() const;
  // Whether stops have pulled several late threads into step.
  bool has_several_late_threads() const;

 private:
  struct Row {
    rt::Time at;
    rt::Duration wait;
    std::uint32_t stop;
    bool timed_out;
  };

  void note_lateness(const SeenStop& stop);
  void add(const Row& row);
  void merge_slots();
  void draw_due_time();

  const std::size_t wanted_;
  const bool adapts_;  // nobody has said how long to watch
  const bool runs_to_end_;
  const rt::Duration duration_;
  std::mt19937_64 random_;

  rt::Duration slot_{};
  rt::Duration final_slot_{};  // slot_ times a power of two
  rt::Duration least_slot_{};  // shorter slots merge at once
  std::vector<Row> rows_;      // one for each slot so far
  bool complete_ = false;

  rt::Time running_since_;
  rt::Duration clock_{};  // the program's, at running_since_
  rt::Duration due_{};    // on the program's clock
  rt::Time last_stopped_{};

  std::array<rt::Duration, 4> recent_standstills_{};
  std::array<rt::Duration, 10> longest_waits_{};  // longest first
  int crowded_stops_ = 0;                         // those with several late threads
  rt::Duration longest_crowded_wait_{};
};

}  // namespace stw::harness
