#include "lab/report/figures.h"

#include <algorithm>

#include "lab/support/process.h"

namespace stw::lab {

Dimension Figures::series(const std::set<Dimension>& taken, bool is_on_axis) const {
  return series_ && !(is_on_axis && taken.contains(*series_)) ? *series_
                                                              : default_series(dataset_, taken);
}

std::string Figures::note_on_empty_rows() const {
  Strings reasons;
  for (const Row& row : dataset_.rows()) {
    if (row.series().size() > 0) continue;
    reasons.push_back(fmt::format("{} ({})", describe_row(dataset_, row), row.why_empty()));
  }
  return reasons.empty() ? "" : " No stop was measured for " + list_of(reasons, "; ") + ".";
}

void Figures::add(Figure figure, const Plot& plot) {
  figure.name = file_name(figure.name, names_);
  figure.script = plot.script(figure.name);
  figures_.push_back(std::move(figure));
}

void Figures::add_pages(const Figure& figure, Groups groups,
                        const std::function<void(Plot&, Groups)>& draw) {
  const std::size_t most_pages = sheet_.is_narrow() ? 8 : 4;
  std::size_t per_page = 24;
  for (std::size_t number = 1; number <= most_pages && !groups.empty(); ++number) {
    Plot plot(sheet_);
    for (per_page = std::min(per_page, groups.size());; --per_page) {
      draw(plot, groups.first(per_page));
      if (per_page == 1 || plot.height() <= sheet_.tallest) break;
      plot = Plot(sheet_);
    }
    groups = groups.subspan(per_page);
    Figure numbered = figure;
    if (number > 1) {
      numbered.name += fmt::format("-{}", number);
      numbered.title += fmt::format(" ({})", number);
    }
    if (number == most_pages && !groups.empty()) {
      numbered.caption += fmt::format(" Another {} are in the table only.", groups.size());
    }
    add(numbered, plot);
  }
}

void Figures::render(const fs::path& directory) const {
  for (const Figure& figure : figures_)
    write_file(directory / (figure.name + ".gp"), figure.script);
  parallel_for(2 * figures_.size(), [&](std::size_t index) {
    const std::string script = figures_[index / 2].name + ".gp";
    Strings arguments{"gnuplot", "--default-settings", script};
    if (index % 2 == 1) arguments.insert(arguments.end() - 1, {"-e", "pdf=1"});
    const Exit exit = run_process({.arguments = arguments, .directory = directory});
    if (exit.not_found()) throw std::runtime_error("the figures need gnuplot; install gnuplot-nox");
    if (exit.succeeded()) return;
    throw std::runtime_error(
        fmt::format("gnuplot {} on {}:\n{}", exit.describe(), script, trim(exit.output)));
  });
}

void add_legend(Plot& plot, Groups groups, bool has_lower_bounds) {
  std::vector<LegendEntry> entries;
  for (const Shown& series : series_in(groups)) {
    entries.push_back({series.name, style_of(series).point()});
  }
  if (has_lower_bounds) entries.push_back({"open: lower bound", Style{kFaintInk, 5}.point(true)});
  if (any_entry(groups, [](const Entry& entry) { return is_oversubscribed(*entry.cell); })) {
    entries.push_back(kOversubscribed);
  }
  plot.legend(entries);
}

void add_marker(Plot& plot, double x, double y, const Entry& entry, bool is_lower_bound) {
  plot.add({{x, y}}, "points " + style_of(entry.shown).point(is_lower_bound));
  if (is_oversubscribed(*entry.cell)) plot.add({{x, y}}, std::string("points ") + kRing);
}

}  // namespace stw::lab
