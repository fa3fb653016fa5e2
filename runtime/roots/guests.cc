#include "runtime/roots/guests.h"

#include <pthread.h>
#include <stwlab/plain_thread.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>

#include "runtime/base/scan_lock.h"
#include "runtime/base/torture.h"
#include "runtime/mutator/signals.h"
#include "runtime/platform/context.h"
#include "runtime/roots/globals.h"

namespace stw::rt {
namespace {

// A guest answers at once, unless the kernel is keeping it or it has blocked the signal.
constexpr std::chrono::seconds kPatience(30);

enum class GuestState : std::uint8_t { kAway, kRunning, kParked };

struct Guest {
  std::atomic<GuestState> state;
  std::atomic<bool> signalled;  // the holder sets it, and the handler clears it
  // The store of kParked publishes these two.
  const char* roots;
  const char* top;

  std::size_t stack_bytes;
  pid_t thread;  // zero while it is not listed
  Guest* next;   // these two are under list_lock
  Guest* previous;

  // What the holder saw. The state itself can flicker while a guest steps back.
  std::span<const char> held_stack;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local Guest own{};

ScanLock list_lock;  // the holder keeps it throughout
Guest* first_guest;

alignas(kCacheLineBytes) std::atomic<std::uint32_t> holding;
std::atomic<std::uint32_t> sleepers;

std::span<const char> kept_frames;

[[gnu::constructor]] void forget_guests_in_children() {
  pthread_atfork(nullptr, nullptr, [] {
    list_lock.unlock();
    first_guest = nullptr;
    holding.store(0);
    own.thread = 0;
  });
}

// ThreadSanitizer defers the signal, perhaps for ever.
bool guests_matter() { return !kSignalsGoAstray && heap_is_used.load(std::memory_order_relaxed); }

[[gnu::noinline]] void await_release() {
  sleepers.fetch_add(1);
  // With no time limit, this sleep would look like part of a deadlock.
  while (holding.load() != 0) futex_wait(holding, 1, now() + kPatience);
  sleepers.fetch_sub(1);
}

// Rule 2.
void start_running() {
  const GuestState before = own.state.load(std::memory_order_relaxed);
  for (own.state.store(GuestState::kRunning); holding.load() != 0;) {
    own.state.store(before);
    await_release();
    own.state.store(GuestState::kRunning);
  }
}

// A signal that the holder has sent lands here, and so cuts short no call that comes afterwards.
void stop_running(GuestState state) {
  own.state.store(state);
  if (holding.load() == 0 && !own.signalled.load()) [[likely]]
    return;
  await_release();
  getppid();  // a pending signal is delivered on the way back from any syscall
}

void publish_roots(const void* roots) {
  // On a fiber's stack it has none, since nobody knows where that stack ends.
  const bool on_own_stack = roots <= own.top && roots >= own.top - own.stack_bytes;
  own.roots = on_own_stack ? static_cast<const char*>(roots) : own.top;
}

void signal_if_running(Guest& guest) {
  if (guest.state.load() == GuestState::kRunning && !guest.signalled.exchange(true)) {
    interrupt_thread(guest.thread);
  }
}

void hold(Guest& guest, Time give_up) {
  GuestState state = guest.state.load();
  for (Backoff backoff; state == GuestState::kRunning; state = guest.state.load()) {
    backoff.wait();
    signal_if_running(guest);  // it refuses while it is in the runtime
    if (now() < give_up) continue;
    fail_run(
        "thread %d, a plain one or inside stw::blocking, has not answered SIGURG for %ld s, so its "
        "roots cannot be found; leave that signal unblocked",
        guest.thread, kPatience.count());
  }
  guest.held_stack =
      state == GuestState::kParked ? std::span(guest.roots, guest.top) : std::span<const char>();
}

}  // namespace

void list_as_guest() {
  const Region region;
  const std::lock_guard guard(list_lock);
  own.thread = gettid();
  own.next = std::exchange(first_guest, &own);
  if (own.next != nullptr) own.next->previous = &own;
}

PlainThread::PlainThread(const void* top, std::size_t bytes) {
  own.top = static_cast<const char*>(top);
  own.stack_bytes = bytes;
  store_guard(kStackPreempt);
}

PlainThread::~PlainThread() { stop_being_guest(); }

void stop_being_guest() {
  store_guard(0);
  own.top = nullptr;
  if (own.thread == 0) return;
  stop_running(GuestState::kAway);
  const Region region;
  const std::lock_guard guard(list_lock);
  (own.previous == nullptr ? first_guest : own.previous->next) = own.next;
  if (own.next != nullptr) own.next->previous = own.previous;
  own.thread = 0;
}

void answer_plain_check() {
  store_guard(0);
  if (own.top == nullptr || own.thread != 0 || in_runtime()) return;
  const int saved_errno = errno;
  // It has inherited the mask of its creator, which may have blocked every signal.
  sigset_t request;
  sigemptyset(&request);
  sigaddset(&request, kRequestSignal);
  pthread_sigmask(SIG_UNBLOCK, &request, nullptr);
  list_as_guest();
  start_running();
  errno = saved_errno;
}

void begin_blocking_as_guest(const void* top) {
  if (!guests_matter()) return;
  own.top = static_cast<const char*>(top);
  own.stack_bytes = current_thread()->stack_bytes;
  own.state.store(GuestState::kRunning, std::memory_order_release);
}

void end_blocking_as_guest() { own.state.store(GuestState::kAway, std::memory_order_release); }

bool is_running_guest() {
  return own.state.load(std::memory_order_relaxed) == GuestState::kRunning && guests_matter() &&
         !in_runtime();
}

ParkedGuest::ParkedGuest(const void* roots) {
  publish_roots(roots);
  stop_running(GuestState::kParked);
}

ParkedGuest::~ParkedGuest() { start_running(); }

void park_guest_for_good(const void* roots) {
  if (own.state.load(std::memory_order_relaxed) != GuestState::kRunning) return;
  publish_roots(roots);
  own.state.store(GuestState::kParked);
}

[[gnu::noinline]] bool answer_holder() {
  if (!own.signalled.exchange(false)) return false;
  if (is_running_guest()) {
    const ParkedGuest parked(spill_registers());  // the signal's frame is above this one
  }
  return true;
}

HeldGuests::HeldGuests() {
  if (!guests_matter()) return;
  list_lock.lock();
  holding.store(1);
  torture();
  for (Guest* guest = first_guest; guest != nullptr; guest = guest->next) signal_if_running(*guest);
  const Time give_up = now() + kPatience;
  for (Guest* guest = first_guest; guest != nullptr; guest = guest->next) hold(*guest, give_up);
}

HeldGuests::~HeldGuests() {
  if (holding.load(std::memory_order_relaxed) == 0) return;
  holding.store(0);
  if (sleepers.load() != 0) futex_wake(holding);
  list_lock.unlock();
}

std::span<const char> plain_thread_stack() {
  if (own.top == nullptr) return {};
  return {own.top - own.stack_bytes, own.stack_bytes};
}

std::span<const char> stack_of_this_thread() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0)
    fail_run("cannot find a thread's stack");
  void* base = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &base, &bytes);
  pthread_attr_destroy(&attributes);
  return {static_cast<const char*>(base), bytes};
}

void keep_own_frames_as_roots(const void* bottom) {
  const std::span<const char> stack = stack_of_this_thread();
  const char* top = stack.data() + stack.size();
  if (bottom >= stack.data() && bottom < top) kept_frames = {static_cast<const char*>(bottom), top};
  // From here on it runs only the runtime's code, and must be able to create threads during a stop.
  stop_being_guest();
}

void visit_guests(RangeVisitor visit) {
  const auto visit_stack = [&](std::span<const char> stack) {
    if (!stack.empty()) visit(stack.data(), stack.data() + stack.size());
  };
  visit_stack(kept_frames);
  if (holding.load(std::memory_order_relaxed) == 0) return;
  for (const Guest* guest = first_guest; guest != nullptr; guest = guest->next) {
    visit_stack(guest->held_stack);
  }
}

}  // namespace stw::rt

void stw::run_through_stops() {
  if (rt::current_thread() != nullptr) rt::fail_run("stw::run_through_stops is for plain threads");
  rt::stop_being_guest();
}
