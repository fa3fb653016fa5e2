// What the loads of `stwlab check` share. Each check is a workload that passes by finishing.
//
// A check may declare these parameters, which lab/check/checks.cc reads:
//   needs        the least reach of a policy that it applies to, such as "loops"
//   procs        the number of Ps, if not 2
//   verify_heap  whether it runs in the heap's checking mode
#pragma once

#include <stwlab/gc.h>
#include <stwlab/goroutine.h>
#include <stwlab/sync.h>
#include <stwlab/workload.h>

#include <atomic>

// `body` runs as a goroutine, and `description` says what holds if the check passes.
#define CONFORMANCE_CHECK(body, description)                                    \
  [[maybe_unused]] static const stw::Declaration declared_##body =              \
      stw::Declaration(                                                         \
          #body, [](stw::Workload&) { stw::go("checker", body); }, description) \
          .stops(0)

namespace conformance {

inline void expect(bool holds, const char* otherwise) {
  if (!holds) stw::fail(otherwise);
}

// Trying again cannot go on for ever: three time-outs in a row end the run as held up.
inline void collect() {
  while (!stw::gc::collect()) continue;
}

// A real call, and so a real check at a function's entry.
[[gnu::noipa]] inline void checked_call() {}

// Makes the compiler produce `pointer` here, and so hold it until here.
inline void keep(const void* pointer) { asm volatile("" ::"r"(pointer) : "memory"); }

// Goroutines that work beside the checker until this goes out of scope.
class Companions {
 public:
  Companions() = default;
  Companions(const Companions&) = delete;
  Companions& operator=(const Companions&) = delete;
  ~Companions() {
    dismissed_ = true;
    finished_.wait();
  }

  // `body` takes this object, calls step() as it goes, and returns once dismissed().
  template <class Body>
  void start(Body body) {
    finished_.add();
    stw::go("mutator", [this, body] {
      body(*this);
      finished_.done();
    });
  }

  // These three are inlined everywhere, so that they add no check to the loop that uses them.
  STW_INLINE bool dismissed() const { return dismissed_.load(std::memory_order_relaxed); }
  STW_INLINE void step() { steps_.fetch_add(1); }
  STW_INLINE long steps() const { return steps_.load(); }

  void await_step() const {
    for (const long before = steps(); steps() == before;) stw::yield();
  }

 private:
  std::atomic<long> steps_ = 0;
  std::atomic<bool> dismissed_ = false;
  stw::WaitGroup finished_;
};

}  // namespace conformance
