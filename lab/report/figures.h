// The figures of a report. Each function adds none, one or several.
#pragma once

#include "lab/report/groups.h"
#include "lab/report/plot.h"
#include "lab/report/quantities.h"
#include "lab/support/files.h"

namespace stw::lab {

struct Figure {
  std::string name;  // of its files
  std::string title;
  std::string caption;
  std::string script = {};
};

class Figures {
 public:
  // `series` is the user's choice, if there was one.
  Figures(const Dataset& dataset, const Sheet& sheet, std::optional<Dimension> series)
      : dataset_(dataset), sheet_(sheet), series_(std::move(series)), quantities_(dataset) {}

  const Dataset& dataset() const { return dataset_; }
  const Sheet& sheet() const { return sheet_; }
  const Quantities& quantities() const { return quantities_; }
  const std::vector<Figure>& all() const { return figures_; }

  // What the lines of a figure stand for, if they run along the `taken` dimensions. The user's
  // choice may be one of those only if it is not on the axis.
  Dimension series(const std::set<Dimension>& taken = {}, bool is_on_axis = true) const;
  // For a figure that has no dimension on an axis.
  std::vector<Group> groups(RowsOf rows,
                            const std::function<bool(const Row&)>& keep = nullptr) const {
    return group_rows(dataset_, rows, series(), {}, keep);
  }
  // For the caption of a figure that has no place for a row without stops.
  std::string note_on_empty_rows() const;

  void add(Figure figure, const Plot& plot);
  // Splits the groups over a few figures, none too tall for the sheet, and says so where even those
  // do not hold them all. `draw` gets an empty plot.
  void add_pages(const Figure& figure, Groups groups,
                 const std::function<void(Plot&, Groups)>& draw);

  // Writes each script, and has gnuplot make the SVG and the PDF.
  void render(const fs::path& directory) const;

 private:
  const Dataset& dataset_;
  Sheet sheet_;
  std::optional<Dimension> series_;
  Quantities quantities_;
  std::vector<Figure> figures_;
  std::set<std::string> names_;
};

inline const LegendEntry kOversubscribed{"oversubscribed: too few CPUs", kRing};

// Names the series, and the marks for lower bounds and for too few CPUs where those occur.
void add_legend(Plot& plot, Groups groups, bool has_lower_bounds);
// Adds an entry's marker to the next panel: open for a lower bound, and ringed if oversubscribed.
void add_marker(Plot& plot, double x, double y, const Entry& entry, bool is_lower_bound);

void add_overview(Figures& figures);
void add_percentiles(Figures& figures);
void add_phases(Figures& figures);
void add_utilisation(Figures& figures);
void add_metrics(Figures& figures);
void add_slowdowns(Figures& figures);
void add_timelines(Figures& figures);
void add_holdouts(Figures& figures);

inline constexpr std::size_t kReportedPlaces = 10;

}  // namespace stw::lab
