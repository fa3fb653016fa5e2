#include "lab/output/forecast_text.h"

#include <algorithm>

#include "lab/output/exports.h"
#include "lab/output/longer_run.h"
#include "lab/output/summary.h"
#include "lab/support/units.h"

namespace stw::lab {
namespace {

constexpr const char* kTitle = "A projection of time-to-safepoint, and not a measurement.";

constexpr std::array kAssumptions{
    "Every further P has a CPU of its own, and runs the load that the measured ones ran.",
    "The threads are independent, so a stop waits for the slowest of as many draws.",
    "One stopper asks them in turn, each at the measured cost.",
    "A broadcast and the stopper's own delays are paid once, and take no longer than they did."};

struct Line {
  const Forecast* forecast;
  const ProjectedSize* size;  // null in the line of the cell's own measurement

  const Cell* measured() const { return size == nullptr ? forecast->cell : size->real; }
};

const Distribution& waits_of(const Cell& cell) { return cell.series[StopKind::kForced].ttsp.all; }

std::string load_label(const Dataset& dataset, const Cell& cell) {
  return dataset.label(cell, {kPolicy, kProcs});
}

std::string full_label(const Dataset& dataset, const Cell& cell) {
  return load_label(dataset, cell) + " under " + printable(cell.policy.name);
}

std::string percentile_name(double fraction) { return fmt::format("p{:.0f}", 100 * fraction); }

std::optional<Estimate> measured_figure(const Cell* cell, double fraction) {
  if (cell == nullptr || waits_of(*cell).size() == 0) return std::nullopt;
  const Estimate found = waits_of(*cell).percentile(fraction);
  const bool is_maximum = fraction > 0.5 && waits_of(*cell).size() < kSamplesForP99;
  return is_maximum && !found.at_least ? std::nullopt : std::optional(found);
}

Table forecast_table(const Dataset& dataset, const std::vector<Forecast>& forecasts) {
  std::vector<Line> lines;
  for (const Forecast& forecast : forecasts) {
    lines.push_back({&forecast, nullptr});
    for (const ProjectedSize& size : forecast.sizes) lines.push_back({&forecast, &size});
  }
  Table table;
  const auto add_for_cell = [&](const char* title, Align align, auto text) {
    table.add(title, align, lines,
              [&](const Line& line) { return line.size == nullptr ? text(*line.forecast) : ""; });
  };
  add_for_cell("workload", Align::kLeft,
               [&](const Forecast& each) { return load_label(dataset, *each.cell); });
  add_for_cell("preempt", Align::kLeft,
               [](const Forecast& each) { return printable(each.cell->policy.name); });
  table.add("procs", Align::kRight, lines, [](const Line& line) {
    const Forecast& each = *line.forecast;
    if (line.size != nullptr) return std::to_string(line.size->procs);
    return std::to_string(each.waits ? each.measured_procs() : each.cell->first().procs);
  });
  for (std::size_t i = 0; i < kProjectedFractions.size(); ++i) {
    table.add("projected " + percentile_name(kProjectedFractions[i]), Align::kRight, lines,
              [&](const Line& line) -> std::string {
                if (line.size == nullptr) return "";
                const std::optional<Estimate>& figure = line.size->figures[i];
                return figure ? format_estimate(*figure) : "declined";
              });
  }
  for (const double fraction : kProjectedFractions) {
    table.add("measured " + percentile_name(fraction), Align::kRight, lines, [&](const Line& line) {
      const std::optional<Estimate> figure = measured_figure(line.measured(), fraction);
      return figure ? format_estimate(*figure) : "";
    });
  }
  add_for_cell("distinct stops", Align::kRight, [](const Forecast& each) {
    return each.waits ? std::to_string(support_of(*each.waits).distinct_stops) : "";
  });
  add_for_cell("each guard", Align::kRight, [](const Forecast& each) {
    return each.costs.guard_ns > 0 ? format_duration(each.costs.guard_ns) : "";
  });
  add_for_cell("each signal", Align::kRight, [](const Forecast& each) {
    return each.costs.signal_ns ? format_duration(*each.costs.signal_ns) : "";
  });
  table.add("run", Align::kLeft, lines, [](const Line& line) {
    return line.measured() != nullptr && is_oversubscribed(*line.measured()) ? "oversubscribed"
                                                                             : "";
  });
  return table;
}

Strings notes_on(const Dataset& dataset, const std::vector<Forecast>& forecasts) {
  Strings notes;
  for (const Forecast& forecast : forecasts) {
    const Cell& cell = *forecast.cell;
    const auto note = [&](const std::string& text) {
      notes.push_back(full_label(dataset, cell) + ": " + text + ".");
    };
    if (forecast.waits == nullptr) {
      note(waits_of(cell).size() == 0
               ? Row{&cell, StopKind::kForced}.why_empty()
               : "its threads waited for CPUs; measure it with fewer of them");
      continue;
    }
    const Waits& waits = *forecast.waits;
    if (forecast.sizes.front().procs < forecast.measured_procs()) {
      note(fmt::format("nothing is projected to fewer than its {} Ps", forecast.measured_procs()));
    }
    if (is_oversubscribed(cell)) note("the projection leaves out its oversubscribed runs");
    if (waits.several_late_threads) note("stops pulled its threads into step, so it may read low");
    if (!forecast.costs.signal_ns &&
        std::ranges::any_of(waits.requests, [](const SplitWait& w) { return w.signals > 0; })) {
      note("the file does not say what its signals cost, so that is left out; measure it again");
    }
  }
  if (std::ranges::any_of(forecasts, [](const Forecast& each) {
        return each.waits != nullptr && !each.cell->first().context.contains("guard_ns");
      })) {
    notes.emplace_back(
        "Where the cost of each guard is blank, it was not measured and is left out.");
  }
  const auto has_bound = [](const ProjectedSize& size) {
    return std::ranges::any_of(size.figures, [](const auto& f) { return f && f->at_least; });
  };
  if (std::ranges::any_of(forecasts, [&](const Forecast& each) {
        return std::ranges::any_of(each.sizes, has_bound);
      })) {
    notes.emplace_back(
        "A figure after > is a lower bound: requests timed out, or signals would cost more than is "
        "counted.");
  }
  return notes;
}

// For each percentile, the command that serves the largest size at which it is declined.
Strings remedies(const Dataset& dataset, const std::vector<Forecast>& forecasts) {
  Strings lines;
  for (const Forecast& forecast : forecasts) {
    const ProjectedSize& largest = forecast.sizes.back();
    if (forecast.waits == nullptr || largest.procs < forecast.measured_procs()) continue;
    for (std::size_t i = 0; i < kProjectedFractions.size(); ++i) {
      if (largest.figures[i]) continue;
      const double share = tail_share(*forecast.waits, largest.procs, kProjectedFractions[i]);
      lines.push_back(fmt::format("# {}: {} up to {} Ps", full_label(dataset, *forecast.cell),
                                  percentile_name(kProjectedFractions[i]), largest.procs));
      lines.push_back(longer_run(*forecast.cell, *forecast.waits, share));
    }
  }
  return lines;
}

std::string csv_figure(const std::optional<Estimate>& figure) {
  return figure ? fmt::format("{:.0f},{}", figure->value, figure->at_least) : ",";
}

}  // namespace

std::string forecast_text(const Dataset& dataset, const std::vector<Forecast>& forecasts,
                          bool markdown) {
  const Table table = forecast_table(dataset, forecasts);
  std::string text = fmt::format("{}\n\n{}", kTitle, markdown ? table.markdown() : table.text());
  const auto add_list = [&](const std::string& heading, const Strings& items) {
    if (!items.empty()) text += "\n" + heading + (markdown ? "\n\n" : "\n");
    for (const std::string& item : items) {
      text += "- " + (markdown ? replace_all(escape_markdown(item), ">", "\\>") : item) + "\n";
    }
  };
  add_list("The projection assumes:", {kAssumptions.begin(), kAssumptions.end()});
  add_list("Notes:", notes_on(dataset, forecasts));

  const Strings commands = remedies(dataset, forecasts);
  if (commands.empty()) return text;
  text += fmt::format(
      "\nA percentile is declined unless {} distinct stops lie beyond it. These runs should "
      "suffice:\n\n",
      kStopsInTail);
  for (const std::string& command : commands) text += "    " + command + "\n";
  return text;
}

std::string forecast_csv(const Dataset& dataset, const std::vector<Forecast>& forecasts) {
  std::string text =
      "kind,workload,preempt,gc,procs,p50_ns,p50_at_least,p99_ns,p99_at_least,measured_p50_ns,"
      "measured_p50_at_least,measured_p99_ns,measured_p99_at_least,measured_oversubscribed,"
      "from_procs,distinct_stops,guard_ns,signal_ns,cell\n";
  for (const Forecast& forecast : forecasts) {
    const Cell& cell = *forecast.cell;
    std::string basis = ",,,";
    if (forecast.waits != nullptr) {
      const std::optional<double>& signal_ns = forecast.costs.signal_ns;
      basis = fmt::format("{},{},{:.0f},{}", forecast.measured_procs(),
                          support_of(*forecast.waits).distinct_stops, forecast.costs.guard_ns,
                          signal_ns ? fmt::format("{:.0f}", *signal_ns) : "");
    }
    for (const ProjectedSize& size : forecast.sizes) {
      Strings row{"projection", csv_text(cell.first().workload), csv_text(cell.policy.name),
                  csv_text(cell.collector.name), std::to_string(size.procs)};
      for (const std::optional<Estimate>& figure : size.figures) row.push_back(csv_figure(figure));
      for (const double fraction : kProjectedFractions) {
        row.push_back(csv_figure(measured_figure(size.real, fraction)));
      }
      row.push_back(size.real ? fmt::format("{}", is_oversubscribed(*size.real)) : "");
      row.insert(row.end(), {basis, csv_text(load_label(dataset, cell))});
      text += join(row, ",") + "\n";
    }
  }
  return text;
}

}  // namespace stw::lab
