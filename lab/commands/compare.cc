#include <algorithm>

#include "lab/analysis/comparison.h"
#include "lab/commands/presenter.h"
#include "lab/output/summary.h"

namespace stw::lab {
namespace {

using Line = std::pair<const RowComparison*, const Change*>;

std::string describe_side(const Interval& side, std::size_t runs) {
  std::string text = format_estimate(side.median);
  if (runs < 2 || side.low.at_least) return text;
  return fmt::format("{} [{}, {}]{}", text, format_estimate(side.low), format_estimate(side.high),
                     runs < kRunsForInterval ? "†" : "");
}

std::string describe_change(const Change& change) {
  if (!change.comparable()) return "?";
  if (!change.significant()) return "~";
  const bool old_bound = change.before.median.at_least;
  const bool new_bound = change.after.median.at_least;
  const char* bound = new_bound ? "> " : old_bound ? "< " : "";
  return fmt::format("{}{:+.1f}%", bound, 100 * change.rise());
}

Table comparison_table(const std::vector<Line>& lines) {
  Table table;
  const auto add = [&](const char* title, Align align, auto cell) {
    table.add(title, align, lines, [&](const Line& line) { return cell(*line.second); });
  };
  table.add("cell", Align::kLeft, lines, [](const Line& line) {
    return line.second == line.first->changes.data() ? line.first->label : "";
  });
  add("median over runs of", Align::kLeft,
      [](const Change& c) { return c.measure + (c.few_samples ? "*" : ""); });
  add("old [95% interval]", Align::kLeft,
      [](const Change& c) { return describe_side(c.before, c.runs_before); });
  add("new [95% interval]", Align::kLeft,
      [](const Change& c) { return describe_side(c.after, c.runs_after); });
  add("change", Align::kRight, describe_change);
  add("", Align::kLeft, [](const Change& c) {
    return fmt::format("(p={:.3f} n={}+{})", c.p, c.runs_before, c.runs_after);
  });
  return table;
}

Strings legend(const std::vector<Line>& lines) {
  Strings notes{"~ No change detected: the Mann-Whitney test gives p >= 0.05."};
  for (const auto& [row, change] : lines) {
    if (!change->comparable()) add_once(notes, "? Both sides are only lower bounds.");
    if (change->few_samples) {
      add_once(notes, "* A run had too few stops for a p99: its maximum stands in.");
    }
    if (std::min(change->runs_before, change->runs_after) < kRunsForInterval) {
      add_once(notes,
               fmt::format("† A 95% interval needs {} runs; with fewer, this is their range.",
                           kRunsForInterval));
    }
    if (!change->enough_runs()) {
      add_once(notes, fmt::format("Detecting a change needs {} runs a side.", kRunsForGate));
    }
  }
  return notes;
}

Strings regressions(const Comparison& comparison, std::optional<double> limit) {
  Strings found;
  for (const RowComparison& row : comparison.rows) {
    if (row.new_time_out()) {
      found.push_back(fmt::format("{}: {} timed out, and none did before", row.label,
                                  count_of(row.timed_out_after, "stop")));
    }
    for (const Change& change : row.changes) {
      if (!limit || !change.enough_runs() || !change.significant()) continue;
      // If the old figure is only a lower bound, its true value may be as high as the new one.
      if (change.before.median.at_least || change.rise() <= *limit) continue;
      found.push_back(fmt::format("{}: {} {}", row.label, change.measure, describe_change(change)));
    }
  }
  return found;
}

double parse_limit(std::string text) {
  if (text.ends_with('%')) text.pop_back();
  const Word word{text, "--fail-above"};
  const double percent = parse_real(word);
  check_range(word, "", percent, 0.0, std::nullopt);
  return percent / 100;
}

}  // namespace

int compare_command(const std::string& old_file, const std::string& new_file,
                    const std::optional<std::string>& fail_above) {
  std::optional<double> limit;
  if (fail_above) limit = parse_limit(*fail_above);
  const Dataset before = load_results({old_file});
  const Dataset after = load_results({new_file});
  const Comparison comparison = compare(before, after);

  std::vector<Line> lines;
  for (const RowComparison& row : comparison.rows) {
    for (const Change& change : row.changes) lines.emplace_back(&row, &change);
  }
  if (!lines.empty()) {
    put(stdout, comparison_table(lines).text() + "\n" + join(legend(lines), "\n") + "\n");
  }
  for (const std::string& note : comparison.notes) put(stdout, printable(note) + "\n");
  const Strings found = regressions(comparison, limit);
  for (const std::string& regression : found) put(stdout, "regression: " + regression + "\n");
  report_faults(after);

  if (!found.empty()) return kRegression;
  if (after.has_faults()) return kFault;
  // A gate that could not have failed must not pass.
  if (lines.empty()) throw BadInput("the two files have no cell with stops in common");
  for (const auto& [row, change] : lines) {
    if (!limit || row->runs >= kRunsForGate) continue;
    throw BadInput(fmt::format("--fail-above needs {} runs a side, and {} has only {}",
                               kRunsForGate, row->label, row->runs));
  }
  return kMeasured;
}

}  // namespace stw::lab
