// Loads whose use of the CPU is known, however fast or busy the machine is.
#include <stwlab/stwlab.h>

#include <ctime>

namespace {

using std::chrono::milliseconds;

std::chrono::nanoseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

double in_ns(std::chrono::nanoseconds time) { return static_cast<double>(time.count()); }

// About 100 ms of CPU time, and 200 ms of sleep. The first sleep leaves set-up time to end, unless
// the machine stalls, so the metrics say how much it burnt and when it began.
void burner(stw::Workload& w) {
  stw::go("burner", [&w] {
    stw::sleep(milliseconds(100));
    const auto began = std::chrono::steady_clock::now();
    stw::blocking([&w] {
      const auto before = thread_cpu_time();
      while (thread_cpu_time() - before < milliseconds(100)) continue;
      w.metric("burnt_ns", in_ns(thread_cpu_time() - before));
    });
    stw::sleep(milliseconds(100));
    w.metric("since_burning_began_ns", in_ns(std::chrono::steady_clock::now() - began));
  });
}

struct Node {
  stw::gc::Ptr<Node> left;
  stw::gc::Ptr<Node> right;
};

Node* build_tree(int depth) {
  if (depth == 0) return nullptr;
  return stw::gc::make<Node>(build_tree(depth - 1), build_tree(depth - 1));
}

stw::gc::Ptr<Node> tree;

// It does nothing but ask for collections.
void collector(stw::Workload&) {
  tree = build_tree(20);
  stw::go("collector", [] {
    for (int round = 0; round < 10; ++round) stw::gc::collect();
  });
}

}  // namespace

STW_WORKLOAD(burner, "Computes and sleeps").stops(20);
STW_WORKLOAD(collector, "Collects").stops(0);
