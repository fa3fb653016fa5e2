// runtime_bench [--benchmark_...] [PROCS [POLICY [COLLECTOR]]]
#include <benchmark/benchmark.h>
#include <stwlab/stwlab.h>

#include <cstdio>

#include "bench/runtime/operations.h"

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  stw::Config config;
  if (argc > 1) config.procs = std::stoi(argv[1]);
  if (argc > 2) config.preempt = argv[2];
  if (argc > 3) config.gc = argv[3];

  for (const stw::bench::Operation& operation : stw::bench::operations()) {
    const auto measure = [&operation](benchmark::State& state) {
      while (state.KeepRunningBatch(operation.batch)) operation.run(operation.batch);
    };
    // The goroutine that measures moves between threads, so no one thread's clock will do.
    benchmark::RegisterBenchmark(operation.name, measure)->UseRealTime()->MeasureProcessCPUTime();
  }
  stw::run(config, [] { benchmark::RunSpecifiedBenchmarks(); });
} catch (const std::exception& error) {
  std::fprintf(stderr, "runtime_bench: %s\n", error.what());
  return 1;
}
