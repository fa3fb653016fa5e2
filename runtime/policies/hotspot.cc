// Each thread polls through a word of its own: loops read what it points to, and returns test it.
// Guards are left alone, so a function's entry is no safepoint.
#include <stwlab/policy.h>

#include <array>

namespace stw::rt {
namespace {

class Hotspot final : public Policy {
 public:
  constexpr Hotspot()
      : Policy({.name = "hotspot",
                .models = "HotSpot 10+",
                .description = "Polls at returns, and in loops a read through a per-thread "
                               "pointer, which faults",
                .reach = Reach::kLoops,
                .instrumentation = "hotspot",
                .insists_on_slices = true}) {}

  void request(Mutators running) override {
    for (const Mutator* mutator : running) {
      const ThreadPoll poll = ThreadPoll::of(*mutator);
      poll.arm();
      armed_[armed_count_++] = poll;
    }
  }

  // A mutator may have changed threads since. A poll that is left armed costs one needless fault.
  void retry(Mutators late) override {
    for (const Mutator* mutator : late) ThreadPoll::of(*mutator).arm();
  }

  void withdraw() override {
    while (armed_count_ != 0) armed_[--armed_count_].disarm();
  }

  void end_slice(const Mutator& mutator) override { ThreadPoll::of(mutator).arm(); }

  std::size_t on_fault(const Fault& fault) override {
    if (!fault.is_thread_poll) return 0;
    ThreadPoll::own().disarm();
    return kThreadPollBytes;
  }

 private:
  std::array<ThreadPoll, kMaxMutators> armed_{};
  std::size_t armed_count_ = 0;
};

STW_POLICY(Hotspot);

}  // namespace
}  // namespace stw::rt
