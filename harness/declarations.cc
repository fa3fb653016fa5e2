#include <stwlab/workload.h>

#include "harness/workload_run.h"

namespace stw {
namespace {

using detail::ParamInfo;
using detail::ParamType;

ParamInfo& add_param(detail::WorkloadInfo& workload, std::string_view name, std::string_view help,
                     ParamType type) {
  ParamInfo& param = workload.params.emplace_back();
  param.name = name;
  param.help = help;
  param.type = type;
  return param;
}

template <class T>
void set_range(ParamInfo& param, T min, T max) {
  if (min != std::numeric_limits<T>::lowest()) param.min = min;
  if (max != std::numeric_limits<T>::max()) param.max = max;
}

}  // namespace

std::deque<detail::WorkloadInfo>& detail::declared_workloads() {
  static std::deque<WorkloadInfo> workloads;
  return workloads;
}

Declaration::Declaration(std::string_view name, void (*set_up)(Workload&),
                         std::string_view description)
    : info_(&detail::declared_workloads().emplace_back()) {
  info_->name = name;
  info_->description = description;
  info_->set_up = set_up;
}

Declaration Declaration::bool_param(std::string_view name, bool value, std::string_view help) {
  add_param(*info_, name, help, ParamType::kBool).fallback = value;
  return *this;
}

Declaration Declaration::integer_param(std::string_view name, std::int64_t value,
                                       std::string_view help, std::int64_t min, std::int64_t max) {
  ParamInfo& param = add_param(*info_, name, help, ParamType::kInteger);
  param.fallback = value;
  set_range(param, min, max);
  return *this;
}

Declaration Declaration::param(std::string_view name, double value, std::string_view help,
                               double min, double max) {
  ParamInfo& param = add_param(*info_, name, help, ParamType::kReal);
  param.fallback = value;
  set_range(param, min, max);
  return *this;
}

Declaration Declaration::param(std::string_view name, std::string_view value,
                               std::string_view help) {
  add_param(*info_, name, help, ParamType::kText).fallback = std::string(value);
  return *this;
}

Declaration Declaration::param(std::string_view name, OnePerFreeP, std::string_view help,
                               std::int64_t min, std::int64_t max) {
  set_range(add_param(*info_, name, help, ParamType::kInteger), min, max);
  return *this;
}

Declaration Declaration::endless() {
  info_->endless = true;
  return *this;
}

Declaration Declaration::stops(long count) {
  info_->stops = count;
  return *this;
}

}  // namespace stw
