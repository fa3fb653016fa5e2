#include "lab/report/grid.h"

#include <algorithm>

namespace stw::lab {
namespace {

constexpr double kNarrowestCell = 280;
constexpr double kLeftOfPanel = 84;
constexpr double kRightOfPanel = 16;

std::size_t columns_for(std::size_t panels, std::size_t most_columns, double width) {
  const auto fitting = static_cast<std::size_t>(std::max(width / kNarrowestCell, 1.0));
  return std::min({panels == 4 ? 2 : panels, most_columns, fitting});
}

}  // namespace

Grid::Grid(Plot& plot, const Strings& titles, std::size_t most_columns)
    : plot_(plot),
      columns_(columns_for(titles.size(), most_columns, plot.width())),
      cell_width_(plot.width() / static_cast<double>(columns_)),
      top_(plot.height()) {
  for (const std::string& title : titles) {
    const Strings& lines = titles_.emplace_back(wrapped(title, cell_width_ - kLeftOfPanel, 3));
    above_ = std::max(above_, 12 + kLineHeight * static_cast<double>(lines.size()));
  }
}

double Grid::panel_width() const { return cell_width_ - kLeftOfPanel - kRightOfPanel; }

void Grid::draw(const std::string& x_commands, const std::string& x_title, const Axis& y,
                const std::string& y_title) {
  const double height = std::clamp(0.52 * panel_width(), 175.0, 340.0);
  const std::size_t row = drawn_ / columns_;
  const std::size_t column = drawn_ % columns_;
  const double left = static_cast<double>(column) * cell_width_ + kLeftOfPanel;
  const double top = top_ + static_cast<double>(row) * (above_ + height + below_) + above_;
  const Box frame{left, top, left + panel_width(), top + height};

  const Strings& lines = titles_.at(drawn_);
  double line_y = top - kLineHeight * static_cast<double>(lines.size()) + 3;
  for (const std::string& line : lines) {
    plot_.text(left, line_y, line);
    line_y += kLineHeight;
  }
  if (column == 0 || y_title != last_y_title_) {
    plot_.text(left - kLeftOfPanel + 11, top + height / 2, fitted(y.title(y_title), height + 56),
               "center rotate by 90");
  }
  last_y_title_ = y_title;
  plot_.extend_to(frame.bottom + below_);
  if (++drawn_ == titles_.size()) {
    plot_.axis_title((plot_.width() + kLeftOfPanel - kRightOfPanel) / 2, x_title);
  }
  plot_.command(x_commands);
  plot_.command(y.commands('y', height));
  plot_.draw_panel(frame);
}

}  // namespace stw::lab
