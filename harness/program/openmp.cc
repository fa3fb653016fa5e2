// libgomp waits by spinning and by raw syscalls, in its own code. So a thread counts as waiting
// whenever it is inside one of the calls that can wait, and as running only in the program's
// outlined code: the bodies of parallel regions and tasks, which libgomp calls back.
#include <stwlab/goroutine.h>

#include <array>
#include <atomic>
#include <utility>

#include "harness/program/waiting.h"
#include "runtime/mutator/mutator.h"

namespace stw::harness {
namespace {

using Body = void (*)(void*);

[[gnu::noinline]] void run_body(Body body, void* data) {
  // The thread is running already if libgomp was entered by a call that is not listed below.
  if (rt::current_mutator() != nullptr) return body(data);
  rt::end_waiting();
  body(data);  // on a new worker, its first check has the thread adopted
  rt::begin_waiting(rt::spill_registers());
}

// libgomp owns a task's data and passes nothing else along, so each body needs a function of its
// own to be called through.
constexpr std::size_t kMaxBodies = 2048;
std::array<std::atomic<Body>, kMaxBodies> bodies;

template <std::size_t... kSlots>
constexpr std::array<Body, kMaxBodies> make_runners(std::index_sequence<kSlots...>) {
  return {[](void* data) { run_body(bodies[kSlots].load(std::memory_order_relaxed), data); }...};
}
constexpr auto kRunners = make_runners(std::make_index_sequence<kMaxBodies>());

Body runner_for(Body body) {
  const std::size_t home = reinterpret_cast<std::uintptr_t>(body) / alignof(std::max_align_t);
  for (std::size_t step = 0; step < kMaxBodies; ++step) {
    const std::size_t slot = (home + step) % kMaxBodies;
    Body there = bodies[slot].load();
    if (there == nullptr && bodies[slot].compare_exchange_strong(there, body)) there = body;
    if (there == body) return kRunners[slot];
  }
  fail("the program has run more than 2048 different OpenMP regions and tasks");
}

// The linker may have dropped libgomp as needless, since this library has the program's calls.
void* find_in_libgomp(const char* name) {
  static void* const library = dlopen("libgomp.so.1", RTLD_NOW | RTLD_GLOBAL);
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) fail("the program uses OpenMP, and libgomp.so.1 cannot be loaded");
  return function;
}

template <class... Arguments>
long call_libgomp(std::atomic<void*>& known, const char* name, Arguments... arguments) {
  return wait_in([&] {
    if (known.load(std::memory_order_relaxed) == nullptr) known.store(find_in_libgomp(name));
    return reinterpret_cast<long (*)(Arguments...)>(known.load())(arguments...);
  });
}

}  // namespace

// GOMP_taskloop has the most arguments, eleven. All are integers or pointers.
#define STW_RUNS_BODY(name)                                                                       \
  extern "C" long name(Body body, long a, long b, long c, long d, long e, long f, long g, long h, \
                       long i, long j) {                                                          \
    static std::atomic<void*> known;                                                              \
    return call_libgomp(known, #name, runner_for(body), a, b, c, d, e, f, g, h, i, j);            \
  }

#define STW_OPENMP_WAITS(name)                                                   \
  extern "C" long name(long a, long b, long c, long d, long e, long f, long g) { \
    static std::atomic<void*> known;                                             \
    return call_libgomp(known, #name, a, b, c, d, e, f, g);                      \
  }

// clang-format off
#define STW_CALLS_WITH_BODY(X)                                                                   \
  X(GOMP_parallel) X(GOMP_parallel_reductions) X(GOMP_parallel_sections)                         \
  X(GOMP_parallel_loop_static) X(GOMP_parallel_loop_dynamic) X(GOMP_parallel_loop_guided)        \
  X(GOMP_parallel_loop_runtime) X(GOMP_parallel_loop_nonmonotonic_dynamic)                       \
  X(GOMP_parallel_loop_nonmonotonic_guided) X(GOMP_parallel_loop_nonmonotonic_runtime)           \
  X(GOMP_parallel_loop_maybe_nonmonotonic_runtime) X(GOMP_task) X(GOMP_taskloop)                 \
  X(GOMP_taskloop_ull) X(GOMP_teams_reg)

#define STW_CALLS_THAT_WAIT(X)                                                                   \
  X(GOMP_barrier) X(GOMP_barrier_cancel) X(GOMP_loop_end) X(GOMP_loop_end_cancel)                \
  X(GOMP_sections_end) X(GOMP_sections_end_cancel) X(GOMP_critical_start)                        \
  X(GOMP_critical_name_start) X(GOMP_atomic_start) X(GOMP_ordered_start)                         \
  X(GOMP_loop_ordered_static_next) X(GOMP_loop_ordered_dynamic_next)                             \
  X(GOMP_loop_ordered_guided_next) X(GOMP_loop_ordered_runtime_next) \
  X(GOMP_single_copy_start) X(GOMP_single_copy_end) X(GOMP_taskwait) X(GOMP_taskwait_depend)     \
  X(GOMP_taskgroup_end) X(GOMP_workshare_task_reduction_unregister) X(omp_set_lock)              \
  X(omp_set_nest_lock)
// clang-format on

STW_CALLS_WITH_BODY(STW_RUNS_BODY)
STW_CALLS_THAT_WAIT(STW_OPENMP_WAITS)

}  // namespace stw::harness
