// Follows one run of a watched program: reads its events, and looks at the threads that are late.
#pragma once

#include "lab/support/files.h"
#include "lab/watch/namer.h"
#include "lab/watch/program.h"

namespace stw::lab {

class Watcher {
 public:
  // The stops go into `run`.
  explicit Watcher(RunRecord& run);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher();

  // What the program's environment needs for the library to be loaded and to find us.
  Program::Variables variables() const;

  // Returns when the program has ended.
  void follow(Program& program);

  const watch::Channel& channel() const { return *channel_; }

 private:
  using Mappings = std::shared_ptr<const std::string>;

  // Reading debug information takes a CPU for long, so it is put off until the program has ended.
  struct Unnamed {
    std::size_t stop;
    Blame blame;
    Mappings mappings;
  };

  void read_channel(bool program_has_ended);
  void keep(const StopStory& story);
  void name_places();

  // Returns when to look again.
  rt::Time look_at(StopStory& story);
  void look_at_thread(StopStory& story, pid_t id);
  void on_held(pid_t id, int status);
  void refresh_mappings(pid_t thread);
  void report_hang(const StopStory& story);

  RunRecord& run_;
  File library_;
  File memory_;
  watch::Channel* channel_;
  rt::Time start_;
  Timeline timeline_;

  std::map<pid_t, std::uint64_t> being_held_;  // the stop for which each thread was asked for
  std::uint64_t late_stop_ = 0;                // the next three are about this one
  Duration next_look_{};
  Duration next_report_{};
  bool mappings_are_fresh_ = false;

  Mappings mappings_ = std::make_shared<std::string>();
  std::map<std::uint64_t, Mappings> mappings_by_stop_;
  Namer namer_;
  std::vector<Unnamed> unnamed_;
  std::size_t unnamed_bytes_ = 0;
};

}  // namespace stw::lab
