// stwlab's side of the rows that no built-in workload covers: the twin of gopeer's subcommands.
//
//   twin PROCS POLICY COLLECTOR op NAME COUNT | parked COUNT [STACK_KIB]
//                               | collect MIB ordered|shuffled | slices calls|spin | idle
#include <stwlab/stwlab.h>

#include <atomic>
#include <ctime>

#include "bench/runtime/operations.h"
#include "bench/yardstick/peer.h"
#include "harness/process_status.h"
#include "workloads/tree.h"

namespace stw::bench {
namespace {

using namespace std::chrono_literals;
using harness::status_bytes;
using Arguments = std::vector<std::string>;

Report report;
alignas(64) std::atomic<long> heartbeat;

[[gnu::noipa]] void beat() { ++heartbeat; }

void call_forever() {
  for (;;) beat();
}

void spin_forever() {
  for (;;) ++heartbeat;
}

void time_operation(const Config& config, const Arguments& arguments) {
  const auto found = std::find_if(operations().begin(), operations().end(),
                                  [&](const Operation& op) { return op.name == arguments.at(0); });
  if (found == operations().end()) throw std::invalid_argument("no operation " + arguments[0]);
  const long count = std::stol(arguments.at(1));
  run(config, [&] {
    found->run(count);
    gc::collect();
    report.add("wall_ns", time_each(1, [&] { found->run(count); }).front());
  });
  report.add("latency_ns", latencies);
}

// The memory that parked goroutines take, page tables included, and then stops of one calling loop
// beside them.
void park(Config config, const Arguments& arguments) {
  const long count = std::stol(arguments.at(0));
  if (arguments.size() > 1) config.stack_size = std::stoul(arguments[1]) << 10;
  config.stops = 300;
  config.gap = 1ms;
  const Result result = run(config, [count] {
    auto* release = new Chan<int>;  // outlives the goroutines, which never end
    WaitGroup started;
    started.add(count);
    const auto memory = [] { return status_bytes("VmRSS") + status_bytes("VmPTE"); };
    const std::uint64_t before = memory();
    for (long i = 0; i < count; ++i) {
      go([&started, release] {
        started.done();
        release->recv();
      });
    }
    started.wait();
    report.add("grown_bytes", memory() - before);
    go(call_forever);
  });
  Samples waits;
  for (const Request& request : result.requests) waits.emplace_back(request.ttsp_ns);
  report.add("ttsp_ns", waits);
}

void collect(const Config& config, const Arguments& arguments) {
  using Pointer = gc::Ptr<workloads::Node>;
  static Pointer root;
  const std::size_t nodes = tree_nodes(std::stol(arguments.at(0)));
  run(config, [&] {
    const std::span index(gc::make_array<Pointer>(nodes), nodes);
    report.add("collect_ns", time_collections(root, index, arguments.at(1) == "shuffled",
                                              workloads::new_node, [] { gc::collect(); }));
  });
}

void time_slices(const Config& config, const Arguments& arguments) {
  run(config, [&] {
    go(arguments.at(0) == "spin" ? spin_forever : call_forever);
    report.add("slice_ns", time_each(21, yield));
  });
}

void idle(const Config& config, const Arguments&) {
  run(config, [] {
    sleep(50ms);
    const std::clock_t before = std::clock();  // in microseconds, says POSIX
    sleep(500ms);
    report.add("cpu_ns", 2 * std::chrono::microseconds(std::clock() - before));
  });
}

}  // namespace
}  // namespace stw::bench

int main(int argc, char** argv) try {
  using namespace stw::bench;
  const std::map<std::string, std::function<void(const stw::Config&, const Arguments&)>> scenes{
      {"op", time_operation},
      {"parked", park},
      {"collect", collect},
      {"slices", time_slices},
      {"idle", idle}};
  if (argc < 5 || !scenes.contains(argv[4])) {
    throw std::invalid_argument("usage: twin PROCS POLICY GC op|parked|collect|slices|idle ...");
  }
  stw::Config config;
  config.procs = std::stoi(argv[1]);
  config.preempt = argv[2];
  config.gc = argv[3];
  scenes.at(argv[4])(config, Arguments(argv + 5, argv + argc));
  report.print();
} catch (const std::exception& error) {
  std::fprintf(stderr, "twin: %s\n", error.what());
  return 1;
}
