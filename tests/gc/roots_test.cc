// Each class of roots keeps its objects, and loses them when a control takes that class away.
#include <unistd.h>

#include <array>
#include <memory>

#include "gc/fault.h"
#include "tests/gc/heap_test.h"

namespace stw::test {
namespace {

// Many, so that a few stale copies of their addresses change no verdict.
constexpr std::size_t kObjects = 128;
constexpr std::size_t kObjectBytes = 1000;
constexpr std::size_t kAllBytes = kObjects * kObjectBytes;

using Bytes = unsigned char*;
using Objects = std::array<Bytes, kObjects>;

Bytes make_object() { return make_filled(kObjectBytes, 7); }

// Each holder fills one class of roots with new objects, calls `meanwhile`, and hands them back.
using Holder = void (*)(const std::function<void()>& meanwhile, Objects& out);

void on_own_stack(const std::function<void()>& meanwhile, Objects& out) {
  Objects held;
  std::generate(held.begin(), held.end(), make_object);
  meanwhile();
  out = held;
}

template <class Wait>
void on_waiting_stack(const std::function<void()>& meanwhile, Objects& out, Wait wait) {
  std::atomic<bool> ready{false};
  std::atomic<bool> released{false};
  WaitGroup finished;
  finished.add(1);
  go([&] {
    on_own_stack(
        [&] {
          ready = true;
          wait(released);
        },
        out);
    finished.done();
  });
  while (!ready) sleep(100us);
  meanwhile();
  released = true;
  finished.wait();
}

void on_parked_stack(const std::function<void()>& meanwhile, Objects& out) {
  on_waiting_stack(meanwhile, out, [](const std::atomic<bool>& released) {
    while (!released) sleep(1ms);
  });
}

void on_stack_in_syscall(const std::function<void()>& meanwhile, Objects& out) {
  on_waiting_stack(meanwhile, out, [](const std::atomic<bool>& released) {
    blocking([&] {
      while (!released) usleep(200);
    });
  });
}

// On one P, none of these goroutines has started when the first collection comes.
void in_closures(const std::function<void()>& meanwhile, Objects& out) {
  WaitGroup released;
  WaitGroup finished;
  released.add(1);
  finished.add(kObjects);
  for (Bytes& slot : out) {
    go([&, object = make_object()] {
      released.wait();
      slot = object;
      finished.done();
    });
  }
  meanwhile();
  released.done();
  finished.wait();
}

void in_channel(const std::function<void()>& meanwhile, Objects& out) {
  Chan<Bytes> channel(kObjects);
  for (std::size_t i = 0; i < kObjects; ++i) channel.send(make_object());
  meanwhile();
  for (Bytes& slot : out) slot = channel.recv().value_or(nullptr);
}

void boxed_in_channel(const std::function<void()>& meanwhile, Objects& out) {
  Chan<std::pair<std::string, Bytes>> channel(kObjects);
  for (std::size_t i = 0; i < kObjects; ++i) channel.send({"boxed", make_object()});
  meanwhile();
  for (Bytes& slot : out) slot = channel.recv()->second;
}

Objects global_objects;

void in_globals(const std::function<void()>& meanwhile, Objects& out) {
  std::generate(global_objects.begin(), global_objects.end(), make_object);
  meanwhile();
  out = std::exchange(global_objects, {});
}

void in_root_handles(const std::function<void()>& meanwhile, Objects& out) {
  std::vector<gc::Root<unsigned char>> roots;
  std::generate_n(std::back_inserter(roots), kObjects, make_object);
  meanwhile();
  std::copy(roots.begin(), roots.end(), out.begin());
}

// The bytes that were live while `holder` held its objects, and whether all came back unharmed.
struct Verdict {
  std::uint64_t live_bytes = 0;
  bool intact = false;
};

Verdict collect_around(Holder holder) {
  Verdict verdict;
  // Not on the stack, where they would stay as roots for the next holder.
  const auto out = std::make_unique<Objects>();
  holder(
      [&] {
        verdict.live_bytes = live_after_collecting();
        churn(kObjectBytes, 4 * kAllBytes);
      },
      *out);
  verdict.intact = std::all_of(out->begin(), out->end(),
                               [](Bytes object) { return is_filled(object, kObjectBytes, 7); });
  return verdict;
}

STW_TEST_SUITE(Roots, .collectors = kFreeingCollectors);

TEST_P(Roots, OfEveryClassKeepTheirObjects) {
  config.verify_heap = true;
  run([] {
    int index = 0;
    for (const Holder holder : {on_own_stack, on_parked_stack, on_stack_in_syscall, in_closures,
                                in_channel, boxed_in_channel, in_globals, in_root_handles}) {
      const Verdict verdict = collect_around(holder);
      EXPECT_GE(verdict.live_bytes, kAllBytes) << "holder " << index;
      EXPECT_TRUE(verdict.intact) << "holder " << index++;
    }
  });
}

#if STWLAB_CHECKED
class RootControls : public RuntimeTest {
 protected:
  void expect_loss(gc::Fault fault, Holder holder) {
    gc::injected_fault = fault;
    run([&] {
      const Verdict verdict = collect_around(holder);
      EXPECT_LT(verdict.live_bytes, kAllBytes / 2);
      EXPECT_FALSE(verdict.intact);
    });
  }
};
STW_INSTANTIATE(RootControls, .policies = {"prologue"}, .procs = {1},
                .collectors = kFreeingCollectors);

TEST_P(RootControls, WithoutStacks) { expect_loss(gc::Fault::kNoGoroutines, on_parked_stack); }
TEST_P(RootControls, WithoutClosures) { expect_loss(gc::Fault::kNoGoroutines, in_closures); }
TEST_P(RootControls, WithoutChannels) { expect_loss(gc::Fault::kNoRootBlocks, in_channel); }
TEST_P(RootControls, WithoutGlobals) { expect_loss(gc::Fault::kNoGlobals, in_globals); }
TEST_P(RootControls, WithoutRootHandles) { expect_loss(gc::Fault::kNoRootBlocks, in_root_handles); }
#endif

}  // namespace
}  // namespace stw::test
