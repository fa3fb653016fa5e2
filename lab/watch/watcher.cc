#include "lab/watch/watcher.h"

#include <stwlab/runtime/futex.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lab/output/holdouts.h"
#include "lab/support/process.h"
#include "lab/support/units.h"
#include "lab/watch/probe.h"
#include "lab/watch/wording.h"

namespace stw::lab {
namespace {

using namespace std::chrono_literals;

constexpr Duration kIdlePeriod = 20ms;
constexpr Duration kHang = 1s;
constexpr Duration kPatienceForBoehm = 2s;
// A hold costs the thread some tens of microseconds, and this keeps that to a few percent.
constexpr Duration kLeastBetweenSamples = 2ms;
constexpr std::size_t kMostUnnamedBytes = std::size_t{256} << 20;

const fs::path& library_path() {
  static const fs::path path = support_directory() / "stwlab-watch.so";
  return path;
}

// The program opens our file by this name, and so inherits no descriptor.
std::string path_to(const File& file) {
  return fmt::format("/proc/{}/fd/{}", getpid(), fileno(file.get()));
}

watch::Channel* map_channel(const File& memory) {
  const int descriptor = fileno(memory.get());
  void* mapped = MAP_FAILED;
  if (ftruncate(descriptor, sizeof(watch::Channel)) == 0) {
    mapped =
        mmap(nullptr, sizeof(watch::Channel), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  }
  if (mapped != MAP_FAILED) return static_cast<watch::Channel*>(mapped);
  throw std::system_error(errno, std::generic_category(), "cannot share memory with the program");
}

bool wants_sample(const ThreadStory& thread, Duration waited) {
  if (thread.samples.empty()) return true;
  const Duration last = thread.samples.back().at;
  return waited >= last + std::max(kLeastBetweenSamples, last / 8);
}

}  // namespace

Watcher::Watcher(RunRecord& run)
    : run_(run),
      library_(open_input(library_path())),
      memory_(scratch_file()),
      channel_(map_channel(memory_)),
      start_(rt::now()) {
  channel_->magic = watch::Channel::kMagic;
  channel_->watcher = getpid();
  channel_->late_ns = rt::kLate.count();
}

Watcher::~Watcher() { munmap(channel_, sizeof *channel_); }

Program::Variables Watcher::variables() const {
  // LD_PRELOAD has no way to quote its separators.
  const bool is_plain = library_path().string().find_first_of(" :") == std::string::npos;
  const std::string library = is_plain ? library_path().string() : path_to(library_);
  const std::string others = environment("LD_PRELOAD");
  return {{"LD_PRELOAD", others.empty() ? library : others + ":" + library},
          {watch::kChannelVariable, path_to(memory_)}};
}

void Watcher::follow(Program& program) {
  const rt::PreciseSleeps precise;
  rt::Time doubt_at = start_ + kPatienceForBoehm;
  while (!program.status()) {
    read_channel(false);
    StopStory* waiting = timeline_.waiting();
    const rt::Time next = waiting ? look_at(*waiting) : rt::now() + kIdlePeriod;
    if (!waiting && being_held_.empty() && unnamed_bytes_ > kMostUnnamedBytes) name_places();
    if (const watch::Reach reach = channel_->reach;
        reach != watch::Reach::kRecording && rt::now() >= doubt_at) {
      put(stderr, "stwlab: nothing to watch so far: " + why_not_watched(reach) + "\n");
      doubt_at = rt::kNever;
    }
    program.wait(next, [this](pid_t id, int status) { on_held(id, status); });
  }
  run_.wall_ns = (rt::now() - start_).count();
  read_channel(true);
  name_places();
}

void Watcher::read_channel(bool program_has_ended) {
  // A sample that is ready before the events are read belongs to a stop that is among them.
  std::vector<watch::ArrivalSample*> ready;
  for (watch::ArrivalSample& sample : channel_->samples) {
    if (sample.state.load() == watch::ArrivalSample::kReady) ready.push_back(&sample);
  }
  channel_->events.drain(program_has_ended,
                         [&](const watch::Event& event) { timeline_.add(event); });
  for (watch::ArrivalSample* sample : ready) {
    if (StopStory* story = timeline_.find(sample->stop)) {
      story->threads[sample->thread].at_arrival = copy_of(*sample);
    }
    sample->state.store(watch::ArrivalSample::kFree);
  }
  while (const std::optional<StopStory> story = timeline_.take_settled(program_has_ended)) {
    keep(*story);
  }
}

void Watcher::keep(const StopStory& story) {
  const auto mappings = mappings_by_stop_.extract(story.number);
  std::optional<StopRecord> stop = record_of(story, start_);
  if (!stop) {
    ++run_.metrics[kUnfinishedStops];
    return;
  }
  if (std::optional<Blame> found = blame(story)) {
    stop->holdout = found->holdout;
    for (const Stretch& stretch : found->stretches) unnamed_bytes_ += stretch.copy.stack.size();
    if (!found->stretches.empty()) {
      unnamed_.push_back(
          {run_.stops.size(), std::move(*found), mappings ? mappings.mapped() : mappings_});
    }
  }
  for (const Stall& stall : stalls_of(story, start_)) run_.stalls.push_back(stall);
  run_.stops.push_back(std::move(*stop));
}

void Watcher::name_places() {
  for (const Unnamed& each : std::exchange(unnamed_, {})) {
    run_.stops[each.stop].holdout = namer_.with_places(each.blame, *each.mappings);
  }
  unnamed_bytes_ = 0;
}

rt::Time Watcher::look_at(StopStory& story) {
  if (std::exchange(late_stop_, story.number) != story.number) {
    next_look_ = rt::kLate;
    next_report_ = kHang;
    mappings_are_fresh_ = false;
  }
  const Duration waited = rt::now() - story.requested;
  if (waited < next_look_) return story.requested + next_look_;
  next_look_ = waited + std::clamp<Duration>(waited / 8, 2 * rt::kLate, kIdlePeriod);

  // A report takes long, so it comes before any thread is held.
  if (story.seen_waiting >= next_report_) {
    report_hang(story);
    next_report_ = 10 * story.seen_waiting;
  }
  for (const auto& [id, thread] : story.threads) {
    if (id != story.collector && !thread.arrived) look_at_thread(story, id);
  }
  // A held thread must not wait for this.
  if (!mappings_are_fresh_ && being_held_.empty()) refresh_mappings(story.collector);
  return story.requested + next_look_;
}

void Watcher::look_at_thread(StopStory& story, pid_t id) {
  ThreadStory& thread = story.threads[id];
  // Each finding gets the time just after it, so that one which is dated before the arrival cannot
  // show Boehm's handler. Only the proof that the stop was still waiting needs the time before.
  const auto waited = [&] { return rt::now() - story.requested; };
  const Duration before = waited();
  const std::optional<ThreadStatus> status = status_of(id, channel_->suspend_signal);
  if (!status) return;
  story.seen_waiting = before;
  thread.name = status->name;
  thread.looks.push_back({waited(), status->asleep, status->masked});
  if (!wants_sample(thread, before) || being_held_.contains(id)) return;

  if (status->asleep) {
    std::optional<StackCopy> copy = copy_sleeping_stack(id);
    // A sleep that procfs does not place is a cause all the same, if it goes on.
    const bool slept_before = thread.looks.size() > 1 && thread.looks.end()[-2].asleep;
    if (copy || (slept_before && thread.samples.empty())) {
      thread.samples.push_back({waited(), true, std::move(copy).value_or(StackCopy{})});
    }
    return;
  }
  // A thread that lacks only a CPU would have to wait for one twice if we held it. That includes
  // one that has yet to leave Boehm's handler, where the signal is blocked.
  const StopStory* previous = timeline_.find(story.number - 1);
  const bool is_in_handler =
      previous && previous->threads.contains(id) && !previous->threads.at(id).resumed;
  if (!status->runnable || !status->masked || is_in_handler) return;
  if (hold(id)) {
    being_held_[id] = story.number;
  } else {
    ++run_.metrics[kRefusedHolds];
    thread.samples.push_back({thread.looks.back().at, false, {}});
  }
}

void Watcher::on_held(pid_t id, int status) {
  const rt::Time held_at = rt::now();
  std::optional<StackCopy> copy = copy_stack_and_release(id, status, channel_->suspend_signal);
  const auto request = being_held_.extract(id);
  StopStory* story = request ? timeline_.find(request.mapped()) : nullptr;
  if (story == nullptr || !copy) return;
  story->threads[id].samples.push_back({held_at - story->requested, false, std::move(*copy)});
  if (!mappings_are_fresh_ && being_held_.empty()) refresh_mappings(id);
}

void Watcher::refresh_mappings(pid_t thread) {
  std::string text = code_mappings(thread);
  if (text.empty()) return;
  if (text != *mappings_) mappings_ = std::make_shared<std::string>(std::move(text));
  mappings_by_stop_[late_stop_] = mappings_;
  mappings_are_fresh_ = true;
}

void Watcher::report_hang(const StopStory& story) {
  const std::optional<Blame> found = blame(story);
  if (!found) return;
  if (!mappings_are_fresh_) refresh_mappings(story.collector);
  const Holdout holdout = namer_.with_places(*found, *mappings_);
  std::string text = fmt::format("stwlab: a stop has been waiting {} for {}\n",
                                 format_duration(static_cast<double>(story.seen_waiting.count())),
                                 describe_holdout(holdout));
  for (const std::string& frame : describe_stack(holdout, 12)) text += "    in " + frame + "\n";
  put(stderr, text);
}

}  // namespace stw::lab
