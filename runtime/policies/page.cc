// Loops read a page, with no compare and no branch, and protecting the page makes them fault.
#include <pthread.h>
#include <stwlab/policy.h>
#include <sys/mman.h>

namespace stw::rt {
namespace {

void protect_pages(bool protect) {
  visit_poll_pages([protect](void* page) {
    mprotect(page, kPageBytes, protect ? PROT_NONE : PROT_READ | PROT_WRITE);
  });
}

class Page final : public BroadcastPolicy {
 public:
  constexpr Page()
      : BroadcastPolicy({.name = "page",
                         .models = "HotSpot up to 9, with --poll-spacing never",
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

  std::size_t on_fault(const Fault& fault) override {
    return fault.is_page_poll ? kPagePollBytes : 0;
  }

 private:
  void broadcast(Mutators /*stopping*/) override { protect_pages(true); }
  void recall() override { protect_pages(false); }
};

STW_POLICY(Page);

}  // namespace
}  // namespace stw::rt
