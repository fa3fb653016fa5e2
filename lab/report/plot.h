// Builds gnuplot scripts. All lengths are in pixels from the top left of the figure.
#pragma once

#include "lab/analysis/dataset.h"

namespace stw::lab {

// A gnuplot string that shows `text` as it is, and in which gnuplot runs and expands nothing.
std::string gnuplot_string(std::string_view text);

// Each policy has its own marker too, so that a figure survives printing in grey.
struct Style {
  std::string colour;
  int marker;  // filled; the one before it is the same shape, open

  std::string line(double width) const;
  std::string point(bool open = false) const;
};
Style style_of(const Shown& policy);

inline constexpr const char* kInk = "#222222";
inline constexpr const char* kFaintInk = "#666666";

// Grows to hold the values that it is shown.
class Axis {
 public:
  // The ending of `key` gives the unit, as for format_measure.
  explicit Axis(std::string key = "_ns", bool logarithmic = true)
      : key_(std::move(key)), logarithmic_(logarithmic) {}

  // Returns the value to plot: a logarithmic axis has no place for zero.
  double include(double value);
  // Sets the range and the ticks of gnuplot's axis `name`, which is `pixels` long.
  std::string commands(char name, double pixels) const;

 private:
  std::string key_;
  bool logarithmic_;
  double min_ = std::numeric_limits<double>::max();
  double max_ = std::numeric_limits<double>::lowest();
};

using Ticks = std::vector<std::pair<double, std::string>>;
std::string set_ticks(char axis, const Ticks& ticks);
// Turns "10us" into "10 µs", for a figure.
std::string typeset(const std::string& quantity);

struct Box {
  double left;
  double top;
  double right;
  double bottom;
};

class Plot {
 public:
  static constexpr double kWidth = 900;
  static constexpr double kCharacterWidth = 6.6;
  static constexpr double kLegendHeight = 40;

  explicit Plot(double height) : height_(height) {}

  void command(const std::string& line) { body_ += line + "\n"; }
  // `options` are those of gnuplot's `set label`.
  void text(double x, double y, std::string_view words, std::string_view options = "left",
            const char* colour = kInk);
  void rectangle(const Box& box, const std::string& colour);
  void policy_legend(const std::vector<Shown>& policies);
  void colour_legend(const std::vector<std::pair<std::string, std::string>>& names_and_colours);

  // Adds rows of numbers to the next panel, drawn `with` a gnuplot style.
  void add(const std::vector<std::vector<double>>& rows, const std::string& with);
  // Draws what was added, and then resets the axes.
  void draw_panel(const Box& box);
  // For a figure that has only text and rectangles.
  void draw_bare();

  std::string script(const std::string& name) const;

 private:
  std::string at(double x, double y) const;

  double height_;
  std::string data_;
  std::string body_;
  Strings pending_;
  int blocks_ = 0;
};

// Small multiples that share their axes' titles.
class Grid {
 public:
  Grid(std::size_t panels, std::size_t most_columns);

  double height() const;
  double panel_width() const;
  // Draws what was added to the plot. `x_commands` set up an axis of panel_width().
  void draw(Plot& plot, std::size_t panel, const std::string& title, const std::string& x_commands,
            const Axis& y) const;
  void axis_titles(Plot& plot, const std::string& x_title, const std::string& y_title) const;

 private:
  Box box(std::size_t panel) const;

  std::size_t columns_;
  std::size_t rows_;
  double row_height_;
};

}  // namespace stw::lab
