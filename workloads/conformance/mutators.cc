// Goroutines stand still during a stop, and notice nothing of it afterwards.
#include <stwlab/chan.h>

#include <cerrno>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>

#include "standstill.h"

namespace conformance {
namespace {

using namespace std::chrono_literals;

// They come and go through the scheduler in three ways, each of which a stop must catch.
void standing_still() {
  Companions mutators;
  for (int way = 0; way < 6; ++way) {
    mutators.start([way](Companions& self) {
      while (!self.dismissed()) {
        for (int call = 0; call < 1000; ++call, self.step()) checked_call();
        if (way % 3 == 1) stw::blocking([] { usleep(50); });
        if (way % 3 == 2) stw::sleep(20us);
        stw::yield();
      }
    });
  }
  stop_repeatedly(mutators, 20);
}

// Gives every mechanism its chance: entry checks, loop polls and signals.
[[gnu::noipa]] void dawdle() {
  for (int call = 0; call < 50; ++call) checked_call();
  for (volatile int count = 0; count < 500;) count = count + 1;
}

// Collects again and again while more goroutines than there are Ps repeat `round`, each with an
// `id` of its own. They yield now and then, so that even a policy that does nothing can stop them.
void collect_beside(void (*round)(int id)) {
  Companions mutators;
  for (int id = 1; id <= 3; ++id) {
    mutators.start([round, id](Companions& self) {
      for (; !self.dismissed(); stw::yield()) {
        for (int repeat = 0; repeat < 100; ++repeat, self.step()) round(id);
      }
    });
  }
  for (int collection = 0; collection < 30; ++collection) {
    mutators.await_step();
    collect();
  }
}

// Every sum here is exact, so any difference means that a register was changed.
void add_up(int id) {
  constexpr int kTerms = 2000;
  long whole = 0;
  double real = 0;
  long double extended = 0;
  for (int term = 1; term <= kTerms; ++term) {
    asm volatile("" : "+r"(whole), "+x"(real));
    whole += long{term} * id;
    real += 0.5 * term * id;
    extended += 0.25L * term * id;
  }
  const int expected = kTerms * (kTerms + 1) / 2 * id;
  expect(whole == expected, "an integer register changed during a stop");
  expect(2 * real == expected && 4 * extended == expected,
         "a floating-point register changed during a stop");
}

void set_errno(int id) {
  errno = 1000 + id;
  dawdle();
  expect(errno == 1000 + id, "errno changed during a stop");
}

void throw_and_catch(int id) {
  try {
    try {
      throw std::runtime_error(std::to_string(id));
    } catch (...) {
      dawdle();
      throw;
    }
  } catch (const std::runtime_error& error) {
    expect(error.what() == std::to_string(id), "a goroutine caught another's exception");
  }
  expect(std::uncaught_exceptions() == 0, "the count of exceptions changed during a stop");
}

// A stop may find a goroutine inside malloc, and then hangs if it calls malloc too.
void fill_a_map(int id) {
  std::map<int, std::string> texts;
  for (int key = 0; key < 20; ++key) texts[key].assign(100 * key, static_cast<char>(id));
  for (const auto& [key, text] : texts) {
    expect(text == std::string(100 * key, static_cast<char>(id)), "a string changed during a stop");
  }
}

void lock_and_send(int id) {
  static stw::Mutex mutex;
  static const stw::Chan<int> channel(1);
  const std::lock_guard hold(mutex);
  channel.send(id);
  dawdle();
  expect(channel.recv() == id, "two goroutines held one lock");
}

void arithmetic() { collect_beside(add_up); }
void error_numbers() { collect_beside(set_errno); }
void exceptions() { collect_beside(throw_and_catch); }
void containers() { collect_beside(fill_a_map); }
void locks() { collect_beside(lock_and_send); }

CONFORMANCE_CHECK(standing_still, "Mutators stand still during a stop").param("procs", 4, "Ps");
CONFORMANCE_CHECK(arithmetic, "Ordinary C++: integer and floating-point arithmetic");
CONFORMANCE_CHECK(error_numbers, "Ordinary C++: errno");
CONFORMANCE_CHECK(exceptions, "Ordinary C++: exceptions");
CONFORMANCE_CHECK(containers, "Ordinary C++: malloc, strings and containers");
CONFORMANCE_CHECK(locks, "Ordinary C++: locks and channels");

}  // namespace
}  // namespace conformance
