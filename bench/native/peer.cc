// The yardstick's sides for stock Boehm, on plain threads that it stops with its own signals, and
// for malloc and free.
//
//   native_peer boehm stop --load NAME --requests N --slot-us N
//   native_peer boehm collect --mib N --order ordered|shuffled
//   native_peer boehm|malloc heap --program NAME --warm-up N --steps N
#include <array>

#include "bench/native/programs.h"
#include "bench/native/stops.h"
#include "harness/process_status.h"

namespace stw::bench {
namespace {

class Options {
 public:
  explicit Options(std::span<char*> words) {
    for (; words.size() >= 2; words = words.subspan(2)) values_[words[0]] = words[1];
  }

  const std::string& text(const std::string& name) const {
    if (!values_.contains(name)) throw std::invalid_argument(name + " is missing");
    return values_.at(name);
  }
  long number(const std::string& name) const { return std::stol(text(name)); }

 private:
  std::map<std::string, std::string> values_;
};

Report report;
Node* tree_root;
Samples gc_pauses;

// Boehm calls this with its lock held, and with the world running again at the second event.
void time_pauses(GC_EventType event) {
  static Clock::time_point began;
  if (event == GC_EVENT_PRE_STOP_WORLD) began = Clock::now();
  if (event == GC_EVENT_POST_START_WORLD) gc_pauses.push_back(Clock::now() - began);
}

void start_boehm() {
  GC_set_markers_count(2);
  GC_INIT();
  GC_allow_register_threads();  // starts the second marker
  const unsigned version = GC_get_version();
  report.name_runtime("Boehm " + std::to_string(version >> 16) + "." +
                      std::to_string(version >> 8 & 255) + "." + std::to_string(version & 255));
}

void stop(const Options& options) {
  start_load(options.text("--load"));
  const std::chrono::microseconds slot(options.number("--slot-us"));
  require(slot.count() > 0, "--slot-us must be positive");
  sample_stops(5, slot, report);  // to warm up: the next figures replace these
  sample_stops(options.number("--requests"), slot, report);
}

void collect(const Options& options) {
  const long nodes = static_cast<long>(tree_nodes(options.number("--mib")));
  const std::span index(make_table<Boehm, Node>(nodes), nodes);
  report.add("collect_ns", time_collections(
                               tree_root, index, options.text("--order") == "shuffled",
                               [] { return make_node<Boehm>(0); }, GC_gcollect));
  GC_reachable_here(tree_root);
}

template <template <class> class Program, class Heap>
void run_program(const Options& options) {
  Program<Heap> program;  // on the stack, where Boehm finds its pointers
  std::array<Worker, Program<Heap>::kThreads> workers;
  const auto repeat = [&](long first, long count) {
    std::vector<std::thread> threads;
    const auto work = [&](Worker& worker) {
      worker.laps.start();
      for (long i = first; i < first + count; ++i) {
        program.step(worker, i);
        worker.laps.lap();
      }
    };
    for (Worker& worker : std::span(workers).subspan(1)) {
      threads.push_back(Heap::start_thread([&] { work(worker); }));
    }
    work(workers[0]);
    for (std::thread& thread : threads) thread.join();
  };

  if (Heap::kCollects) GC_gcollect();
  const long warm_up = options.number("--warm-up");
  repeat(0, warm_up);
  if (Heap::kCollects) GC_set_on_collection_event(time_pauses);
  report.add("wall_ns", time_each(1, [&] { repeat(warm_up, options.number("--steps")); })[0]);
  report.add("peak_rss_bytes", harness::status_bytes("VmHWM"));
  report.add("gc_pause_ns", gc_pauses);

  long checksum = program.checksum();
  Clock::duration worst{};
  for (const Worker& worker : workers) {
    checksum += worker.sum;
    worst = std::max(worst, worker.laps.longest());
  }
  report.add("checksum", checksum);
  report.add("worst_delay_ns", worst);
}

template <class Heap>
void heap(const Options& options) {
  const std::map<std::string, void (*)(const Options&)> programs{
      {"alloc", run_program<Alloc, Heap>},     {"trees", run_program<Trees, Heap>},
      {"window", run_program<Window, Heap>},   {"survivors", run_program<Survivors, Heap>},
      {"gcbench", run_program<GcBench, Heap>}, {"splay", run_program<Splay, Heap>}};
  const std::string& name = options.text("--program");
  if (!programs.contains(name)) throw std::invalid_argument("no program " + name);
  programs.at(name)(options);
}

}  // namespace
}  // namespace stw::bench

int main(int argc, char** argv) try {
  using namespace stw::bench;
  const std::map<std::string, void (*)(const Options&)> commands{{"boehm stop", stop},
                                                                 {"boehm collect", collect},
                                                                 {"boehm heap", heap<Boehm>},
                                                                 {"malloc heap", heap<Malloc>}};
  const std::string command = argc < 3 ? "" : std::string(argv[1]) + " " + argv[2];
  require(commands.contains(command),
          "usage: native_peer boehm stop|collect|heap OPTION... | malloc heap OPTION...");
  if (command.starts_with("boehm")) start_boehm();
  commands.at(command)(Options({argv + 3, argv + argc}));
  report.print();
} catch (const std::exception& error) {
  std::fprintf(stderr, "native_peer: %s\n", error.what());
  return 1;
}
