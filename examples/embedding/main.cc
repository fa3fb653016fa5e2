// A program with its own main, which runs goroutines and reads the record of each stop.

#include <stwlab/stwlab.h>

#include <algorithm>
#include <iostream>

struct Node {
  stw::gc::Ptr<Node> next;
  long value = 0;
};

void build_lists() {
  for (;;) {
    Node* head = nullptr;
    for (long i = 0; i < 1000; ++i) head = stw::gc::make<Node>(head, i);
  }
}

int main() {
  stw::Config config;
  config.procs = 2;
  config.stops = 20;
  const stw::Result result = stw::run(config, [] { stw::go("builder", build_lists); });

  int timed_out = 0;
  std::int64_t worst_ns = 0;
  for (const stw::Request& request : result.requests) {
    timed_out += request.timed_out ? 1 : 0;
    worst_ns = std::max(worst_ns, request.ttsp_ns);
  }
  std::cout << result.requests.size() << " stops, " << timed_out
            << " timed out, worst time-to-safepoint " << worst_ns << " ns\n";
}
