// The memory that a watched program shares with `stwlab watch`. The preloaded library writes what
// Boehm does into it, and the command reads that as it comes. What was written outlives a crash.
#pragma once

#include <sys/types.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <span>

namespace stw::watch {

// Holds the path at which the library opens the channel.
inline constexpr const char* kChannelVariable = "STWLAB_WATCH";

// The collecting thread sends this to the command when a stop turns late. By default it is ignored,
// so it harms no process that has come by the command's id since.
inline constexpr int kLateSignal = SIGURG;

enum class EventKind : std::uint8_t {
  // From the collecting thread, in this order. The first and the last two are not in every stop.
  kPreparing,
  kRequested,  // with `heap`
  kAsked,      // Boehm has sent its signal to `thread`
  kStopped,
  kMarking,
  kMarked,
  kRestarting,
  kRestarted,  // with `name`
  kSweeping,
  kSwept,  // with `heap`
  // From each other thread, around Boehm's signal handler.
  kArrived,  // with `cpu`
  kResumed,  // with `name`
};

using ThreadName = std::array<char, 16>;

struct HeapState {
  std::uint64_t used_bytes;
  std::uint64_t collections;  // that have finished marking
};

// What a thread used between the moment at which the stop turned late and its arrival.
struct CpuUse {
  std::int64_t since_ns;  // zero if it came before that
  std::int64_t used_ns;
};

struct Event {
  EventKind kind;
  pid_t thread;
  std::uint64_t stop;  // from 1
  std::int64_t at_ns;  // CLOCK_MONOTONIC
  union {
    HeapState heap;
    CpuUse cpu;
    ThreadName name;
  };
};

// Where a thread took Boehm's signal after running late.
struct ArrivalSample {
  enum State : std::uint8_t { kFree, kBeingWritten, kReady };

  std::atomic<State> state;  // release: hands the other fields over, in either direction
  pid_t thread;
  std::uint64_t stop;
  mcontext_t context;
  std::size_t stack_bytes;
  std::array<std::byte, std::size_t{64} << 10> stack;
};

// A queue with many writers and one reader. Nobody waits, so it is safe in a signal handler.
class EventQueue {
 public:
  static constexpr std::uint64_t kCapacity = 1 << 15;

  std::uint64_t size() const {
    const std::uint64_t taken = taken_.load();
    return claimed_.load() - taken;
  }

  // Returns false if it is full.
  bool push(const Event& event) {
    std::uint64_t position = claimed_.load();
    do {
      if (position >= taken_.load() + kCapacity) return false;
    } while (!claimed_.compare_exchange_weak(position, position + 1));
    Slot& slot = slots_[position % kCapacity];
    slot.event = event;
    slot.written_through.store(position + 1, std::memory_order_release);
    return true;
  }

  // A writer that died in the midst of a push leaves a gap, which only the last drain may skip.
  void drain(bool is_last, auto&& take) {
    const std::uint64_t end = claimed_.load();
    std::uint64_t position = taken_.load();
    for (; position < end; ++position) {
      const Slot& slot = slots_[position % kCapacity];
      if (slot.written_through.load(std::memory_order_acquire) == position + 1) {
        take(slot.event);
      } else if (!is_last) {
        break;
      }
    }
    taken_.store(position);
  }

 private:
  struct Slot {
    std::atomic<std::uint64_t> written_through;
    Event event;
  };

  alignas(64) std::atomic<std::uint64_t> claimed_;
  alignas(64) std::atomic<std::uint64_t> taken_;
  std::array<Slot, kCapacity> slots_;
};

// How near any process came to being recorded. It only grows.
enum class Reach : std::uint8_t {
  kNothing,
  kPreloaded,
  kLibgcLoaded,
  kLibgcWithoutThreads,
  kLibgcOutOfReach,  // linked into the program, or too old to have collection events
  kRecording,
};

// It begins as zeros.
struct Channel {
  static constexpr std::uint64_t kMagic = 0x7374'7777'6174'6301;

  // The command writes these before the program starts.
  std::uint64_t magic;
  pid_t watcher;
  std::int64_t late_ns;

  // One process is recorded: the first that starts Boehm.
  std::atomic<pid_t> owner;
  std::atomic<Reach> reach;  // kRecording publishes the next two
  int suspend_signal;
  unsigned libgc_version;

  std::atomic<std::uint64_t> stops;
  std::atomic<std::uint64_t> missed_stops;
  std::atomic<std::uint32_t> other_processes;

  // The library's notes on the current stop. They are here and not among its globals because Boehm
  // scans those for roots, which would lengthen every pause.
  struct AskedThread {
    pid_t id;
    clockid_t clock;
    std::int64_t cpu_ns;  // when the stop turned late
  };
  std::array<AskedThread, 4096> asked;

  EventQueue events;
  std::array<ArrivalSample, 16> samples;
};

// Copies as much of a stack as `room` holds and as is mapped, and returns how many bytes that was.
std::size_t read_stack(pid_t thread, std::uintptr_t stack_pointer, std::span<std::byte> room);

}  // namespace stw::watch
