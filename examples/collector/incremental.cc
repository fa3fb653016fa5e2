// Cuts the marking of each cycle into many short stops, and lets the program go on between them.
// The work in a stop no longer grows with the heap, but each of them has to wait for every P. So
// this collector depends on time-to-safepoint far more than one that stops once.
//
//   stwlab run trees --gc ./serial.cc,./incremental.cc --stops 0
#include <stwlab/collector.h>

namespace {

using namespace stw;

class Incremental final : public gc::MarkSweep {
 public:
  // A cycle starts halfway to the heap's goal, since the program allocates while it lasts.
  explicit Incremental(const gc::HeapSettings& settings) : MarkSweep(settings) {
    pacer().set_runway(0.5);
  }

  // Between two stops, the barrier saves each pointer that the program overwrites.
  bool needs_write_barrier() const override { return true; }

  // Each allocation pays for its share of the marking.
  void pace(std::uint64_t bytes) override {
    const auto budget = static_cast<gc::Effort>(bytes) * kEffortPerByte;
    rt::StopOutcome outcome = rt::StopOutcome::kGaveWay;
    while (outcome == rt::StopOutcome::kGaveWay && pacer().due()) {
      outcome = stop_for(StopReason::kHeap, [&](const auto& stop) { advance(stop, budget); });
    }
    if (outcome == rt::StopOutcome::kTimedOut) pacer().postpone();
  }

  // For gc::collect(), forced stops and a full heap: a whole cycle in one stop.
  rt::StopOutcome collect(StopReason reason) override {
    return stop_for(reason, [this](const rt::WorldStop& stop) {
      // A cycle that is under way keeps what has died since it began, so it does not count.
      if (gc::snapshot_is_open()) advance(stop, gc::kUnlimitedEffort);
      advance(stop, gc::kUnlimitedEffort);
      stop.work().phase = Phase::kCollect;
    });
  }

 private:
  static constexpr gc::Effort kEffortPerByte = 8;

  rt::StopOutcome stop_for(StopReason reason, rt::FunctionRef<void(const rt::WorldStop&)> work) {
    finish_sweeping();
    const rt::StopOutcome outcome = rt::stop_the_world({.reason = reason}, work);
    after_cycle();
    return outcome;
  }

  // Begins a cycle unless one is under way, marks for a while, and ends it if no work is left.
  void advance(const rt::WorldStop& stop, gc::Effort budget) {
    if (gc::snapshot_is_open()) {
      stop.work().phase = Phase::kFinishMarking;
      pacer().describe(stop);
    } else {
      stop.work().phase = Phase::kStartMarking;
      begin_cycle(stop);
      add_roots_lazily(stop);
    }
    if (mark(stop, budget)) end_cycle(stop);
  }
};

}  // namespace

STW_COLLECTOR(Incremental, "incremental", "Marks a little in each of many short stops");
