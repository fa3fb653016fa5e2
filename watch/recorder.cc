#include "watch/recorder.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

namespace stw::watch {
namespace {

Channel* channel;
Libgc boehm;

// The process that `channel` has been told of, as its owner or as another. A fork makes a new one.
pid_t known_process;

// Boehm's lock guards these.
std::uint64_t current_stop;  // zero if it is not recorded
std::int64_t preparing_since_ns;
std::size_t asked_count;
std::uint64_t collections_accounted_for;

// Signal handlers and any thread's sem_timedwait read these.
std::atomic<std::uint64_t> awaited_stop;  // zero unless a stop is waiting for its threads
std::atomic<pthread_t> stopper;
std::atomic<rt::Time> turns_late{rt::kNever};
std::atomic<std::int64_t> clocked_at_ns;
std::atomic<std::size_t> clocked_count;  // publishes that many of Channel::asked

std::int64_t now_ns() { return rt::now().time_since_epoch().count(); }

std::int64_t cpu_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return rt::to_duration(time).count();
}

// Linux numbers a thread's CPU clock after its id, and libc knows that number without a syscall.
Channel::AskedThread identify(pthread_t thread) {
  clockid_t clock = -1;
  pthread_getcpuclockid(thread, &clock);
  return {~(clock >> 3), clock, 0};
}

pid_t own_id() { return identify(pthread_self()).id; }

Event event_now(EventKind kind, std::uint64_t stop) {
  return {.kind = kind, .thread = own_id(), .stop = stop, .at_ns = now_ns(), .heap = {}};
}

Event with_name(Event event) {
  event.name = {};
  prctl(PR_GET_NAME, event.name.data());
  return event;
}

HeapState heap_state() {
  GC_prof_stats_s stats;
  boehm.stats_while_locked(&stats, sizeof stats);
  return {stats.heapsize_full - stats.free_bytes_full, stats.gc_no};
}

Channel* map_channel() {
  const char* path = std::getenv(kChannelVariable);
  // The path may have come to name some other file, which must be left as it is.
  struct stat file{};
  if (path == nullptr || stat(path, &file) != 0 || file.st_size != sizeof(Channel)) return nullptr;
  const int descriptor = open(path, O_RDWR | O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  void* memory = mmap(nullptr, sizeof(Channel), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  close(descriptor);
  if (memory == MAP_FAILED) return nullptr;
  if (static_cast<Channel*>(memory)->magic == Channel::kMagic) return static_cast<Channel*>(memory);
  munmap(memory, sizeof(Channel));
  return nullptr;
}

bool is_owner() {
  if (channel == nullptr || known_process == 0) return false;
  const pid_t self = getpid();
  const bool owns = channel->owner.load() == self;
  if (std::exchange(known_process, self) != self && !owns) ++channel->other_processes;
  return owns;
}

// A program can replace our callback behind our back, through a pointer from dlsym.
void account_for(std::uint64_t collections) {
  if (collections > collections_accounted_for) {
    channel->missed_stops += collections - collections_accounted_for;
  }
  collections_accounted_for = collections;
}

void begin_stop() {
  const std::int64_t preparing_ns = std::exchange(preparing_since_ns, 0);
  current_stop = 0;
  if (!is_owner()) return;
  const HeapState heap = heap_state();
  account_for(heap.collections);
  // A stop is recorded whole or not at all, so it begins only with room to spare.
  if (channel->events.size() > EventQueue::kCapacity / 2) {
    ++channel->missed_stops;
    return;
  }
  current_stop = ++channel->stops;
  asked_count = 0;
  clocked_count.store(0);
  stopper.store(pthread_self());
  if (preparing_ns != 0) {
    Event preparing = event_now(EventKind::kPreparing, current_stop);
    preparing.at_ns = preparing_ns;
    channel->events.push(preparing);
  }
  Event requested = event_now(EventKind::kRequested, current_stop);
  requested.heap = heap;
  channel->events.push(requested);
  turns_late.store(rt::Time(rt::Duration(requested.at_ns + channel->late_ns)));
  awaited_stop.store(current_stop);
}

void record_step(EventKind kind) {
  if (current_stop == 0) return;
  Event event = event_now(kind, current_stop);
  if (kind == EventKind::kRestarted) event = with_name(event);
  if (kind == EventKind::kSwept) event.heap = heap_state();
  channel->events.push(event);
}

CpuUse own_cpu_use(pid_t self) {
  for (const Channel::AskedThread& asked : std::span(channel->asked).first(clocked_count.load())) {
    if (asked.id == self) return {clocked_at_ns.load(), cpu_ns(asked.clock) - asked.cpu_ns};
  }
  return {};
}

void publish_sample(std::uint64_t stop, const ucontext_t& interrupted) {
  for (ArrivalSample& sample : channel->samples) {
    ArrivalSample::State free = ArrivalSample::kFree;
    if (!sample.state.compare_exchange_strong(free, ArrivalSample::kBeingWritten)) continue;
    sample.thread = own_id();
    sample.stop = stop;
    sample.context = interrupted.uc_mcontext;
    sample.stack_bytes = read_stack(sample.thread, sample.context.gregs[REG_RSP], sample.stack);
    sample.state.store(ArrivalSample::kReady, std::memory_order_release);
    return;
  }
}

}  // namespace

void note_reach(Reach reach) {
  // Another library's constructor may start Boehm before ours has run, so either opens the channel.
  if (channel == nullptr) channel = map_channel();
  if (channel == nullptr) return;
  Reach before = channel->reach.load();
  while (before < reach && !channel->reach.compare_exchange_weak(before, reach)) {
  }
}

void start_recording(const Libgc& libgc) {
  note_reach(Reach::kLibgcLoaded);
  if (channel == nullptr) return;
  boehm = libgc;
  known_process = getpid();
  // The owner may come here again, after an exec.
  pid_t owner = 0;
  if (!channel->owner.compare_exchange_strong(owner, known_process) && owner != known_process) {
    ++channel->other_processes;
    return;
  }
  // A page fault inside a stop would be measured as part of it. Where Linux is too old for this
  // advice, the first round of the queue takes those faults.
  constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE, from Linux 5.14
  madvise(channel, offsetof(Channel, samples), kPopulateWrite);
  channel->suspend_signal = libgc.suspend_signal();
  channel->libgc_version = libgc.version();
  note_reach(Reach::kRecording);
}

void finish_recording() {
  // Another thread may be collecting still, so this changes nothing that Boehm's lock guards. Its
  // collection is counted by Boehm just before we hear of it, which the margin allows for.
  if (channel == nullptr || channel->owner.load() != getpid() || !boehm.is_complete()) return;
  const std::uint64_t collections = boehm.collections();
  const std::uint64_t known = __atomic_load_n(&collections_accounted_for, __ATOMIC_RELAXED);
  if (collections > known + 1) channel->missed_stops += collections - known;
}

void record_collection_event(GC_EventType type) {
  switch (type) {
    case GC_EVENT_START: preparing_since_ns = now_ns(); return;
    case GC_EVENT_PRE_STOP_WORLD: return begin_stop();
    case GC_EVENT_POST_STOP_WORLD:
      record_step(EventKind::kStopped);
      awaited_stop.store(0);
      return turns_late.store(rt::kNever);
    case GC_EVENT_MARK_START: return record_step(EventKind::kMarking);
    case GC_EVENT_MARK_END: ++collections_accounted_for; return record_step(EventKind::kMarked);
    case GC_EVENT_PRE_START_WORLD: return record_step(EventKind::kRestarting);
    case GC_EVENT_POST_START_WORLD: return record_step(EventKind::kRestarted);
    case GC_EVENT_RECLAIM_START: return record_step(EventKind::kSweeping);
    case GC_EVENT_RECLAIM_END: return record_step(EventKind::kSwept);
    default: return;
  }
}

void record_signal_to(pthread_t thread) {
  // GC_stop_world_external sends signals too, but is no collection and has no events.
  if (awaited_stop.load() == 0) return;
  const Channel::AskedThread asked = identify(thread);
  Event event = event_now(EventKind::kAsked, current_stop);
  event.thread = asked.id;
  channel->events.push(event);
  if (asked_count < channel->asked.size()) channel->asked[asked_count++] = asked;
}

rt::Time own_stop_turns_late() {
  const rt::Time time = turns_late.load();
  return time != rt::kNever && pthread_equal(stopper.load(), pthread_self()) ? time : rt::kNever;
}

void announce_late_stop() {
  turns_late.store(rt::kNever);
  // Only a thread of the same process can read these clocks.
  clocked_at_ns.store(now_ns());
  for (Channel::AskedThread& asked : std::span(channel->asked).first(asked_count)) {
    asked.cpu_ns = cpu_ns(asked.clock);
  }
  clocked_count.store(asked_count);
  kill(channel->watcher, kLateSignal);
}

Standstill::Standstill(const ucontext_t& interrupted)
    : interrupted_(interrupted), stop_(awaited_stop.load()) {
  if (stop_ == 0) return;
  Event arrived = event_now(EventKind::kArrived, stop_);
  arrived.cpu = own_cpu_use(arrived.thread);
  ran_late_ = arrived.cpu.used_ns >= channel->late_ns;
  channel->events.push(arrived);
}

Standstill::~Standstill() {
  if (stop_ == 0) return;
  const Event resumed = event_now(EventKind::kResumed, stop_);
  // The stack is as it was at the arrival, and copying it only now adds nothing to the stop.
  if (ran_late_) publish_sample(stop_, interrupted_);
  channel->events.push(with_name(resumed));
}

}  // namespace stw::watch
