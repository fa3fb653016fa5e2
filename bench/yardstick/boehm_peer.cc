// Stock Boehm GC on plain threads, which it stops with its own signals.
//
//   boehm_peer stop | collect MIB ordered|shuffled
#define GC_THREADS
#include <gc/gc.h>

#include <atomic>

#include "bench/yardstick/peer.h"

namespace stw::bench {
namespace {

// Boehm adds a byte to each request, so this takes the 32 bytes that the others' nodes do.
struct Node {
  Node* left;
  Node* right;
  long padding;
};

Node* root;
alignas(64) std::atomic<long> heartbeat;
Clock::time_point requested;
Samples waits;

void on_event(GC_EventType event) {
  if (event == GC_EVENT_PRE_STOP_WORLD) requested = Clock::now();
  if (event == GC_EVENT_POST_STOP_WORLD) waits.push_back(Clock::now() - requested);
}

void* spin_forever(void*) {
  for (;;) ++heartbeat;
}

// Stops a call-free loop, each time at a random moment within 1 ms of seeing it run again.
Samples time_stops() {
  constexpr std::size_t kStops = 500;
  waits.reserve(kStops);  // on_event runs with the world stopped, where malloc is unsafe
  pthread_t spinner{};
  if (GC_pthread_create(&spinner, nullptr, spin_forever, nullptr) != 0) return {};
  GC_set_on_collection_event(on_event);
  std::mt19937 random;
  while (waits.size() < kStops) {
    for (const long before = heartbeat; heartbeat == before;) continue;
    const auto due = Clock::now() + std::chrono::nanoseconds(random() % 1'000'000);
    while (Clock::now() < due) continue;
    GC_gcollect();
  }
  return waits;
}

Samples time_tree(long mib, bool shuffled) {
  const std::size_t nodes = tree_nodes(mib);
  const std::span index(static_cast<Node**>(GC_MALLOC(nodes * sizeof(void*))), nodes);
  return time_collections(root, index, shuffled, [] { return GC_NEW(Node); }, GC_gcollect);
}

}  // namespace
}  // namespace stw::bench

int main(int argc, char** argv) {
  using namespace stw::bench;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  GC_set_markers_count(2);
  GC_INIT();
  GC_allow_register_threads();  // starts the second marker
  Report report;
  if (arguments.size() == 1 && arguments[0] == "stop") {
    report.add("tts", time_stops());
  } else if (arguments.size() == 3 && arguments[0] == "collect") {
    report.add("collect", time_tree(std::stol(arguments[1]), arguments[2] == "shuffled"));
    GC_reachable_here(root);
  } else {
    std::fputs("usage: boehm_peer stop | collect MIB ordered|shuffled\n", stderr);
    return 2;
  }
  report.print();
}
