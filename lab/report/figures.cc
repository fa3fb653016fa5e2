#include "lab/report/figures.h"

#include <algorithm>

#include "lab/support/process.h"

namespace stw::lab {
namespace {

constexpr std::size_t kMostPages = 4;

template <class Label>
std::vector<Group> group_rows(const std::vector<Row>& rows, const std::set<Dimension>& aside,
                              Label label) {
  std::vector<Group> groups;
  std::map<std::pair<Identity, StopKind>, std::size_t> positions;
  for (const Row& row : rows) {
    Identity key = row.cell->identity;
    for (const Dimension& dimension : aside) key.erase(dimension);
    const auto [position, is_new] = positions.try_emplace({key, row.kind}, groups.size());
    if (is_new) groups.push_back({label(row), {}});
    groups[position->second].rows.push_back(row);
  }
  return groups;
}

}  // namespace

std::vector<Group> Figures::groups(std::set<Dimension> aside) const {
  return filtered(groups_with_empty_rows(std::move(aside)),
                  [](const Row& row) { return row.series().size() > 0; });
}

std::vector<Group> Figures::groups_with_empty_rows(std::set<Dimension> aside) const {
  aside.insert(kPolicy);
  return group_rows(dataset_.rows(), aside,
                    [&](const Row& row) { return dataset_.label(row, aside); });
}

std::string Figures::note_on_empty_rows() const {
  constexpr std::size_t kMostNamed = 8;
  Strings reasons;
  for (const Row& row : dataset_.rows()) {
    if (row.series().size() > 0) continue;
    reasons.push_back(fmt::format("{} under {} ({})", dataset_.label(row, {kPolicy}),
                                  row.cell->policy.name, row.why_empty()));
  }
  if (reasons.size() > kMostNamed) {
    reasons[kMostNamed - 1] = fmt::format("{} more in the table", reasons.size() - kMostNamed + 1);
    reasons.resize(kMostNamed);
  }
  return reasons.empty() ? "" : " No stop was measured for " + join(reasons, "; ") + ".";
}

std::vector<Group> Figures::cell_groups() const {
  std::vector<Row> rows;
  for (const Cell* cell : dataset_.cells()) {
    if (cell->sound_runs() > 0) rows.push_back({cell, StopKind::kForced});
  }
  return group_rows(rows, {kPolicy},
                    [&](const Row& row) { return dataset_.label(*row.cell, {kPolicy}); });
}

void Figures::add(Figure figure, const Plot& plot) {
  figure.name = file_name(figure.name, names_);
  figure.script = plot.script(figure.name);
  figures_.push_back(std::move(figure));
}

void Figures::add_pages(const Figure& figure, Groups groups, std::size_t per_page,
                        const std::function<Plot(Groups)>& draw) {
  for (std::size_t number = 1; number <= kMostPages && !groups.empty(); ++number) {
    const Groups page = groups.first(std::min(groups.size(), per_page));
    groups = groups.subspan(page.size());
    Figure numbered = figure;
    if (number > 1) {
      numbered.name += fmt::format("-{}", number);
      numbered.title += fmt::format(" ({})", number);
    }
    if (number == kMostPages && !groups.empty()) {
      numbered.caption += fmt::format(" Another {} are in the table only.", groups.size());
    }
    add(numbered, draw(page));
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

std::vector<Group> filtered(std::vector<Group> groups,
                            const std::function<bool(const Row&)>& keep) {
  for (Group& group : groups) std::erase_if(group.rows, std::not_fn(keep));
  std::erase_if(groups, [](const Group& group) { return group.rows.empty(); });
  return groups;
}

std::vector<Shown> policies_in(Groups groups) {
  std::set<Shown> shown;
  for (const Group& group : groups) {
    for (const Row& row : group.rows) shown.insert(row.cell->policy);
  }
  return {shown.begin(), shown.end()};
}

}  // namespace stw::lab
