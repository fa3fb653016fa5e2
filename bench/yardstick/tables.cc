#include "bench/yardstick/tables.h"

#include <algorithm>

#include "lab/support/units.h"

namespace stw::bench {
namespace {

using lab::Align;

std::string format_figure(const std::string& key, std::optional<double> value) {
  if (!value) return "";
  if (*value == kHang) return "hangs";
  if (key.ends_with("_bytes")) return lab::format_size(*value);
  return *value < 9.95 ? fmt::format("{:.1f}ns", *value) : lab::format_duration(*value);
}

std::string format_ratio(double ratio) {
  if (ratio >= 100) return fmt::format("{:.0f}", ratio);
  return fmt::format("{:.{}g}", ratio, ratio < 1 ? 2 : 3);
}

bool has_ratio(const Verdict& verdict) {
  return verdict.compared() && verdict.ours != kHang && verdict.theirs != kHang;
}

std::string our_figure(const Verdict& verdict) {
  return verdict.compared() ? format_figure(verdict.row.key, verdict.ours) : "";
}

std::string their_figure(const Verdict& verdict) {
  return verdict.compared() ? format_figure(verdict.row.key, verdict.theirs) : "";
}

std::string best_peer(const Verdict& verdict) {
  return verdict.compared() ? name_of(verdict.best_peer) : "";
}

std::string ratio(const Verdict& verdict) {
  return has_ratio(verdict) ? format_ratio(verdict.ratio.median) : "";
}

std::string interval(const Verdict& verdict) {
  if (!has_ratio(verdict)) return "";
  return format_ratio(verdict.ratio.low) + " to " + format_ratio(verdict.ratio.high);
}

std::string target(const Verdict& verdict) {
  const auto [kind, value] = verdict.row.target;
  switch (kind) {
    case Target::kNone: return "";
    case Target::kRatioAtMost:
      return value < 1 ? fmt::format("1/{:.0f}", 1 / value) : format_ratio(value);
    case Target::kOursAtMost: return format_figure(verdict.row.key, value);
    case Target::kAgreeWithin: return "within " + lab::format_percent(value);
    case Target::kBothAtMost: return "both under " + format_figure(verdict.row.key, value);
  }
  return "";
}

std::string result(const Verdict& verdict) {
  switch (verdict.finding) {
    case Finding::kNoTarget: return "";
    case Finding::kMet: return "met";
    case Finding::kUnclear: return "unclear";
    case Finding::kMissed: return "MISSED";
    case Finding::kSkipped: return "skipped";
    case Finding::kFailed: return "FAILED: " + verdict.problem;
  }
  return "";
}

std::string absent_peers(const Verdict& verdict) {
  lab::Strings names;
  for (const Side& side : verdict.absent) names.push_back(name_of(side));
  return lab::join(names, "; ");
}

// It takes the whole interval to win or to lose.
std::string outcome(const Verdict& verdict) {
  if (!verdict.compared()) return result(verdict);
  if (verdict.ratio.high < 1) return "wins";
  return verdict.ratio.low > 1 ? "loses" : "too close to call";
}

}  // namespace

lab::Table ratio_table(const std::vector<Verdict>& verdicts, const Trials& trials) {
  lab::Table table;
  table.add("row", Align::kLeft, verdicts, [](const Verdict& verdict) { return verdict.row.name; });
  table.add("stwlab", Align::kRight, verdicts, our_figure);
  table.add("peer", Align::kRight, verdicts, their_figure);
  table.add("which peer", Align::kLeft, verdicts, best_peer);
  table.add("floor", Align::kRight, verdicts, [&](const Verdict& verdict) {
    const Row& row = verdict.row;
    return row.floor ? format_figure(row.key, median_of(*row.floor, row.key, trials)) : "";
  });
  table.add("ratio", Align::kRight, verdicts, ratio);
  table.add("interval", Align::kLeft, verdicts, interval);
  table.add("target", Align::kLeft, verdicts, target);
  table.add("result", Align::kLeft, verdicts, result);
  table.add("not installed", Align::kLeft, verdicts, absent_peers);
  return table;
}

lab::Table table_of_every_side(const std::vector<Row>& rows, const Trials& trials) {
  lab::Strings subjects;
  Sides columns;
  std::map<std::pair<std::string, std::string>, std::string> cells;
  for (const Row& row : rows) {
    if (row.subject.empty()) continue;
    lab::add_once(subjects, row.subject);
    for (const Side& side : sides_of(row)) {
      const std::string name = name_of(side);
      if (std::ranges::find(columns, name, name_of) == columns.end()) columns.push_back(side);
      cells[{row.subject, name}] = format_figure(row.key, median_of(side, row.key, trials));
    }
  }
  std::ranges::stable_sort(columns, {}, &Side::program);

  lab::Table table;
  table.add("every side", Align::kLeft, subjects, std::identity());
  for (const Side& side : columns) {
    const std::string name = name_of(side);
    table.add(name, Align::kRight, subjects,
              [&](const std::string& subject) { return cells[{subject, name}]; });
  }
  return table;
}

lab::Table headline_table(const std::vector<Headline>& lines,
                          const std::vector<Verdict>& verdicts) {
  std::vector<Verdict> chosen;
  lab::Strings descriptions;
  for (const Headline& line : lines) {
    for (const Verdict& verdict : verdicts) {
      if (verdict.row.name != line.row) continue;
      chosen.push_back(verdict);
      const std::string& variant = verdict.row.ours.variant;
      descriptions.push_back(line.description + (variant.empty() ? "" : " (" + variant + ")"));
    }
  }
  lab::Table table;
  table.add("Lower is better", Align::kLeft, descriptions, std::identity());
  table.add("stwlab", Align::kRight, chosen, our_figure);
  table.add("Best peer", Align::kLeft, chosen, [](const Verdict& verdict) {
    return verdict.compared() ? their_figure(verdict) + ", " + best_peer(verdict) : "";
  });
  table.add("Ratio", Align::kRight, chosen, ratio);
  table.add("Outcome", Align::kLeft, chosen, outcome);
  table.add("Not installed", Align::kLeft, chosen, absent_peers);
  return table;
}

std::optional<std::string> splice(const std::string& document, const std::string& text) {
  constexpr std::string_view kOpening = "<!-- yardstick -->\n";
  const std::size_t opening = document.find(kOpening);
  const std::size_t closing = document.find("<!-- /yardstick -->", opening);
  if (closing == std::string::npos) return std::nullopt;
  return document.substr(0, opening + kOpening.size()) + "\n" + text + "\n" +
         document.substr(closing);
}

}  // namespace stw::bench
