// What a module's STW_WORKLOAD lines declared, and what a run of one gives.
#pragma once

#include <stwlab/result.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace stw {
class Workload;
}

namespace stw::detail {

using Value = std::variant<bool, std::int64_t, double, std::string>;
using Values = std::map<std::string, Value, std::less<>>;

enum class ParamType : std::uint8_t { kBool, kInteger, kReal, kText };

struct ParamInfo {
  std::string name;
  std::string help;
  ParamType type = ParamType::kInteger;
  std::optional<Value> fallback;  // absent: one for each free P
  std::optional<Value> min;
  std::optional<Value> max;
};

struct WorkloadInfo {
  std::string name;
  std::string description;
  std::vector<ParamInfo> params;
  std::int64_t stops = 200;
  bool endless = false;
  void (*set_up)(Workload&) = nullptr;
};

struct WorkloadResult : Result {
  std::vector<std::string> workload_metrics;  // those of `metrics` that the workload itself set
};

}  // namespace stw::detail
