// Figures of one thing against another, with a line for each series.
#pragma once

#include <variant>

#include "lab/report/figures.h"

namespace stw::lab {

struct Chart {
  std::variant<Dimension, Quantity> x;
  std::vector<Quantity> ys;  // each group gets a panel for each
  // Leave out the groups that have only one value of the dimension x, or else only one point.
  bool needs_sweep = false;

  // The dimensions in which the points of one line differ.
  std::set<Dimension> along() const;
};

// The rows that the chart can show, with those of one series in the order of their line.
std::vector<Group> groups_of(const Figures& figures, const Chart& chart);
// The caption of `figure` is continued with the method. Returns false if there is nothing to show.
bool add_chart(Figures& figures, Figure figure, Chart chart);

// What --x, --y and --series name. Each is empty where it was not given.
struct ChartChoice {
  std::string x;
  std::string y;
  std::string series;
};

// These two throw BadInput.
std::optional<Dimension> chosen_series(const Dataset& dataset, const ChartChoice& choice);
void add_chosen_chart(Figures& figures, const ChartChoice& choice);

void add_sweeps(Figures& figures);
void add_heap_charts(Figures& figures);
void add_cost_chart(Figures& figures);

}  // namespace stw::lab
