// The figures of a report. Each function adds none, one or several.
#pragma once

#include <span>

#include "lab/analysis/dataset.h"
#include "lab/report/plot.h"
#include "lab/support/files.h"

namespace stw::lab {

struct Figure {
  std::string name;  // of its files
  std::string title;
  std::string caption;
  std::string script = {};
};

// Rows that differ only in their policy, and in whatever else was set aside.
struct Group {
  std::string label;
  std::vector<Row> rows;
};
using Groups = std::span<const Group>;

class Figures {
 public:
  explicit Figures(const Dataset& dataset) : dataset_(dataset) {}

  const Dataset& dataset() const { return dataset_; }
  const std::vector<Figure>& all() const { return figures_; }

  // Of the rows that have stops.
  std::vector<Group> groups(std::set<Dimension> aside = {}) const;
  std::vector<Group> groups_with_empty_rows(std::set<Dimension> aside = {}) const;
  // For the caption of a figure that has no place for a row without stops.
  std::string note_on_empty_rows() const;
  // With one row for each cell, whatever its stops.
  std::vector<Group> cell_groups() const;

  void add(Figure figure, const Plot& plot);
  // Splits the groups over a few figures, and says so where even those do not hold them all.
  void add_pages(const Figure& figure, Groups groups, std::size_t per_page,
                 const std::function<Plot(Groups)>& draw);

  // Writes each script, and has gnuplot make the SVG and the PDF.
  void render(const fs::path& directory) const;

 private:
  const Dataset& dataset_;
  std::vector<Figure> figures_;
  std::set<std::string> names_;
};

// Without the rows that `keep` refuses, and without the groups that this leaves empty.
std::vector<Group> filtered(std::vector<Group> groups, const std::function<bool(const Row&)>& keep);
// In the order of `stwlab list`, and then the user's own.
std::vector<Shown> policies_in(Groups groups);
inline Style style_of(const Row& row) { return style_of(row.cell->policy); }

void add_overview(Figures& figures);
void add_percentiles(Figures& figures);
void add_sweeps(Figures& figures);
void add_phases(Figures& figures);
void add_utilisation(Figures& figures);
void add_metrics(Figures& figures);
void add_timelines(Figures& figures);
void add_holdouts(Figures& figures);

inline constexpr std::size_t kPanelsPerPage = 18;
inline constexpr std::size_t kReportedPlaces = 10;

}  // namespace stw::lab
