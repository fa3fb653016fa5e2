// Everything at once, with seeded delays in every protocol and preemption at every chance.
//
// STWLAB_TORTURE_STOPS is the number of stops in each cell, and STWLAB_TORTURE_SEED the seed.
#include <dirent.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <mutex>
#include <random>

#include "tests/runtime/helpers.h"

namespace stw::test {
namespace {

long setting(const char* name, long fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : std::stol(text);
}

struct Link {
  gc::Ptr<Link> next;
  long value = 0;
};

Link* make_list(long length) {
  Link* head = nullptr;
  for (long i = 1; i <= length; ++i) head = gc::make<Link>(head, i);
  return head;
}

void check_list(const Link* link, long length) {
  for (; length > 0; --length, link = link->next) {
    if (link == nullptr || link->value != length) fail("a list lost a link");
  }
}

// Each frame holds the only pointer to a list, and the deepest throws.
[[gnu::noipa]] void descend_and_throw(long depth) {
  volatile char padding[512];
  padding[0] = 0;
  const Link* list = make_list(2);
  if (depth == 0) throw std::out_of_range("bottom");
  if (depth % 32 != 0) return descend_and_throw(depth - 1 + padding[0]), check_list(list, 2);
  try {
    descend_and_throw(depth - 1);
  } catch (const std::out_of_range&) {
    check_list(list, 2);
    throw;
  }
}

class Tormentor {
 public:
  explicit Tormentor(std::uint64_t seed) : random_(seed) {}

  // Does one thing at random, with a list that only this stack keeps alive meanwhile.
  void step() {
    const long length = pick(60);
    const Link* list = make_list(length);
    switch (pick(8)) {
      case 1: blocking([nap = pick(100)] { usleep(static_cast<useconds_t>(nap)); }); break;
      case 2: sleep(1us * pick(100)); break;
      case 3: use_sockets(); break;
      case 4: EXPECT_THROW(descend_and_throw(pick(200)), std::out_of_range); break;
      case 5: pass_through_goroutines(); break;
      case 6: swap_shared_list(); break;
      case 7:
        for (volatile long i = pick(20'000); i > 0;) i = i - 1;
        break;
      default: yield();
    }
    check_list(list, length);
  }

 private:
  long pick(long most) { return std::uniform_int_distribution<long>(1, most)(random_); }

  void use_sockets() {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) fail("no pipe");
    const long sent = pick(1000);
    go([writer = ends[1], sent] {
      if (blocking([&] { return write(writer, &sent, sizeof sent); }) < 0) fail("no write");
      close(writer);
    });
    const net::Socket reader(ends[0]);
    long received = 0;
    EXPECT_TRUE(reader.read_exactly(&received, sizeof received));
    EXPECT_EQ(received, sent);
    EXPECT_EQ(reader.read(&received, 1), 0U);
  }

  void pass_through_goroutines() {
    const long senders = pick(5);
    Chan<Link*> channel(pick(3) - 1);
    for (long i = 0; i < senders; ++i) {
      go([channel, list = make_list(10)] { channel.send(list); });
    }
    for (long received = 0; received < senders;) {
      select(
          on_recv(channel, [&](std::optional<Link*> list) { check_list(*list, 10), ++received; }),
          on_recv(after(200us), [](auto) {}));
    }
  }

  static void swap_shared_list() {
    static Mutex mutex;
    static gc::Ptr<Link> shared;
    const std::lock_guard hold(mutex);
    const Link* taken = shared;
    shared = make_list(20);
    if (taken != nullptr) check_list(taken, 20);
  }

  std::minstd_rand random_;
};

// The number of entries for which `counts(target)` is true. The target is empty unless it is a
// link.
template <class Counts>
long count_entries(const char* path, Counts counts) {
  DIR* directory = opendir(path);
  long count = 0;
  while (const dirent* entry = readdir(directory)) {
    std::array<char, 16> target{};
    std::ignore = readlinkat(dirfd(directory), entry->d_name, target.data(), target.size() - 1);
    if (counts(std::string_view(target.data()))) ++count;
  }
  closedir(directory);
  return count;
}

bool is_in_procfs(std::string_view target) { return target.starts_with("/proc/"); }

// Sysmon, the supervisor and a stopper each open a file of procfs for a moment, whenever they like.
// Counting descriptors takes one more.
constexpr long kMostProcfsFiles = 4;

struct Usage {
  long threads = count_entries("/proc/self/task", [](std::string_view) { return true; });
  long procfs_files = count_entries("/proc/self/fd", is_in_procfs);
  long descriptors = count_entries("/proc/self/fd", [](std::string_view target) {
    return !target.empty() && !is_in_procfs(target);
  });
  long resident_bytes = [] {
    long pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * getpagesize();
  }();
};

constexpr long kTormentors = 12;

void torment(long stops, std::uint64_t seed) {
  std::atomic<long> left = stops;
  std::atomic<long> steps = 0;
  in_parallel(kTormentors + 2, [&](long id) {
    if (id < kTormentors) {
      for (Tormentor tormentor(seed * 100 + id); left > 0; ++steps) tormentor.step();
      return;
    }
    // Two requesters, neither of which lets the program go without progress between its stops.
    for (; left > 0; --left) {
      await([&, before = steps.load()] { return steps > before || left <= 0; });
      gc::collect();
    }
  });
}

STW_TEST_SUITE(Torture, .procs = {1, 2, 8, 64}, .collectors = kEveryCollector);

TEST_P(Torture, LosesNothingAndLeaksNothing) {
  const long stops = setting("STWLAB_TORTURE_STOPS", 24);
  config.seed = setting("STWLAB_TORTURE_SEED", 1);
  config.torture = true;
  config.verify_heap = true;
  config.time_slice = 100us;
  config.duration = 60s + 100ms * stops;
  const Result result = run([&] {
    torment(stops / 4, config.seed);
    const Usage before;
    torment(stops, config.seed + 1);
    const Usage after;
    EXPECT_EQ(after.descriptors, before.descriptors);
    EXPECT_LE(after.procfs_files, kMostProcfsFiles);
    // Threads are kept for reuse, so they are bounded by the goroutines that can hold one at once.
    EXPECT_LE(after.threads, before.threads + procs() + 8 * kTormentors);
    if (config.gc == "none" || kAddressSanitizer || kThreadSanitizer) return;
    const long log_bytes = 2 * stops * (512 + 128 * procs());
    EXPECT_LE(after.resident_bytes, before.resident_bytes + log_bytes + (48 << 20));
  });
  // Two requests that meet may share one stop.
  EXPECT_GE(std::ssize(result.stops), stops / 2);
  for (const StopRecord& stop : result.stops) ASSERT_FALSE(stop.timed_out);
  RecordProperty("stops", static_cast<int>(result.stops.size()));
}

}  // namespace
}  // namespace stw::test
