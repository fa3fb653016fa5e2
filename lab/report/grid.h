#pragma once

#include "lab/report/axis.h"

namespace stw::lab {

// Small multiples, below whatever a plot has so far. They share the title of their x axis.
class Grid {
 public:
  // There is a panel for each title. A narrow sheet gets fewer columns.
  Grid(Plot& plot, const Strings& titles, std::size_t most_columns);

  double panel_width() const;
  // Call it before the first panel is drawn.
  void make_room_for_ticks(double pixels) { below_ += pixels; }
  // Draws what was added to the plot as the next panel. `x_commands` set up an axis of
  // panel_width(), and `x_title` goes below the last panel.
  void draw(const std::string& x_commands, const std::string& x_title, const Axis& y,
            const std::string& y_title);

 private:
  Plot& plot_;
  std::size_t columns_;
  double cell_width_;
  double top_;
  double above_ = 0;
  double below_ = 28;
  std::vector<Strings> titles_;
  std::size_t drawn_ = 0;
  std::string last_y_title_;
};

}  // namespace stw::lab
