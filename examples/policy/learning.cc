// Learns which Ps need a signal. One that was late gets its signal at once for the next eight
// stops, and is then trusted again. The signal is accepted anywhere, inside libc too.
//
//     stwlab run calls spin memmove --preempt adaptive,./learning.cc
#include <stwlab/policy.h>

#include <array>

namespace {

using namespace stw::rt;

class Learning final : public Policy {
 public:
  Learning()
      : Policy({.name = "learning",
                .models = "An example",
                .description = "Signals at once the Ps that have lately been late",
                .reach = stw::Reach::kAnywhere,
                .insists_on_slices = true,
                .asks_with = "tgkill"}) {}

  void request(Mutators running) override {
    trip_guards(running);
    for (const Mutator* mutator : running) {
      int& stops_left = distrusted_for_[index_of(*mutator)];
      if (stops_left == 0) continue;
      --stops_left;
      signal_to_stop(*mutator);
    }
  }

  Duration first_retry() const override { return std::chrono::microseconds(20); }

  void retry(Mutators late) override {
    trip_guards(late);
    for (const Mutator* mutator : late) {
      distrusted_for_[index_of(*mutator)] = kStopsOfDistrust;
      signal_to_stop(*mutator);
    }
  }

  bool on_signal(const Interruption& /*at*/) override { return true; }

  void end_slice(const Mutator& mutator) override { signal_to_end_slice(mutator); }

 private:
  static constexpr int kStopsOfDistrust = 8;

  // Only the stopper's hooks use it, so it needs no lock.
  std::array<int, kMaxMutators> distrusted_for_{};
};

}  // namespace

STW_POLICY(Learning);
