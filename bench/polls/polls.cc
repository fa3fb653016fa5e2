// What the checks cost when no stop comes: each kernel's time, over its time with no checks.
//
//   polls [--benchmark_...]
//
// One iteration runs every build of a kernel in turn, so all of them see the same machine.

#include <benchmark/benchmark.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <iostream>

#include "bench/polls/kernels.h"

// Stand-ins for the runtime. The guard stays zero, so no check is taken.
extern "C" void stw_register_code(const char*, void (*)(), void*, void*, void*) {}
extern "C" void stw_register_patch_sites(void*, void*) {}
extern "C" void stw_morestack() { std::abort(); }
extern "C" {
__thread const void* stw_thread_poll = &stderr;
}

namespace stw::bench {
namespace {

constexpr std::array kChecks = {"none", "entry", "loop", "page", "hotspot", "patch"};
constexpr std::array kOffsets = {KERNEL_OFFSETS};
constexpr std::chrono::microseconds kWarmUp(500);

struct Build {
  std::size_t checks;  // An index into kChecks.
  Kernels kernels;
};

struct Row {
  std::string kernel;
  std::array<double, kChecks.size()> log_ratios{};
};

std::vector<Build> load_builds() {
  std::vector<Build> builds;
  for (const int offset : kOffsets) {
    for (std::size_t checks = 0; checks < kChecks.size(); ++checks) {
      const auto path =
          fmt::format("{}/kernels_{}_{}.so", KERNEL_DIRECTORY, kChecks[checks], offset);
      void* module = dlopen(path.c_str(), RTLD_NOW);
      if (module == nullptr) throw std::runtime_error(dlerror());
      builds.push_back({checks, *static_cast<const Kernels*>(dlsym(module, "kernels"))});
    }
  }
  return builds;
}

double median(std::vector<double>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

Row measure(benchmark::State& state, const std::vector<Build>& builds, std::size_t index,
            Inputs& inputs) {
  const Kernel& reference = builds.front().kernels[index];
  const std::uint64_t checksum = reference.run(inputs);
  std::vector<std::vector<double>> times(builds.size());
  for ([[maybe_unused]] auto iteration : state) {
    for (std::size_t build = 0; build < builds.size(); ++build) {
      const auto run = builds[build].kernels[index].run;
      // Predictors take several runs to settle: after one, identical loops can differ by half.
      const auto warm = std::chrono::steady_clock::now() + kWarmUp;
      do {
        if (run(inputs) != checksum)
          throw std::runtime_error("the checks changed a kernel's result");
      } while (std::chrono::steady_clock::now() < warm);
      const auto start = std::chrono::steady_clock::now();
      run(inputs);
      times[build].push_back(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }

  Row row{reference.name};
  for (std::size_t build = 0; build < builds.size(); ++build) {
    row.log_ratios[builds[build].checks] += std::log(median(times[build])) / kOffsets.size();
  }
  const double unchecked = row.log_ratios[0];
  for (std::size_t checks = 0; checks < kChecks.size(); ++checks) {
    row.log_ratios[checks] -= unchecked;
    if (checks > 0) state.counters[kChecks[checks]] = std::exp(row.log_ratios[checks]);
  }
  return row;
}

Row mean_of(const std::vector<Row>& rows) {
  Row mean{"**geometric mean**"};
  for (const Row& row : rows) {
    for (std::size_t checks = 0; checks < kChecks.size(); ++checks) {
      mean.log_ratios[checks] += row.log_ratios[checks] / static_cast<double>(rows.size());
    }
  }
  return mean;
}

// A kernel can gain by luck of layout, which should not hide what the others pay.
Row mean_without_gains(std::vector<Row> rows) {
  for (Row& row : rows) {
    for (double& log_ratio : row.log_ratios) log_ratio = std::max(log_ratio, 0.0);
  }
  return {"the same, with gains counted as 0", mean_of(rows).log_ratios};
}

void print_table(std::vector<Row> rows) {
  rows.insert(rows.end(), {mean_of(rows), mean_without_gains(rows)});

  fmt::print("| kernel | {} |\n|---{}|\n", fmt::join(kChecks.begin() + 1, kChecks.end(), " | "),
             fmt::join(std::vector<std::string>(kChecks.size() - 1, "|--:"), ""));
  for (const Row& row : rows) {
    fmt::print("| {} |", row.kernel);
    for (std::size_t checks = 1; checks < kChecks.size(); ++checks) {
      fmt::print(" {:+.1f}% |", 100 * std::expm1(row.log_ratios[checks]));
    }
    fmt::print("\n");
  }
}

std::vector<Row> run_benchmarks() {
  const std::vector<Build> builds = load_builds();
  Inputs inputs;
  // Google Benchmark calls a function with ever more iterations, and the last call counts.
  std::vector<Row> rows(builds.front().kernels.size());
  for (std::size_t index = 0; index < rows.size(); ++index) {
    benchmark::RegisterBenchmark(builds.front().kernels[index].name, [&, index](auto& state) {
      rows[index] = measure(state, builds, index, inputs);
    })->Unit(benchmark::kMillisecond);
  }

  benchmark::ConsoleReporter progress(benchmark::ConsoleReporter::OO_Tabular);
  progress.SetOutputStream(&std::cerr);
  benchmark::RunSpecifiedBenchmarks(&progress);
  std::erase_if(rows, [](const Row& row) { return row.kernel.empty(); });
  return rows;
}

}  // namespace
}  // namespace stw::bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc != 1) {
    fmt::print(stderr, "usage: polls [--benchmark_...]\n");
    return 2;
  }
  const auto rows = stw::bench::run_benchmarks();
  if (rows.empty()) return 2;
  stw::bench::print_table(rows);
} catch (const std::exception& error) {
  fmt::print(stderr, "polls: {}\n", error.what());
  return 1;
}
