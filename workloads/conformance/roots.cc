// Nothing live is freed. Each check keeps objects through one class of roots alone.
#include <stwlab/chan.h>
#include <unistd.h>

#include <array>
#include <string>
#include <thread>
#include <vector>

#include "objects.h"

namespace conformance {
namespace {

using namespace std::chrono_literals;

// A stale copy of an address can keep a few objects by chance, but not this many.
constexpr std::size_t kObjects = 128;

// Makes an object in each of `holders`, calls `meanwhile`, and examines them.
template <class Holders, class Meanwhile>
void hold(Holders& holders, Meanwhile meanwhile) {
  for (auto& holder : holders) holder = make_object();
  meanwhile();
  for (const auto& holder : holders) expect_intact(holder);
}

template <class Holders>
void hold_through_collections(Holders& holders) {
  hold(holders, [] { collect_and_reuse(); });
}

void own_stack() {
  std::array<Object, kObjects> locals{};
  hold_through_collections(locals);
}

void hold_on_other_stack(void (*wait)(const Companions&)) {
  Companions holder;
  holder.start([wait](Companions& self) {
    std::array<Object, kObjects> locals{};
    hold(locals, [&] {
      self.step();
      wait(self);
    });
  });
  while (holder.steps() == 0) stw::sleep(100us);
  collect_and_reuse();
}

void parked_stack() {
  hold_on_other_stack([](const Companions& self) {
    while (!self.dismissed()) stw::sleep(1ms);
  });
}

void blocked_stack() {
  hold_on_other_stack([](const Companions& self) {
    stw::blocking([&] {
      while (!self.dismissed()) usleep(200);
    });
  });
}

// A plain thread cannot allocate, so it takes the objects over from the checker.
void plain_thread() {
  static std::array<Object volatile, kObjects> handed_over;
  for (Object volatile& object : handed_over) object = make_object();
  std::atomic<bool> taken = false;
  std::atomic<bool> collected = false;
  std::thread holder([&] {
    std::array<Object volatile, kObjects> locals{};
    std::copy(handed_over.begin(), handed_over.end(), locals.begin());
    for (taken = true; !collected;) usleep(200);
    for (Object object : locals) expect_intact(object);
  });
  while (!taken) stw::sleep(100us);
  for (Object volatile& object : handed_over) object = nullptr;
  collect_and_reuse();
  collected = true;
  stw::blocking([&] { holder.join(); });
}

// Addresses with every bit inverted, which no collector takes for pointers.
std::array<volatile std::uintptr_t, 6> inverted;

// `spin` restores the addresses, takes a step, and holds them until it is dismissed.
void hold_while_spinning(void (*spin)(Companions&), std::size_t count) {
  // These keep the objects until the other goroutine has them.
  static std::array<Object volatile, inverted.size()> handed_over;
  for (std::size_t i = 0; i < count; ++i) {
    handed_over[i] = make_object();
    inverted[i] = ~reinterpret_cast<std::uintptr_t>(handed_over[i]);
  }
  Companions holder;
  holder.start(spin);
  while (holder.steps() == 0) stw::yield();
  for (Object volatile& object : handed_over) object = nullptr;
  collect_and_reuse();
  for (std::size_t i = 0; i < count; ++i) expect_intact(reinterpret_cast<Object>(~inverted[i]));
}

void spin_with_registers(Companions& self) {
  std::uintptr_t a = ~inverted[0];
  std::uintptr_t b = ~inverted[1];
  std::uintptr_t c = ~inverted[2];
  std::uintptr_t d = ~inverted[3];
  std::uintptr_t e = ~inverted[4];
  std::uintptr_t f = ~inverted[5];
  for (self.step(); !self.dismissed();) {
    asm volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+x"(e), "+x"(f));
  }
}

// The ABI lets a function that calls nothing use the 128 bytes below its stack pointer. This one
// has no checks and no locals, so nothing else writes there.
[[gnu::noipa]] STW_UNCHECKED void spin_with_red_zone(Companions& self) {
  std::uintptr_t address = ~inverted[0];
  asm volatile("movq %0, -120(%%rsp); xorq %0, %0" : "+r"(address)::"cc");
  for (self.step(); !self.dismissed();) continue;
}

void registers() { hold_while_spinning(spin_with_registers, inverted.size()); }
void red_zone() { hold_while_spinning(spin_with_red_zone, 1); }

// There is one P, so these goroutines have not started when the first collection comes.
void closures() {
  static stw::WaitGroup collected;  // It must outlive this function, as they do.
  collected.add();
  for (std::size_t i = 0; i < kObjects; ++i) {
    // The second closure is too large to be stored in its goroutine, and so is boxed.
    stw::go([object = make_object()] {
      collected.wait();
      expect_intact(object);
    });
    stw::go([object = make_object(), padding = std::array<char, 100>{}] {
      collected.wait();
      keep(&padding);
      expect_intact(object);
    });
  }
  collect_and_reuse();
  collected.done();
}

void channels() {
  const stw::Chan<Object> plain(kObjects);
  const stw::Chan<std::pair<std::string, Object>> boxed(kObjects);
  for (std::size_t i = 0; i < kObjects; ++i) {
    plain.send(make_object());
    boxed.send({"boxed", make_object()});
  }
  collect_and_reuse();
  plain.close();
  boxed.close();
  while (const auto object = plain.recv()) expect_intact(*object);
  while (const auto pair = boxed.recv()) expect_intact(pair->second);
}

void globals() {
  static std::array<Object, kObjects> objects;
  hold_through_collections(objects);
}

void containers() {
  std::vector<Object> objects(kObjects);
  hold_through_collections(objects);
}

void root_handles() {
  std::array<stw::gc::Root<unsigned char>, kObjects> roots;
  hold_through_collections(roots);
}

constexpr const char* kNeeds = "The least reach that can stop the holder";

CONFORMANCE_CHECK(own_stack, "Roots: the stack of the goroutine that collects");
CONFORMANCE_CHECK(parked_stack, "Roots: the stack of a parked goroutine");
CONFORMANCE_CHECK(blocked_stack, "Roots: the stack of a goroutine in stw::blocking");
CONFORMANCE_CHECK(plain_thread, "Roots: the stack of a plain thread");
CONFORMANCE_CHECK(registers, "Roots: the registers of a stopped loop")
    .param("needs", "loops", kNeeds);
CONFORMANCE_CHECK(red_zone, "Roots: the red zone of an interrupted function")
    .param("needs", "own-code", kNeeds);
CONFORMANCE_CHECK(closures, "Roots: the closures of goroutines that have not started")
    .param("procs", 1, "Ps");
CONFORMANCE_CHECK(channels, "Roots: values in channels");
CONFORMANCE_CHECK(globals, "Roots: globals");
CONFORMANCE_CHECK(containers, "Roots: containers, and other memory from malloc");
CONFORMANCE_CHECK(root_handles, "Roots: stw::gc::Root");

}  // namespace
}  // namespace conformance
