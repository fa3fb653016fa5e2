#include "lab/report/chart.h"

#include <algorithm>

#include "lab/report/grid.h"

namespace stw::lab {
namespace {

// Where the entries of one page lie along x, which is either a dimension or a quantity.
class Abscissa {
 public:
  Abscissa(const Dataset& dataset, const Chart& chart, Groups groups, double pixels)
      : quantity_(std::get_if<Quantity>(&chart.x)), series_(series_in(groups)), pixels_(pixels) {
    if (quantity_ == nullptr) {
      sweep(dataset, std::get<Dimension>(chart.x), groups);
      return;
    }
    measured_ = Axis(quantity_->unit, quantity_->scale);
    for (const Group& group : groups) {
      for (const Entry& entry : group.entries) measured_.include(*quantity_->of(entry));
    }
    title_ = measured_.title(quantity_->title);
  }

  const std::string& title() const { return title_; }
  // A line between two names would suggest values between them.
  bool is_ordered() const { return quantity_ != nullptr || has_numbers_; }
  double extra_height() const { return swept_ ? swept_->extra_height() : 0; }
  std::string commands() const {
    return swept_ ? swept_->commands() : measured_.commands('x', pixels_);
  }

  // The low end, the middle and the high end.
  std::array<double, 3> place(const Entry& entry) const {
    if (quantity_ != nullptr) {
      const Interval x = *quantity_->of(entry);
      return {measured_.place(x.low.value), measured_.place(x.median.value),
              measured_.place(x.high.value)};
    }
    // The series are shifted a little, so that those which agree do not hide each other.
    const auto count = static_cast<double>(series_.size());
    const double spread = std::min(has_numbers_ ? 4.0 : 9.0, 0.7 * swept_->least_gap() / count);
    const auto slot =
        static_cast<double>(std::ranges::find(series_, entry.shown) - series_.begin());
    const double x = swept_->place(steps_.at(entry.cell), spread * (slot - (count - 1) / 2));
    return {x, x, x};
  }

 private:
  void sweep(const Dataset& dataset, const Dimension& dimension, Groups groups) {
    const std::map<const Cell*, Shown> all = steps_of(dataset, dimension);
    std::map<Shown, std::vector<const Cell*>> cells_by_step;
    for (const Group& group : groups) {
      for (const Entry& entry : group.entries) {
        cells_by_step[all.at(entry.cell)].push_back(entry.cell);
      }
    }
    std::vector<SweptAxis::Step> steps;
    for (const auto& [step, cells] : cells_by_step) {
      for (const Cell* cell : cells) steps_[cell] = steps.size();
      steps.push_back({as_number(*value_in(*cells.front(), dimension)), step.name});
      has_numbers_ |= steps.back().number.has_value();
    }
    swept_.emplace(std::move(steps), pixels_);
    title_ = title_of(dimension, groups);
  }

  const Quantity* quantity_;
  std::vector<Shown> series_;
  double pixels_;
  std::string title_;
  Axis measured_;
  std::optional<SweptAxis> swept_;
  std::map<const Cell*, std::size_t> steps_;
  bool has_numbers_ = false;
};

void add_series(Plot& plot, const Group& group, const Shown& series, const Abscissa& xs,
                const Quantity& quantity, const Axis& ys) {
  const Style style = style_of(series);
  Points line;
  Points bars;
  std::vector<std::pair<const Entry*, bool>> markers;
  for (const Entry& entry : group.entries) {
    const std::optional<Interval> interval =
        entry.shown == series ? quantity.of(entry) : std::nullopt;
    if (!interval) continue;
    const auto [left, x, right] = xs.place(entry);
    const double y = ys.place(interval->median.value);
    const double low = ys.place(interval->low.value);
    line.push_back({x, y});
    bars.push_back({x, low, 0, ys.place(interval->high.value) - low});
    if (right > left) bars.push_back({left, y, right - left, 0});
    markers.emplace_back(&entry, interval->median.at_least);
  }
  plot.add(bars, "vectors nohead " + style.line(1.1));
  if (xs.is_ordered() && line.size() > 1) plot.add(line, "lines " + style.line(1.5));
  for (std::size_t i = 0; i < line.size(); ++i) {
    add_marker(plot, line[i][0], line[i][1], *markers[i].first, markers[i].second);
  }
}

void draw_chart(Plot& plot, const Dataset& dataset, const Chart& chart, Groups groups) {
  // Every panel of one quantity has the same axes, so that panels can be compared by eye.
  std::vector<Axis> axes;
  bool has_lower_bounds = false;
  for (const Quantity& y : chart.ys) {
    Axis& axis = axes.emplace_back(y.unit, y.scale);
    for (const Group& group : groups) {
      for (const Entry& entry : group.entries) {
        const std::optional<Interval> interval = y.of(entry);
        if (interval) axis.include(*interval);
        has_lower_bounds |= interval && interval->median.at_least;
      }
    }
  }
  add_legend(plot, groups, has_lower_bounds);

  Strings titles;
  for (const Group& group : groups) titles.insert(titles.end(), chart.ys.size(), group.label);
  Grid grid(plot, titles, chart.ys.size() == 1 ? 3 : chart.ys.size());
  const Abscissa xs(dataset, chart, groups, grid.panel_width());
  grid.make_room_for_ticks(xs.extra_height());
  for (const Group& group : groups) {
    for (std::size_t y = 0; y < chart.ys.size(); ++y) {
      for (const Shown& series : series_in({&group, 1})) {
        add_series(plot, group, series, xs, chart.ys[y], axes[y]);
      }
      grid.draw(xs.commands(), xs.title(), axes[y], chart.ys[y].title);
    }
  }
}

}  // namespace

std::set<Dimension> Chart::along() const {
  const auto* quantity = std::get_if<Quantity>(&x);
  return quantity ? quantity->traced_by : std::set{std::get<Dimension>(x)};
}

std::vector<Group> groups_of(const Figures& figures, const Chart& chart) {
  const auto* dimension = std::get_if<Dimension>(&chart.x);
  const auto* quantity = std::get_if<Quantity>(&chart.x);
  const bool is_of_stops =
      (quantity && quantity->is_of_stops) || std::ranges::any_of(chart.ys, &Quantity::is_of_stops);
  const auto can_show = [&](const Row& row) {
    return (quantity ? quantity->has(row) : value_in(*row.cell, *dimension) != nullptr) &&
           std::ranges::any_of(chart.ys, [&](const Quantity& y) { return y.has(row); });
  };
  std::vector<Group> groups =
      group_rows(figures.dataset(), is_of_stops ? RowsOf::kStops : RowsOf::kCells,
                 figures.series(chart.along(), quantity == nullptr), chart.along(), can_show);
  if (dimension == nullptr) {
    std::erase_if(
        groups, [&](const Group& group) { return chart.needs_sweep && group.entries.size() < 2; });
    return groups;
  }

  const std::map<const Cell*, Shown> steps = steps_of(figures.dataset(), *dimension);
  const auto step_of = [&](const Entry& entry) { return steps.at(entry.cell); };
  for (Group& group : groups) {
    std::stable_sort(group.entries.begin(), group.entries.end(),
                     [&](const Entry& a, const Entry& b) { return step_of(a) < step_of(b); });
  }
  std::erase_if(groups, [&](const Group& group) {
    return chart.needs_sweep && step_of(group.entries.front()) == step_of(group.entries.back());
  });
  return groups;
}

bool add_chart(Figures& figures, Figure figure, Chart chart) {
  const std::vector<Group> groups = groups_of(figures, chart);
  if (groups.empty()) return false;
  std::erase_if(chart.ys, [&](const Quantity& y) {
    return !any_entry(groups, [&](const Entry& entry) { return y.has(entry); });
  });

  Strings sentences{figure.caption};
  for (const Quantity& y : chart.ys) add_once(sentences, y.method);
  if (const auto* quantity = std::get_if<Quantity>(&chart.x)) {
    add_once(sentences, quantity->method);
  } else if (series_in(groups).size() > 1) {
    sentences.emplace_back("The series are drawn slightly apart.");
  }
  figure.caption = trim(join(sentences, " "));
  if (chart.ys.front().is_of_stops) figure.caption += figures.note_on_empty_rows();
  figures.add_pages(figure, groups, [&](Plot& plot, Groups page) {
    draw_chart(plot, figures.dataset(), chart, page);
  });
  return true;
}

}  // namespace stw::lab
