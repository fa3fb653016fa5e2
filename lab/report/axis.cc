#include "lab/report/axis.h"

#include <algorithm>
#include <cmath>

namespace stw::lab {
namespace {

// Past this, the arithmetic of ranges and ticks would overflow, in gnuplot as well as here.
constexpr double kExtreme = 1e290;
constexpr double kLongestSlantedLabel = 110;

double round_step(double least) {
  const double decade = std::pow(10, std::floor(std::log10(least)));
  for (const double step : {decade, 2 * decade, 5 * decade}) {
    if (step >= least) return step;
  }
  return 10 * decade;
}

// Each multiple of every `stride`th power of `base` that lies in the range.
std::vector<double> powers(double base, int stride, const std::vector<double>& multiples,
                           double low, double high) {
  std::vector<double> values;
  int power = stride * static_cast<int>(std::floor(std::log(low) / std::log(base) / stride));
  for (; std::pow(base, power) <= high; power += stride) {
    for (const double multiple : multiples) {
      const double value = multiple * std::pow(base, power);
      if (value >= low && value <= high) values.push_back(value);
    }
  }
  return values;
}

std::string set_range(char axis, bool logarithmic, double low, double high) {
  return (logarithmic ? fmt::format("set logscale {}; ", axis) : "") +
         fmt::format("set {}range [{:.10e}:{:.10e}]\n", axis, low, high);
}

}  // namespace

std::string set_ticks(char axis, const Ticks& ticks) {
  Strings list;
  for (const auto& [value, label] : ticks) {
    // gnuplot reads a tick's label as a printf format.
    list.push_back(fmt::format("{} {:.10e}", gnuplot_string(replace_all(label, "%", "%%")), value));
  }
  return fmt::format("set {}tics ({})", axis, join(list));
}

double Axis::place(double value) const {
  if (std::abs(value) >= 1 / kExtreme) return std::clamp(value, -kExtreme, kExtreme);
  if (scale_ != Scale::kLogarithmic) return 0;
  return value > 0 ? 1 / kExtreme : 1;
}

void Axis::include(double value) {
  cut_off_ |= std::abs(value) > kExtreme;
  min_ = std::min(min_, place(value));
  max_ = std::max(max_, place(value));
}

void Axis::include(const Interval& interval) {
  for (const Estimate& estimate : {interval.low, interval.median, interval.high}) {
    include(estimate.value);
  }
}

std::string Axis::title(const std::string& words) const {
  return cut_off_ ? fmt::format("{} (cut off at {})", words, label(kExtreme)) : words;
}

std::string Axis::label(double value) const {
  if (unit_ == "%") return fmt::format("{:g}%", value);
  if (value == 0) return "0";
  if (unit_.ends_with("_bytes") && !(std::abs(value) >= 1 && std::abs(value) < 0x1p45)) {
    return fmt::format("{:.2g} B", value);
  }
  const bool has_unit = unit_.ends_with("_ns") || unit_.ends_with("_bytes");
  return has_unit ? typeset(format_setting(unit_, value)) : fmt::format("{:g}", value);
}

std::string Axis::commands(char name, double pixels) const {
  if (min_ > max_) {
    Axis placeholder = *this;
    placeholder.include(1e3);
    return placeholder.commands(name, pixels);
  }
  const double most_ticks = std::max(2.0, pixels / (name == 'x' ? 56 : 19));
  const bool logarithmic = min_ > 0 && (scale_ == Scale::kLogarithmic ||
                                        (scale_ == Scale::kEither && max_ >= 30 * min_));
  return logarithmic ? logarithmic_commands(name, most_ticks) : linear_commands(name, most_ticks);
}

std::string Axis::logarithmic_commands(char name, double most_ticks) const {
  const double spanned = std::log10(max_) - std::log10(min_);
  // The margins leave room for markers, and make the axis at least a decade long.
  const double margin = std::clamp(std::max(0.06 * spanned, (1 - spanned) / 2), 0.15, 10.0);
  const double low = min_ / std::pow(10, margin);
  const double high = max_ * std::pow(10, margin);
  const double decades = spanned + 2 * margin;

  std::vector<double> multiples{1};
  if (decades < 2 || 2 * decades <= most_ticks) multiples = {1, 3};
  if (3 * decades <= most_ticks) multiples = {1, 2, 5};
  const auto stride = [&](double base) {
    return static_cast<int>(std::ceil(decades / std::log10(base) / most_ticks));
  };
  Ticks ticks;
  for (const double value : unit_.ends_with("_bytes")
                                ? powers(2, stride(2), {1}, low, high)
                                : powers(10, stride(10), multiples, low, high)) {
    ticks.emplace_back(value, label(value));
  }
  return set_range(name, true, low, high) + set_ticks(name, ticks);
}

std::string Axis::linear_commands(char name, double most_ticks) const {
  const double least = std::min(min_, 0.0);
  const double span = max_ > least || least < 0 ? std::max(max_, 0.0) - least : 1;
  const double least_step = span / std::min(most_ticks, 6.0);
  const double step = unit_.ends_with("_bytes") ? std::exp2(std::ceil(std::log2(least_step)))
                                                : round_step(least_step);
  const double low = least - 0.04 * span;
  // An axis that shows only its zero has no scale.
  const double high = std::max(least + 1.06 * span, step > -low && step > span + low ? step : 0);
  Ticks ticks;
  for (auto tick = static_cast<int>(std::ceil(low / step)); tick * step <= high; ++tick) {
    ticks.emplace_back(tick * step, label(tick * step));
  }
  return set_range(name, false, low, high) + set_ticks(name, ticks);
}

SweptAxis::SweptAxis(std::vector<Step> steps, double pixels) : steps_(std::move(steps)) {
  to_scale_ = std::all_of(steps_.begin(), steps_.end(), [](const Step& step) {
    return step.number && (*step.number == 0 || std::abs(std::log10(std::abs(*step.number))) < 100);
  });
  const double first = steps_.front().number.value_or(0);
  const double last = steps_.back().number.value_or(0);
  // The scripts hold ten digits, which must be enough to tell the ends apart.
  to_scale_ = to_scale_ && last - first > 1e-6 * std::abs(last);
  if (to_scale_) {
    logarithmic_ = first > 0 && last >= 8 * first;
    per_pixel_ = (scaled(last) - scaled(first)) / (pixels - 2 * margin_);
  } else {
    per_pixel_ = static_cast<double>(steps_.size()) / pixels;
    margin_ = 0.5 / per_pixel_;
  }
}

double SweptAxis::scaled(double value) const { return logarithmic_ ? std::log(value) : value; }

double SweptAxis::place(std::size_t step, double pixels) const {
  const double value = to_scale_ ? *steps_[step].number : static_cast<double>(step);
  return logarithmic_ ? value * std::exp(pixels * per_pixel_) : value + pixels * per_pixel_;
}

double SweptAxis::pixel_of(std::size_t step) const { return scaled(place(step)) / per_pixel_; }

double SweptAxis::least_gap() const {
  double least = 2 * margin_;
  for (std::size_t step = 1; step < steps_.size(); ++step) {
    least = std::min(least, pixel_of(step) - pixel_of(step - 1));
  }
  return least;
}

double SweptAxis::widest_label() const {
  double widest = 0;
  for (const Step& step : steps_) widest = std::max(widest, text_width(step.label));
  return widest;
}

bool SweptAxis::is_slanted() const { return !to_scale_ && widest_label() + 6 > least_gap(); }

double SweptAxis::extra_height() const {
  return is_slanted() ? 0.7 * std::min(widest_label(), kLongestSlantedLabel) : 0;
}

std::string SweptAxis::commands() const {
  const bool slanted = is_slanted();
  Ticks ticks;
  double taken_until = std::numeric_limits<double>::lowest();
  for (std::size_t step = 0; step < steps_.size(); ++step) {
    const std::string& label = steps_[step].label;
    const double half_width = slanted ? 8 : text_width(label) / 2 + 2;
    if (pixel_of(step) - half_width < taken_until) continue;
    taken_until = pixel_of(step) + half_width;
    ticks.emplace_back(place(step), slanted ? fitted(label, kLongestSlantedLabel) : label);
  }
  return set_range('x', logarithmic_, place(0, -margin_), place(steps_.size() - 1, margin_)) +
         set_ticks('x', ticks) + (slanted ? "\nset xtics rotate by 45 right offset 0, 0" : "");
}

}  // namespace stw::lab
