#include "lab/plan/matrix.h"

#include <set>

#include "lab/plan/plan.h"

namespace stw::lab {
namespace {

using Parser = std::function<Value(const Word&)>;

// In the order given, without repeats.
std::vector<Value> parse_all(const WordsByKey& given, std::string_view key, const Parser& parse) {
  std::vector<Value> values;
  std::set<Value> seen;
  if (const auto words = given.find(key); words != given.end()) {
    for (const Word& word : words->second) {
      const auto [value, is_new] = seen.insert(parse(word));
      if (is_new) values.push_back(*value);
    }
  }
  return values;
}

std::vector<Value> option_values(const Experiment& experiment, const Option& option) {
  return parse_all(experiment.options, option.name,
                   [&](const Word& word) { return option.parse(word); });
}

// Replaces each of `combinations` by one copy for each value. No values leaves them alone.
template <class T, class Item, class Assign>
void multiply(const Experiment& experiment, std::vector<T>& combinations,
              const std::vector<Item>& values, Assign assign) {
  if (values.empty()) return;
  check_cell_count(experiment, combinations.size() * values.size());
  std::vector<T> product;
  for (const T& combination : combinations) {
    for (const Item& value : values) assign(product.emplace_back(combination), value);
  }
  combinations = std::move(product);
}

Value parse_param(const ParamInfo& param, const Word& word) {
  Value value;
  switch (param.type) {
    case ParamType::kBool: return parse_bool(word);
    case ParamType::kText: return word.text;
    case ParamType::kInteger: value = parse_integer(word); break;
    case ParamType::kReal: value = parse_real(word); break;
  }
  check_range(word, "", value, param.min, param.max);
  return value;
}

}  // namespace

std::vector<RunRecord> runtime_matrix(const Experiment& experiment, const Choices& choices) {
  std::vector<RunRecord> runs(1);
  for (const Option& option : options()) {
    if (option.setting.empty()) continue;
    std::vector<Value> values = option_values(experiment, option);
    if (values.empty() && option.name != "stops") values = {option.fallback};
    multiply(experiment, runs, values,
             [&](RunRecord& run, const Value& value) { run.settings[option.setting] = value; });
  }

  std::vector<Value> procs = option_values(experiment, option_named("procs"));
  if (procs.empty()) procs = {std::int64_t{default_procs()}};
  multiply(experiment, runs, procs, [](RunRecord& run, const Value& value) {
    run.procs = static_cast<int>(std::get<std::int64_t>(value));
  });
  multiply(experiment, runs, choices.collectors, [](RunRecord& run, const Choice& collector) {
    run.gc = collector.name;
    run.gc_source = collector.recorded_source();
  });
  multiply(experiment, runs, choices.policies, [](RunRecord& run, const Choice& policy) {
    run.preempt = policy.name;
    run.preempt_source = policy.recorded_source();
  });
  return runs;
}

std::vector<Values> param_matrix(const Experiment& experiment, const WorkloadInfo& workload) {
  std::vector<Values> combinations(1);
  for (const ParamInfo& param : workload.params) {
    std::vector<Value> values = parse_all(
        experiment.params, param.name, [&](const Word& word) { return parse_param(param, word); });
    if (values.empty() && param.fallback) values = {*param.fallback};
    multiply(experiment, combinations, values,
             [&](Values& params, const Value& value) { params[param.name] = value; });
  }
  return combinations;
}

Value single_value(const Experiment& experiment, std::string_view name, const Value& fallback) {
  const std::vector<Value> values = option_values(experiment, option_named(name));
  if (values.size() > 1) experiment.options.find(name)->second.back().reject("is one too many");
  return values.empty() ? fallback : values.front();
}

std::int64_t single_count(const Experiment& experiment, std::string_view name,
                          std::int64_t fallback) {
  return std::get<std::int64_t>(single_value(experiment, name, fallback));
}

void reject(const Experiment& experiment, std::string_view problem) {
  throw BadInput(
      fmt::format("{}{}{}", experiment.origin, experiment.origin.empty() ? "" : ": ", problem));
}

void check_run_count(const Experiment& experiment, std::size_t runs) {
  if (runs <= kMaxRuns) return;
  reject(experiment, fmt::format("this makes more than the limit of {} runs", kMaxRuns));
}

void check_cell_count(const Experiment& experiment, std::size_t cells) {
  if (cells <= kMaxCells) return;
  reject(experiment, fmt::format("this makes more than the limit of {} cells", kMaxCells));
}

}  // namespace stw::lab
