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

// 100 ms of CPU time, and 200 ms of sleep. The first sleep leaves set-up time to end.
void burner(stw::Workload&) {
  stw::go("burner", [] {
    stw::sleep(milliseconds(100));
    stw::blocking([] {
      for (const auto end = thread_cpu_time() + milliseconds(100); thread_cpu_time() < end;)
        continue;
    });
    stw::sleep(milliseconds(100));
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
