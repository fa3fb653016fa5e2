#include "lab/output/holdouts.h"

#include <algorithm>
#include <span>

#include "lab/output/advice.h"
#include "lab/support/units.h"
#include "lab/watch/wording.h"

namespace stw::lab {
namespace {

std::string goroutine_name(const Holdout& holdout) {
  if (!holdout.name.empty()) return holdout.name;
  return holdout.goroutine == 0 ? "the scheduler" : fmt::format("goroutine {}", holdout.goroutine);
}

std::string describe(const Holdout& holdout, const std::string& remark) {
  Strings parts{goroutine_name(holdout), location(holdout)};
  if (holdout.name == kStopperName && !holdout.function.empty()) parts[0] += "'s own";
  if (holdout.cause) parts.push_back("(" + cause_in_words(*holdout.cause) + remark + ")");
  std::erase(parts, "");
  return printable(join(parts, " "));
}

}  // namespace

std::vector<RankedLoop> rank_loops(const Dataset& dataset, std::size_t most) {
  const std::vector<Row> all_rows = dataset.rows();
  std::map<std::string, Places> by_workload;
  for (const Row& row : all_rows) {
    for (const auto& [key, place] : row.series().places) {
      by_workload[row.cell->first().workload][key].merge(place);
    }
  }
  std::vector<RankedLoop> ranking;
  for (const auto& [workload, places] : by_workload) {
    double total_ns = 0;
    for (const auto& [key, place] : places) total_ns += place.waited_ns;
    for (Loop& loop : loops_of(places)) {
      // Every run has a little of the machine's noise, which names no line.
      const bool is_noise = loop.main().holdout.function.empty() && loop.waited_ns < total_ns / 100;
      if (!is_noise) ranking.push_back({std::move(loop), workload, {}, ""});
    }
  }
  std::stable_sort(ranking.begin(), ranking.end(), [](const auto& a, const auto& b) {
    return a.loop.waited_ns > b.loop.waited_ns;
  });
  ranking.resize(std::min(ranking.size(), most));

  for (RankedLoop& ranked : ranking) {
    std::vector<Row> rows = all_rows;
    std::erase_if(rows, [&](const Row& row) {
      const auto waited_here = [&](const auto& line) {
        return row.series().places.contains(line.first);
      };
      return row.cell->first().workload != ranked.workload ||
             std::none_of(ranked.loop.lines.begin(), ranked.loop.lines.end(), waited_here);
    });
    for (const Row& row : rows) add_once(ranked.policies, row.cell->policy.name);
    if (is_watched(rows.front().cell->first())) {
      ranked.advice = watch_advice(ranked.loop);
      // Boehm refuses no signal, so their count explains nothing.
      for (auto& [key, place] : ranked.loop.lines) place.signals_sent = 0;
      continue;
    }
    ranked.advice = advice_for(ranked.loop, cures_for(ranked.loop, rows, all_rows),
                               rows.front().cell->first().program);
  }
  return ranking;
}

std::string cause_in_words(Cause cause) {
  if (cause == Cause::kUnknown) return "cause unknown";
  return cause == Cause::kOffCpu ? "off CPU" : replace_all(name_of(cause), "-", " ");
}

std::string location(const Holdout& holdout) {
  if (!holdout.file.empty()) return fmt::format("{}:{}", holdout.file, holdout.line);
  return shorten(holdout.function, 60);
}

std::string describe_holdout(const Holdout& holdout) { return describe(holdout, ""); }

std::string held_up_by(const Series& series) {
  const std::vector<Loop> loops = loops_of(series.places);
  if (loops.empty()) return "";
  // Requests that shared the stops of another row show only in what was sampled.
  const auto weight = [](const Loop& loop) { return loop.waited_ns + loop.sampled_ns; };
  const Loop& worst =
      *std::max_element(loops.begin(), loops.end(),
                        [&](const Loop& a, const Loop& b) { return weight(a) < weight(b); });
  // A loop that few stops met is shown with their count, so that it is not taken as typical.
  const bool rare = worst.stops > 0 && worst.samples * 10 < series.size();
  return describe(worst.main().holdout, rare ? ", " + count_of(worst.stops, "stop") : "");
}

std::string describe_waiting(const RankedLoop& ranked) {
  const Loop& loop = ranked.loop;
  return printable(fmt::format("{}{} in {} of {} under {}",
                               loop.main().timed_out > 0 ? "over " : "",
                               format_duration(loop.waited_ns), count_of(loop.stops, "stop"),
                               ranked.workload, join(ranked.policies)));
}

Strings describe_lines(const Loop& loop) {
  constexpr std::size_t kMostLines = 5;
  // A line that waited for several causes is shown once.
  std::vector<std::pair<const Place*, double>> shares;
  for (const auto& [key, place] : loop.lines) {
    const auto same = std::find_if(shares.begin(), shares.end(), [&key = key](const auto& share) {
      return share.first->holdout.file == key.file && share.first->holdout.line == key.line;
    });
    (same == shares.end() ? shares.emplace_back(&place, 0) : *same).second += loop.share_of(place);
  }
  if (shares.size() == 1) {
    return loop.main().source_line.empty() ? Strings() : Strings{"| " + loop.main().source_line};
  }
  std::stable_sort(shares.begin(), shares.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  Strings lines;
  double rest = 1;
  for (const auto& [place, share] : std::span(shares).first(std::min(shares.size(), kMostLines))) {
    lines.push_back(fmt::format("{:>4} {} | {}", format_percent(share), location(place->holdout),
                                place->source_line));
    rest -= share;
  }
  if (shares.size() > kMostLines) {
    lines.push_back(fmt::format("{:>4} in {}", format_percent(std::max(rest, 0.0)),
                                count_of(shares.size() - kMostLines, "more line")));
  }
  return lines;
}

std::string describe_signals(const Loop& loop) {
  Place all;
  for (const auto& [key, place] : loop.lines) all.merge(place);
  if (all.signals_sent == 0) return "";
  return fmt::format("{} sent, {} refused in foreign code, {} refused in the runtime",
                     count_of(all.signals_sent, "signal"), all.refused_foreign_code,
                     all.refused_runtime);
}

Strings describe_stack(const Holdout& holdout, std::size_t most) {
  Strings lines;
  for (const Frame& frame : holdout.stack) {
    if (lines.size() == most) {
      lines.push_back(fmt::format("and {} more", holdout.stack.size() - most));
      break;
    }
    const std::string where =
        frame.file.empty() ? frame.object : fmt::format("{}:{}", frame.file, frame.line);
    lines.push_back(printable(
        fmt::format("{}  {}{}", frame.function.empty() ? "?" : shorten(frame.function, 70), where,
                    frame.inlined ? " (inlined)" : "")));
  }
  return lines;
}

std::string holdouts_text(const Dataset& dataset) {
  const std::vector<RankedLoop> ranking = rank_loops(dataset, 5);
  if (ranking.empty()) return "";

  std::string text = "Where the world waited longest:\n";
  Strings advice;
  int rank = 0;
  for (const RankedLoop& ranked : ranking) {
    const Holdout& holdout = ranked.loop.main().holdout;
    text +=
        fmt::format("{:3}. {}: {}\n", ++rank, describe_holdout(holdout), describe_waiting(ranked));
    const auto detail = [&](const char* prefix, const std::string& line) {
      if (!line.empty()) text += fmt::format("       {}{}\n", prefix, printable(line));
    };
    for (const std::string& line : describe_lines(ranked.loop)) detail("", line);
    // The stack says more than the place does only if it continues into a library.
    if (!holdout.stack.empty() && holdout.stack.front().object != holdout.stack.back().object) {
      for (const std::string& frame : describe_stack(holdout, 4)) detail("in ", frame);
    }
    detail("", describe_signals(ranked.loop));
    const std::string remedy = cause_in_words(*holdout.cause) + ": " + ranked.advice;
    detail("", contains(advice, remedy) ? "" : remedy);
    advice.push_back(remedy);
  }
  return text;
}

}  // namespace stw::lab
