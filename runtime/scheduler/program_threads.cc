#include "runtime/scheduler/program_threads.h"

#include <cerrno>
#include <mutex>

#include "runtime/observe/trace.h"
#include "runtime/roots/guests.h"
#include "runtime/scheduler/program_waits.h"
#include "runtime/scheduler/scheduler.h"
#include "runtime/scheduler/spawn.h"
#include "runtime/scheduler/thread_log.h"
#include "runtime/stop/world.h"

namespace stw::rt {
namespace {

enum class Admission : std::uint8_t { kNoProgram, kExpected, kOpen };
std::atomic<Admission> admission;

// Under the claim: the Ps whose threads have ended. Each keeps its M's record for the next thread.
Processor* vacant_processors;

// After the run's last stop this waits for ever, which freezes the thread like all the others.
class WorldClaim {
 public:
  WorldClaim() {
    for (Backoff backoff; world.claimed.exchange(true, std::memory_order_acquire);) backoff.wait();
  }
  ~WorldClaim() { world.claimed.store(false, std::memory_order_release); }
  WorldClaim(const WorldClaim&) = delete;
  WorldClaim& operator=(const WorldClaim&) = delete;
};

// Null if there are too many.
Processor* take_vacant_processor() {
  const WorldClaim claim;
  if (Processor* p = vacant_processors) {
    vacant_processors = p->next_idle;
    return p;
  }
  Machine* m =
      processors.size() < static_cast<std::size_t>(settings.procs) ? new_machine() : nullptr;
  if (m == nullptr) return nullptr;
  m->key_values = static_cast<KeyValues*>(reserve_memory(sizeof(KeyValues), "a thread"));
  m->waits_are_observed = settings.trace || settings.torture;
  Processor& p = add_processor();
  p.thread.store(m);
  return &p;
}

}  // namespace

void expect_program_threads() { admission.store(Admission::kExpected); }

void admit_program_threads() {
  find_thread_locals();
  reserve_thread_log();
  admission.store(Admission::kOpen);
}

bool answer_program_check() {
  const std::span<const char> stack = plain_thread_stack();
  const Admission state = admission.load();
  if (state == Admission::kNoProgram || stack.empty() || in_runtime()) return false;
  // A static constructor has started this thread. Its guard stays tripped, so it comes back.
  if (state == Admission::kExpected) return true;
  const int saved_errno = errno;
  adopt_this_thread("thread", const_cast<char*>(stack.data() + stack.size()), stack.size());
  errno = saved_errno;
  return true;
}

void adopt_this_thread(const char* name, void* top, std::size_t bytes) {
  const Region region;
  stop_being_guest();
  Processor* p = take_vacant_processor();
  if (p == nullptr) fail_run("too many threads: the limit is %d at once", kMaxProgramThreads);
  Machine& m = *machine_of(*p);
  m.stack_bytes = bytes;
  attach_to_this_thread(m);
  acquire_processor(m, *p);

  Goroutine& g = create_goroutine(*p, name, nullptr, {}, false);
  g.stack_top = static_cast<char*>(top);
  g.guard = 0;  // the kernel grows this stack, and guards it
  g.tied = true;
  g.adopted = true;
  g.bound_machine = &m;
  log_this_thread(g.id);
  begin_running(m, {&g, false});
  // Whoever is stopping the world may have tripped the guard before it was set just now.
  if (detail::stop_requested()) store_guard(kStackPreempt);
}

void release_this_thread() {
  const Goroutine* own = current_goroutine();
  if (own == nullptr || !own->adopted) return;
  end_waiting();
  const Region region;
  Machine& m = *current_machine();
  Goroutine& g = *std::exchange(m.goroutine, nullptr);
  end_span(*m.processor);
  log_end_of_this_thread();
  m.key_values->clear();
  g.bound_machine = nullptr;
  retire(*m.processor, g);
  Processor& p = release_processor(m);
  end_run_if_finished();

  const WorldClaim claim;
  const std::lock_guard guard(thread_release_lock);
  detach_from_this_thread(m);
  p.next_idle = std::exchange(vacant_processors, &p);
}

}  // namespace stw::rt
