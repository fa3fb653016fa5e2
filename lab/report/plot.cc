#include "lab/report/plot.h"

#include <algorithm>
#include <cmath>

#include "lab/support/units.h"

namespace stw::lab {
namespace {

constexpr const char* kPanelDefaults = R"(unset label; unset object; unset arrow; unset logscale
set border 3 back lc rgb "#666666" lw 1
set tics out nomirror scale 0.5, 0 textcolor rgb "#222222"
set xtics offset 0, 0.4; set ytics offset 0.4, 0
set grid xtics ytics back lt 1 lc rgb "#e4e4e4" lw 1
)";

constexpr double kGridLeft = 24;
constexpr double kGridBottom = 26;

double round_step(double least) {
  const double decade = std::pow(10, std::floor(std::log10(least)));
  for (const double step : {decade, 2 * decade, 5 * decade}) {
    if (step >= least) return step;
  }
  return 10 * decade;
}

}  // namespace

std::string gnuplot_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : printable(text)) {
    if (c == '"') {
      quoted += "\\\"";
    } else if (c == '`' || c == '@' || c == '\\') {
      // Escapes are decoded only after commands and macros have been substituted.
      quoted += fmt::format("\\{:o}", int{c});
    } else {
      quoted += c;
    }
  }
  return quoted + "\"";
}

std::string Style::line(double width) const {
  return fmt::format("lc rgb \"{}\" lw {}", colour, width);
}

std::string Style::point(bool open) const {
  return fmt::format("{} pt {} ps 0.85*size", line(1.6), open ? marker - 1 : marker);
}

Style style_of(const Shown& policy) {
  // The built-in policies have Okabe and Ito's palette, which the colour-blind can tell apart.
  static const std::array<Style, 7> built_in{{{"#000000", 3},
                                              {"#e69f00", 11},
                                              {"#d55e00", 9},
                                              {"#56b4e9", 13},
                                              {"#0072b2", 15},
                                              {"#cc79a7", 5},
                                              {"#009e73", 7}}};
  if (policy.position < built_in.size()) return built_in[policy.position];
  // The lengths of the two lists have no common factor, so thirty policies pass before a pair comes
  // again.
  constexpr std::array kColours{"#332288", "#999933", "#882255", "#999999", "#8c510a"};
  constexpr std::array kMarkers{5, 9, 13, 7, 11, 15};
  const std::size_t own = policy.position - built_in.size();
  return {kColours[own % kColours.size()], kMarkers[own % kMarkers.size()]};
}

std::string typeset(const std::string& quantity) {
  const std::size_t unit = quantity.find_last_of("0123456789") + 1;
  if (unit == 0 || unit == quantity.size() || quantity[unit] == '%') return quantity;
  return quantity.substr(0, unit) + " " + replace_all(quantity.substr(unit), "us", "µs");
}

std::string set_ticks(char axis, const Ticks& ticks) {
  Strings list;
  for (const auto& [value, label] : ticks) {
    // gnuplot reads a tick's label as a printf format.
    list.push_back(fmt::format("{} {:e}", gnuplot_string(replace_all(label, "%", "%%")), value));
  }
  return fmt::format("set {}tics ({})", axis, join(list));
}

double Axis::include(double value) {
  // Past this, the arithmetic of ranges and ticks would overflow.
  constexpr double kExtreme = 1e290;
  value = std::clamp(value, -kExtreme, kExtreme);
  if (std::abs(value) < 1 / kExtreme) value = 0;
  if (logarithmic_ && value <= 0) value = 1;
  min_ = std::min(min_, value);
  max_ = std::max(max_, value);
  return value;
}

std::string Axis::commands(char name, double pixels) const {
  const double most_ticks = std::max(2.0, pixels / (name == 'x' ? 60 : 17));
  const auto label = [&](double value) {
    if (key_ == "%") return fmt::format("{:g}%", value);
    if (value == 0) return std::string("0");
    return typeset(key_.ends_with("_ns") ? exact_duration(value) : format_measure(key_, value));
  };
  if (min_ > max_) {
    Axis placeholder = *this;
    placeholder.include(1e3);
    return placeholder.commands(name, pixels);
  }
  Ticks ticks;
  if (logarithmic_) {
    const int low = static_cast<int>(std::floor(std::log10(min_ / 1.1)));
    const int high = static_cast<int>(std::ceil(std::log10(max_ * 1.1)));
    const int stride = static_cast<int>(std::ceil((high - low) / most_ticks));
    for (int power = low; power <= high; power += stride) {
      ticks.emplace_back(std::pow(10, power), label(std::pow(10, power)));
    }
    // The last decade is drawn only as far as there is something in it.
    return fmt::format("set logscale {0}; set {0}range [0.999e{1}:{2:e}]\n{3}", name, low,
                       std::max(max_ * 2.5, std::pow(10, low + 1)), set_ticks(name, ticks));
  }
  const double span = std::max(max_, 0.0) - std::min(min_, 0.0);
  const double step = round_step((span > 0 ? span : 1) / std::min(most_ticks, 6.0));
  const double low = std::min(min_, 0.0) - 0.04 * span;
  const double high = std::max(max_, 0.0) + 0.04 * span + (span > 0 ? 0 : 1);
  for (auto tick = static_cast<int>(std::ceil(low / step)); tick * step <= high; ++tick) {
    ticks.emplace_back(tick * step, label(tick * step));
  }
  return fmt::format("set {}range [{:e}:{:e}]\n{}", name, low, high, set_ticks(name, ticks));
}

std::string Plot::at(double x, double y) const {
  return fmt::format("screen {:.5f}, {:.5f}", x / kWidth, 1 - y / height_);
}

void Plot::text(double x, double y, std::string_view words, std::string_view options,
                const char* colour) {
  command(fmt::format("set label {} at {} front textcolor rgb \"{}\" {}", gnuplot_string(words),
                      at(x, y), colour, options));
}

void Plot::rectangle(const Box& box, const std::string& colour) {
  command(fmt::format("set object rectangle from {} to {} behind fc rgb \"{}\" fs solid 1 noborder",
                      at(box.left, box.bottom), at(box.right, box.top), colour));
}

void Plot::policy_legend(const std::vector<Shown>& policies) {
  double x = 90;
  for (const Shown& policy : policies) {
    const std::string name = shorten(policy.name, 16);
    text(x, 16, " ", "point " + style_of(policy).point());
    text(x + 11, 16, name);
    x += 40 + kCharacterWidth * static_cast<double>(display_width(name));
  }
}

void Plot::colour_legend(
    const std::vector<std::pair<std::string, std::string>>& names_and_colours) {
  double x = 30;
  for (const auto& [name, colour] : names_and_colours) {
    rectangle({x, 10, x + 12, 22}, colour);
    text(x + 17, 16, name);
    x += 34 + kCharacterWidth * static_cast<double>(display_width(name));
  }
}

void Plot::add(const std::vector<std::vector<double>>& rows, const std::string& with) {
  if (rows.empty()) return;
  data_ += fmt::format("$data{} << END\n", ++blocks_);
  for (const std::vector<double>& row : rows) {
    for (const double value : row) data_ += fmt::format("{:.7g} ", value);
    data_.back() = '\n';
  }
  data_ += "END\n";
  Strings columns;
  while (columns.size() < rows.front().size())
    columns.push_back(std::to_string(columns.size() + 1));
  pending_.push_back(fmt::format("$data{} using {} with {}", blocks_, join(columns, ":"), with));
}

void Plot::draw_panel(const Box& box) {
  command(fmt::format("set lmargin at screen {:.5f}; set rmargin at screen {:.5f}",
                      box.left / kWidth, box.right / kWidth));
  command(fmt::format("set tmargin at screen {:.5f}; set bmargin at screen {:.5f}",
                      1 - box.top / height_, 1 - box.bottom / height_));
  command("plot " + (pending_.empty() ? "NaN" : join(std::exchange(pending_, {}), ", \\\n  ")));
  body_ += kPanelDefaults;
}

void Plot::draw_bare() {
  command("unset border; unset tics; unset grid; set xrange [0:1]; set yrange [0:1]");
  draw_panel({1, 1, kWidth - 1, height_ - 1});
}

std::string Plot::script(const std::string& name) const {
  return fmt::format(R"(# "gnuplot {0}.gp" writes the SVG, and "gnuplot -e pdf=1 {0}.gp" the PDF.
set encoding utf8
if (exists("pdf")) {{
  set terminal pdfcairo noenhanced size {3:.3f}in, {4:.3f}in font "Arial,13" fontscale 0.5625 linewidth 0.9
  set output "{0}.pdf"
  size = 1.15
}} else {{
  set terminal svg noenhanced size {1:.0f}, {2:.0f} font "Arial,13" background "white"
  set output "{0}.svg"
  size = 1
}}
{5}unset key
set multiplot
{6}{7}unset multiplot
)",
                     name, kWidth, height_, kWidth / 96, height_ / 96, data_, kPanelDefaults,
                     body_);
}

Grid::Grid(std::size_t panels, std::size_t most_columns)
    : columns_(panels == 4 ? 2 : std::min(panels, most_columns)),
      rows_((panels + columns_ - 1) / columns_),
      row_height_(columns_ == 1   ? 400
                  : columns_ == 2 ? 320
                                  : 230) {}

double Grid::height() const {
  return Plot::kLegendHeight + static_cast<double>(rows_) * row_height_ + kGridBottom;
}

Box Grid::box(std::size_t panel) const {
  const double width = (Plot::kWidth - kGridLeft) / static_cast<double>(columns_);
  const std::size_t row = panel / columns_;
  const double left = kGridLeft + static_cast<double>(panel % columns_) * width;
  const double top = Plot::kLegendHeight + static_cast<double>(row) * row_height_;
  return {left + 62, top + 30, left + width - 20, top + row_height_ - 32};
}

double Grid::panel_width() const { return box(0).right - box(0).left; }

void Grid::draw(Plot& plot, std::size_t panel, const std::string& title,
                const std::string& x_commands, const Axis& y) const {
  const Box frame = box(panel);
  plot.command(x_commands);
  plot.command(y.commands('y', frame.bottom - frame.top));
  const double room = (panel_width() + 20) / Plot::kCharacterWidth;
  plot.text(frame.left, frame.top - 13, shorten(title, static_cast<std::size_t>(room)));
  plot.draw_panel(frame);
}

void Grid::axis_titles(Plot& plot, const std::string& x_title, const std::string& y_title) const {
  plot.text((Plot::kWidth + 66) / 2, height() - 18, x_title, "center");
  plot.text(14, height() / 2, y_title, "center rotate by 90");
}

}  // namespace stw::lab
