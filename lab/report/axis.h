// The ranges and ticks of figures.
#pragma once

#include "lab/report/plot.h"

namespace stw::lab {

using Ticks = std::vector<std::pair<double, std::string>>;
std::string set_ticks(char axis, const Ticks& ticks);

enum class Scale : std::uint8_t {
  kLinear,       // and includes zero
  kLogarithmic,  // unless a value is negative
  kEither,       // logarithmic only if the values lie far apart
};

// An axis for something that was measured. Show it every value first, and then ask for places.
class Axis {
 public:
  // `unit` is "%", or else its ending counts, as for format_measure.
  explicit Axis(std::string unit = "_ns", Scale scale = Scale::kLogarithmic)
      : unit_(std::move(unit)), scale_(scale) {}

  void include(double value);
  void include(const Interval& interval);
  // The value to plot: a logarithmic axis has no place for zero, and none has for the largest.
  double place(double value) const;
  // Adds a warning to the words if some value could not be drawn where it belongs.
  std::string title(const std::string& words) const;
  // Sets the range and the ticks of gnuplot's axis `name`, which is `pixels` long.
  std::string commands(char name, double pixels) const;

 private:
  std::string label(double value) const;
  std::string logarithmic_commands(char name, double most_ticks) const;
  std::string linear_commands(char name, double most_ticks) const;

  std::string unit_;
  Scale scale_;
  double min_ = std::numeric_limits<double>::max();
  double max_ = std::numeric_limits<double>::lowest();
  bool cut_off_ = false;
};

// A horizontal axis for something that the experiment varied, with ticks at the values that it
// took. Numbers are drawn to scale where they can be, and everything else evenly spaced.
class SweptAxis {
 public:
  struct Step {
    std::optional<double> number;
    std::string label;
  };

  // The steps are distinct, and the numbers among them rise.
  SweptAxis(std::vector<Step> steps, double pixels);

  // That of a step, moved right by some pixels.
  double place(std::size_t step, double pixels = 0) const;
  double least_gap() const;  // between two steps, in pixels
  // The height that slanted labels need, beyond that of level ones.
  double extra_height() const;
  std::string commands() const;

 private:
  double scaled(double value) const;
  double pixel_of(std::size_t step) const;
  double widest_label() const;
  bool is_slanted() const;

  std::vector<Step> steps_;
  bool to_scale_ = false;
  bool logarithmic_ = false;
  double margin_ = 24;
  double per_pixel_ = 1;
};

}  // namespace stw::lab
