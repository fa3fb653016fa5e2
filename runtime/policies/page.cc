// Loops read a page, with no compare and no branch, and protecting the page makes them fault.
#include <stwlab/runtime/futex.h>
#include <sys/mman.h>

#include <mutex>

#include "runtime/mutator/code_map.h"
#include "runtime/stop/policy.h"

namespace stw::rt {
namespace {

// The page is the same for all, so while it is protected for one P's sake every loop faults.
constexpr Duration kSliceProtection = std::chrono::microseconds(50);

SpinLock lock;
int holders;           // under lock: the stopper and sysmon
bool held_by_stopper;  // the stopper's

void hold_protection(bool hold) {
  const std::lock_guard guard(lock);
  holders += hold ? 1 : -1;
  if (holders != (hold ? 1 : 0)) return;
  for (const CodeObject& object : instrumented_objects()) {
    mprotect(object.poll_page, kPageBytes, hold ? PROT_NONE : PROT_READ | PROT_WRITE);
  }
}

class Page final : public MarkingPolicy {
 public:
  constexpr Page()
      : MarkingPolicy({.name = "page",
                       .models = "HotSpot up to 9",
                       .description = "As prologue, with loop polls that read a page which the "
                                      "stopper protects",
                       .instrumentation = "page",
                       .insists_on_slices = true,
                       .asks_with = "mprotect"}) {}

  void request(Processors running) const override {
    mark(running);
    hold_protection(held_by_stopper = true);
  }

  void withdraw() const override {
    if (held_by_stopper) hold_protection(held_by_stopper = false);
  }

  void end_slice(Processor& p) const override {
    hold_protection(true);
    // Asleep, since the goroutine may need this CPU to reach its poll.
    const Time until = now() + kSliceProtection;
    while (p.slice_is_over() && now() < until) sleep_thread_until(now() + kSliceProtection / 4);
    hold_protection(false);
  }
};

}  // namespace

const Policy& page_policy() {
  static constexpr Page kPolicy;
  return kPolicy;
}

}  // namespace stw::rt
