// The chart that --x, --y and --series ask for.
#include <algorithm>

#include "lab/report/chart.h"

namespace stw::lab {
namespace {

constexpr std::size_t kMostSeries = 24;  // as many as have a style of their own

// A parameter may have the name of a setting, and then the one that was varied is meant.
std::optional<Dimension> dimension_named(const Dataset& dataset, const std::string& name) {
  std::optional<Dimension> found;
  for (const Dimension& dimension : dimensions_of(dataset)) {
    if (replace_all(dimension.name(), "_", "-") != replace_all(name, "_", "-")) continue;
    const auto varies = [&](const Cell* cell) { return dataset.varies(dimension, *cell); };
    if (!found || std::ranges::any_of(dataset.cells(), varies)) found = dimension;
  }
  return found;
}

Strings dimension_names(const Dataset& dataset) {
  Strings names;
  for (const Dimension& dimension : dimensions_of(dataset)) {
    add_once(names, printable(dimension.name()));
  }
  return names;
}

// Throws if it is unknown, with `choices` ahead of the quantities, or if no cell has it.
const Quantity& quantity_named(const Figures& figures, const Word& name, Strings choices) {
  const Quantity* quantity = figures.quantities().find(name.text);
  if (quantity == nullptr) {
    for (const Quantity& known : figures.quantities().all()) {
      choices.push_back(printable(known.name));
    }
    reject_unknown(name.where, "quantity", name.text, choices);
  }
  const auto has_it = [&](const Row& row) { return quantity->has(row); };
  if (std::ranges::none_of(figures.dataset().rows(), has_it)) {
    name.reject("is not in these results; it needs " + quantity->needs);
  }
  return *quantity;
}

// A number that was varied, or else whatever was, leaving the series its own dimension.
Dimension default_x(const Dataset& dataset, const std::optional<Dimension>& series) {
  for (const Dimension& swept : swept_dimensions(dataset)) {
    if (swept != series) return swept;
  }
  return default_series(dataset, series ? std::set{*series} : std::set<Dimension>());
}

}  // namespace

std::optional<Dimension> chosen_series(const Dataset& dataset, const ChartChoice& choice) {
  if (choice.series.empty()) return std::nullopt;
  std::optional<Dimension> series = dimension_named(dataset, choice.series);
  if (!series) reject_unknown("--series", "name", choice.series, dimension_names(dataset));
  std::set<Shown> values;
  for (const auto& [cell, step] : steps_of(dataset, *series)) values.insert(step);
  if (values.size() > kMostSeries) {
    Word{choice.series, "--series"}.reject(
        fmt::format("has {} values; the limit is {}", values.size(), kMostSeries));
  }
  return series;
}

void add_chosen_chart(Figures& figures, const ChartChoice& choice) {
  if (choice.x.empty() && choice.y.empty()) return;
  const Dataset& dataset = figures.dataset();
  const std::optional<Dimension> series = chosen_series(dataset, choice);
  const std::string default_y = rows_with_stops(dataset).empty() ? "wall" : "ttsp";
  const Quantity& y = quantity_named(figures, {choice.y.empty() ? default_y : choice.y, "--y"}, {});

  Chart chart{default_x(dataset, series), {y}};
  std::string x_name = std::get<Dimension>(chart.x).name();
  if (!choice.x.empty()) {
    x_name = choice.x;
    if (const std::optional<Dimension> dimension = dimension_named(dataset, choice.x)) {
      if (dimension == series) Word{choice.x, "--x"}.reject("is the series too");
      chart.x = *dimension;
    } else {
      chart.x = quantity_named(figures, {choice.x, "--x"}, dimension_names(dataset));
    }
  }
  const Figure figure{y.name + "-by-" + x_name, "The " + y.title + " against " + x_name, ""};
  if (!add_chart(figures, figure, chart)) {
    throw BadInput(fmt::format("no cell has both {} and {}", in_quotes(x_name), in_quotes(y.name)));
  }
}

}  // namespace stw::lab
