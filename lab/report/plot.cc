#include "lab/report/plot.h"

#include <algorithm>
#include <charconv>

namespace stw::lab {
namespace {

constexpr const char* kPanelDefaults = R"(unset label; unset object; unset arrow; unset logscale
set border 3 back lc rgb "#666666" lw 1
set tics out nomirror scale 0.5, 0 textcolor rgb "#222222"
set xtics norotate center offset 0, 0.4; set ytics offset 0.4, 0
set grid xtics ytics back lt 1 lc rgb "#e4e4e4" lw 1
)";

std::string on_sheet(double x, double y) {
  return fmt::format("screen px({:.1f}), py({:.1f})", x, y);
}

}  // namespace

Sheet sheet_of_width(const Word& width) {
  const std::map<std::string_view, double> units_per_inch{
      {"in", 1}, {"cm", 2.54}, {"mm", 25.4}, {"pt", 72.27}};
  const std::string_view text = trim(width.text);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const auto unit = units_per_inch.find(trim({end, text.end()}));
  if (error != std::errc() || unit == units_per_inch.end()) {
    width.reject("is not a number followed by one of in, cm, mm, pt");
  }
  const double inches = number / unit->second;
  if (!(inches >= 2.5)) width.reject("is too small; the least is 2.5in");
  if (inches > 50) width.reject("is too large; the limit is 50in");

  // At this density, text of 13 pixels is 7 points high.
  constexpr double kMostPixelsPerInch = 13 * 72.0 / 7;
  constexpr double kPageInches = 8.5;
  Sheet sheet;
  sheet.width = std::min(sheet.width, inches * kMostPixelsPerInch);
  sheet.pixels_per_inch = sheet.width / inches;
  sheet.tallest = std::max(kPageInches, inches) * sheet.pixels_per_inch;
  return sheet;
}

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

Style style_of(const Shown& series) {
  // The first seven are Okabe and Ito's palette, which the colour-blind can tell apart. Later
  // ones share a marker only with a quite different colour. The markers are one more than the
  // colours, so that the second dozen has new pairs.
  constexpr std::array kColours{"#000000", "#e69f00", "#d55e00", "#56b4e9", "#0072b2", "#cc79a7",
                                "#009e73", "#332288", "#999933", "#882255", "#888888", "#8c510a"};
  constexpr std::array kMarkers{3, 11, 9, 13, 15, 5, 7, 5, 15, 11, 9, 13, 7};
  return {kColours[series.position % kColours.size()], kMarkers[series.position % kMarkers.size()]};
}

std::string typeset(const std::string& quantity) {
  const std::size_t unit = quantity.find_last_of("0123456789") + 1;
  if (unit == 0 || unit == quantity.size() || quantity[unit] == '%') return quantity;
  return quantity.substr(0, unit) + " " + replace_all(quantity.substr(unit), "us", "µs");
}

double text_width(std::string_view text) {
  return kCharacterWidth * static_cast<double>(display_width(text));
}

std::string fitted(std::string_view text, double pixels) {
  return shorten(text, static_cast<std::size_t>(std::max(pixels / kCharacterWidth + 0.01, 2.0)));
}

Strings wrapped(std::string_view text, double pixels, std::size_t most_lines) {
  Strings lines;
  for (const std::string& word : split(text, ' ')) {
    const bool is_full = lines.empty() || text_width(lines.back() + " " + word) > pixels;
    if (is_full && lines.size() < most_lines) {
      lines.push_back(word);
    } else {
      lines.back() += " " + word;
    }
  }
  for (std::string& line : lines) line = fitted(line, pixels);
  return lines;
}

void Plot::text(double x, double y, std::string_view words, std::string_view options,
                const char* colour) {
  command(fmt::format("set label {} at {} front textcolor rgb \"{}\" {}", gnuplot_string(words),
                      on_sheet(x, y), colour, options));
}

void Plot::marker(double x, double y, const std::string& point) {
  text(x, y, " ", "point " + point);
}

void Plot::rectangle(const Box& box, const std::string& colour) {
  command(fmt::format("set object rectangle from {} to {} behind fc rgb \"{}\" fs solid 1 noborder",
                      on_sheet(box.left, box.bottom), on_sheet(box.right, box.top), colour));
}

void Plot::legend(const std::vector<LegendEntry>& entries) {
  constexpr double kLeft = 14;
  constexpr double kSymbol = 19;
  constexpr double kStep = 19;
  double x = kLeft;
  double y = height_ + 15;
  for (const LegendEntry& entry : entries) {
    const std::string name = fitted(entry.name, width() - 2 * kLeft - kSymbol);
    if (x > kLeft && x + kSymbol + text_width(name) > width() - 6) {
      x = kLeft;
      y += kStep;
    }
    if (entry.point.empty()) {
      rectangle({x, y - 6, x + 12, y + 6}, entry.colour);
    } else {
      marker(x + 6, y, entry.point);
    }
    text(x + kSymbol, y, name);
    x += kSymbol + text_width(name) + 18;
  }
  extend_to(y + 15);
}

void Plot::axis_title(double centre, std::string_view title) {
  const double room = width() - 12;
  for (const std::string& line : wrapped(title, room, 3)) {
    const double half = text_width(line) / 2;
    text(std::min(centre, width() - 6 - half), height_ + 8, line, "center");
    extend_to(height_ + kLineHeight);
  }
  extend_to(height_ + 6);
}

void Plot::add(const Points& rows, const std::string& with) {
  if (rows.empty()) return;
  data_ += fmt::format("$data{} << END\n", ++blocks_);
  for (const std::vector<double>& row : rows) {
    for (const double value : row) data_ += fmt::format("{:.10g} ", value);
    data_.back() = '\n';
  }
  data_ += "END\n";
  Strings columns;
  while (columns.size() < rows.front().size())
    columns.push_back(std::to_string(columns.size() + 1));
  pending_.push_back(fmt::format("$data{} using {} with {}", blocks_, join(columns, ":"), with));
}

void Plot::draw_panel(const Box& box) {
  command(fmt::format("set lmargin at screen px({:.1f}); set rmargin at screen px({:.1f})",
                      box.left, box.right));
  command(fmt::format("set tmargin at screen py({:.1f}); set bmargin at screen py({:.1f})", box.top,
                      box.bottom));
  command("plot " + (pending_.empty() ? "NaN" : join(std::exchange(pending_, {}), ", \\\n  ")));
  body_ += kPanelDefaults;
}

void Plot::draw_bare() {
  command("unset border; unset tics; unset grid; set xrange [0:1]; set yrange [0:1]");
  draw_panel({1, 1, width() - 1, height_ - 1});
}

std::string Plot::script(const std::string& name) const {
  const double scale = Sheet{}.pixels_per_inch / sheet_.pixels_per_inch;
  return fmt::format(R"(# "gnuplot {0}.gp" writes the SVG, and "gnuplot -e pdf=1 {0}.gp" the PDF.
set encoding utf8
if (exists("pdf")) {{
  set terminal pdfcairo noenhanced size {3:.4f}in, {4:.4f}in font "Arial,13" fontscale {5:.4f} linewidth {6:.3f}
  set output "{0}.pdf"
  size = {7:.3f}
}} else {{
  set terminal svg noenhanced size {1:.0f}, {2:.0f} font "Arial,13" background "white"
  set output "{0}.svg"
  size = 1
}}
# These place things in pixels from the top left.
px(x) = x / {1:.1f}
py(y) = 1 - y / {2:.1f}
{8}unset key
set multiplot
{9}{10}unset multiplot
)",
                     name, width(), height_, width() / sheet_.pixels_per_inch,
                     height_ / sheet_.pixels_per_inch, 0.5625 * scale, 0.9 * scale, 1.15 * scale,
                     data_, kPanelDefaults, body_);
}

}  // namespace stw::lab
