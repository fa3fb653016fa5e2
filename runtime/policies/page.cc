// Loops read a page, with no compare and no branch, and protecting the page makes them fault.
#include <pthread.h>
#include <stwlab/policy.h>
#include <sys/mman.h>

#include <mutex>

namespace stw::rt {
namespace {

// The page is the same for all, so while it is protected for one P's sake every loop faults.
constexpr Duration kSliceProtection = std::chrono::microseconds(50);

void protect_pages(bool protect) {
  visit_poll_pages([protect](void* page) {
    mprotect(page, kPageBytes, protect ? PROT_NONE : PROT_READ | PROT_WRITE);
  });
}

class Page final : public TrippingPolicy {
 public:
  constexpr Page()
      : TrippingPolicy({.name = "page",
                        .models = "HotSpot up to 9",
                        .description = "As prologue, with loop polls that read a page which the "
                                       "stopper protects",
                        .reach = Reach::kLoops,
                        .instrumentation = "page",
                        .insists_on_slices = true,
                        .asks_with = "mprotect"}) {}

  // A stop may be under way at a fork, and nobody would withdraw it in the child.
  void start() override {
    pthread_atfork(nullptr, nullptr, [] { protect_pages(false); });
  }

  void request(Mutators running) override {
    trip_guards(running);
    held_by_stopper_ = true;
    hold_protection();
  }

  void withdraw() override {
    if (!held_by_stopper_) return;
    held_by_stopper_ = false;
    release_protection();
  }

  void end_slice(const Mutator& mutator) override {
    hold_protection();
    // It sleeps, since the goroutine may need this CPU to reach its poll.
    const Time until = now() + kSliceProtection;
    while (slice_is_over(mutator) && now() < until) {
      sleep_thread_until(now() + kSliceProtection / 4);
    }
    release_protection();
  }

  std::size_t on_fault(const Fault& fault) override {
    return fault.is_page_poll ? kPagePollBytes : 0;
  }

 private:
  void hold_protection() {
    const std::lock_guard guard(lock_);
    if (++holders_ == 1) protect_pages(true);
  }

  void release_protection() {
    const std::lock_guard guard(lock_);
    if (--holders_ == 0) protect_pages(false);
  }

  SpinLock lock_;
  int holders_ = 0;  // under lock_: the stopper and sysmon
  bool held_by_stopper_ = false;
};

STW_POLICY(Page);

}  // namespace
}  // namespace stw::rt
