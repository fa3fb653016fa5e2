// Builds gnuplot scripts. All lengths are in pixels from the top left of the figure.
#pragma once

#include "lab/analysis/dataset.h"
#include "lab/support/units.h"

namespace stw::lab {

// The room that a figure has. Text is 13 pixels high on every sheet, so a narrow one is laid out
// afresh and not just shrunk.
struct Sheet {
  double width = 900;
  double tallest = 2000;
  double pixels_per_inch = 96;

  // Labels go above what they name, and not beside it.
  bool is_narrow() const { return width < 700; }
};
// From a length on paper, such as "3.3in". Throws BadInput.
Sheet sheet_of_width(const Word& width);

// A gnuplot string that shows `text` as it is, and in which gnuplot runs and expands nothing.
std::string gnuplot_string(std::string_view text);

// Each series has its own marker too, so that a figure survives printing in grey.
struct Style {
  std::string colour;
  int marker;  // filled; the one before it is the same shape, open

  std::string line(double width) const;
  std::string point(bool open = false) const;
};
Style style_of(const Shown& series);

inline constexpr const char* kInk = "#222222";
inline constexpr const char* kFaintInk = "#666666";
// What is drawn around a point that was measured with too few CPUs.
inline constexpr const char* kRing = "lc rgb \"#222222\" lw 1 pt 6 ps 1.75*size";

inline constexpr double kCharacterWidth = 6.6;
inline constexpr double kLineHeight = 16;

// Turns "10us" into "10 µs", for a figure.
std::string typeset(const std::string& quantity);
double text_width(std::string_view text);
// With its end cut off, if it is too wide.
std::string fitted(std::string_view text, double pixels);
Strings wrapped(std::string_view text, double pixels, std::size_t most_lines);

struct Box {
  double left;
  double top;
  double right;
  double bottom;
};

// It has either a gnuplot point style or the colour of a patch.
struct LegendEntry {
  std::string name;
  std::string point;
  std::string colour = {};
};

using Points = std::vector<std::vector<double>>;

// A figure, which grows downwards as things are put on it.
class Plot {
 public:
  explicit Plot(const Sheet& sheet) : sheet_(sheet) {}

  double width() const { return sheet_.width; }
  double height() const { return height_; }
  void extend_to(double y) { height_ = std::max(height_, y); }

  void command(const std::string& line) { body_ += line + "\n"; }
  // `options` are those of gnuplot's `set label`.
  void text(double x, double y, std::string_view words, std::string_view options = "left",
            const char* colour = kInk);
  void marker(double x, double y, const std::string& point);
  void rectangle(const Box& box, const std::string& colour);
  // These two go below all that is there, on as many lines as they need.
  void legend(const std::vector<LegendEntry>& entries);
  void axis_title(double centre, std::string_view title);

  // Adds rows of numbers to the next panel, drawn `with` a gnuplot style.
  void add(const Points& rows, const std::string& with);
  // Draws all that was added since the last panel, and then resets the axes.
  void draw_panel(const Box& box);
  // For a figure that has only text and rectangles.
  void draw_bare();

  std::string script(const std::string& name) const;

 private:
  Sheet sheet_;
  double height_ = 0;
  std::string data_;
  std::string body_;
  Strings pending_;
  int blocks_ = 0;
};

}  // namespace stw::lab
