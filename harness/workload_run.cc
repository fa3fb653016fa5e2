// A goroutine can be stopped or frozen anywhere in here, so the state of a run takes no lock: it
// only grows, by lists whose nodes are complete before they are published, and is never freed.
#include "harness/workload_run.h"

#include <stwlab/workload.h>

#include <array>
#include <atomic>
#include <cmath>
#include <stdexcept>
#include <thread>

#include "harness/growing_list.h"
#include "harness/usage.h"

namespace stw {
namespace detail {

struct Metric {
  std::string name;
  std::atomic<double> value;
  Metric* next = nullptr;
};

struct Finisher {
  void (*call)(void*);
  void* closure;
  Finisher* next = nullptr;
};

struct WorkloadState {
  Values params;
  std::array<GrowingList<Metric>, 1024> metrics{};  // by hash; of equal names the newest counts
  GrowingList<Finisher> finishers{};
  std::atomic<std::thread::id> finishing_thread{};
  Workload workload{*this};
};

}  // namespace detail

namespace {

// Not a std::exception, so that a callback's own handler does not swallow it.
struct FinisherFailed {
  std::string message;
};

[[noreturn]] void reject(std::string_view name, std::string_view problem) {
  throw std::invalid_argument("the parameter '" + std::string(name) + "' " + std::string(problem));
}

const detail::Value& find_param(const detail::WorkloadState& state, std::string_view name) {
  const auto found = state.params.find(name);
  if (found == state.params.end()) reject(name, "is not declared with .param()");
  return found->second;
}

void call_finishers(detail::WorkloadState& state, Result& result) {
  std::vector<const detail::Finisher*> newest_first;
  for (const auto* node = state.finishers.newest(); node != nullptr; node = node->next) {
    newest_first.push_back(node);
  }
  state.finishing_thread = std::this_thread::get_id();
  try {
    for (; !newest_first.empty(); newest_first.pop_back()) {
      newest_first.back()->call(newest_first.back()->closure);
    }
    return;
  } catch (const FinisherFailed& failure) {
    result.error = failure.message;
  } catch (const std::exception& error) {
    result.error = std::string("uncaught exception in on_finish: ") + error.what();
  }
  result.outcome = Outcome::kFailed;
}

}  // namespace

bool Workload::get_bool(std::string_view name) const {
  const detail::Value& value = find_param(state_, name);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  return get_integer(name, 0, 1) != 0;
}

std::int64_t Workload::get_integer(std::string_view name, std::int64_t min,
                                   std::uint64_t max) const {
  std::int64_t integer = 0;
  if (const auto* exact = std::get_if<std::int64_t>(&find_param(state_, name))) {
    integer = *exact;
  } else {
    const double real = get_real(name);
    if (real != std::trunc(real) || std::abs(real) >= 0x1p63) reject(name, "is no whole number");
    integer = static_cast<std::int64_t>(real);
  }
  if (integer < min || std::cmp_greater(integer, max)) {
    reject(name, "is " + std::to_string(integer) + ", which does not fit the type given to get()");
  }
  return integer;
}

double Workload::get_real(std::string_view name) const {
  const detail::Value& value = find_param(state_, name);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  reject(name, "is text, not a number");
}

const std::string& Workload::get_text(std::string_view name) const {
  if (const auto* text = std::get_if<std::string>(&find_param(state_, name))) return *text;
  reject(name, "is not text");
}

void Workload::metric(std::string_view name, double value) {
  auto& bucket = state_.metrics[std::hash<std::string_view>{}(name) % state_.metrics.size()];
  for (detail::Metric* node = bucket.newest(); node != nullptr; node = node->next) {
    if (node->name == name) return node->value.store(value, std::memory_order_relaxed);
  }
  bucket.push(new detail::Metric{std::string(name), value});
}

Progress& Workload::progress() {
  auto* const counter = new Progress;
  count_progress_in(&counter->steps_);
  return *counter;
}

void Workload::count_progress_in(const std::uint64_t* steps) {
  harness::add_progress_counter(steps);
}

void Workload::count_progress_in(const std::atomic<std::uint64_t>* steps) {
  harness::add_progress_counter(steps);
}

void Workload::fail(std::string_view message) {
  if (state_.finishing_thread == std::this_thread::get_id()) {
    throw FinisherFailed{std::string(message)};
  }
  stw::fail(message);
}

void Workload::add_finisher(void (*call)(void*), void* closure) {
  state_.finishers.push(new detail::Finisher{call, closure});
}

detail::WorkloadResult detail::run_workload(const WorkloadInfo& workload, const Values& params,
                                            const Config& config) {
  // The workload's own threads may use it until the process ends.
  static WorkloadState& state = *new WorkloadState{params};

  Result result;
  try {
    result = run(config, [&] { workload.set_up(state.workload); });
    call_finishers(state, result);
  } catch (const RunFailed& failure) {
    result = std::move(failure.result());
  }

  std::map<std::string, double> metrics;
  for (const auto& bucket : state.metrics) {
    for (const Metric* node = bucket.newest(); node != nullptr; node = node->next) {
      metrics.emplace(node->name, node->value.load(std::memory_order_relaxed));
    }
  }
  std::vector<std::string> names;
  for (const auto& [name, value] : metrics) {
    result.metrics[name] = value;
    names.push_back(name);
  }
  return {std::move(result), std::move(names)};
}

}  // namespace stw
