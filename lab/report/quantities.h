// All that was measured and can go on an axis.
#pragma once

#include <functional>

#include "lab/report/axis.h"

namespace stw::lab {

struct Quantity {
  std::string name = {};     // as --x and --y take it
  std::string title = {};    // for an axis
  std::string unit = "_ns";  // as Axis takes it
  Scale scale = Scale::kLogarithmic;
  // Whether it differs between the kinds of stop in one cell.
  bool is_of_stops = true;
  std::function<std::optional<Interval>(const Row&)> of = nullptr;
  std::string method = {};  // a sentence for captions
  std::string needs = {};   // what results must hold for it, as a noun
  // On an x axis, the cells that differ only in these are joined by a line.
  std::set<Dimension> traced_by = {};

  bool has(const Row& row) const { return of(row).has_value(); }
  // "2.5 ms", or "over 1 s" for a lower bound.
  std::string describe(const Estimate& estimate) const;
};

// A figure that a workload reports, or one of the runtime's counters.
Quantity metric_quantity(const std::string& name);

class Quantities {
 public:
  explicit Quantities(const Dataset& dataset);

  const std::vector<Quantity>& all() const { return all_; }
  // Null if there is none of that name.
  const Quantity* find(std::string_view name) const;
  const Quantity& operator[](std::string_view name) const { return *find(name); }

 private:
  std::vector<Quantity> all_;
};

}  // namespace stw::lab
