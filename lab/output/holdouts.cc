#include "lab/output/holdouts.h"

#include <algorithm>

#include "lab/support/units.h"

namespace stw::lab {
namespace {

std::string goroutine_name(const Holdout& holdout) {
  if (!holdout.name.empty()) return holdout.name;
  return holdout.goroutine == 0 ? "the scheduler" : fmt::format("goroutine {}", holdout.goroutine);
}

std::string describe(const Holdout& holdout, const std::string& remark) {
  Strings parts{goroutine_name(holdout), location(holdout)};
  if (holdout.cause) parts.push_back("(" + cause_in_words(*holdout.cause) + remark + ")");
  std::erase(parts, "");
  return printable(join(parts, " "));
}

}  // namespace

std::vector<RankedPlace> rank_places(const Dataset& dataset, std::size_t most) {
  std::map<std::pair<std::string, PlaceKey>, RankedPlace> merged;
  for (const Row& row : dataset.rows()) {
    const RunRecord& run = row.cell->first();
    for (const auto& [key, place] : row.series().places) {
      RankedPlace& ranked = merged[{run.workload, key}];
      ranked.place.merge(place);
      ranked.workload = run.workload;
      add_once(ranked.policies, run.preempt);
    }
  }
  std::vector<RankedPlace> ranking;
  ranking.reserve(merged.size());
  for (auto& [key, ranked] : merged) ranking.push_back(std::move(ranked));
  std::stable_sort(ranking.begin(), ranking.end(), [](const auto& a, const auto& b) {
    return a.place.waited_ns > b.place.waited_ns;
  });
  ranking.resize(std::min(ranking.size(), most));
  return ranking;
}

std::string cause_in_words(Cause cause) {
  return cause == Cause::kOffCpu ? "off CPU" : replace_all(name_of(cause), "-", " ");
}

std::string advice_for(Cause cause) {
  switch (cause) {
    case Cause::kNotAsked:
      return "The policy had not marked the goroutine. Yield more often, or use prologue or later.";
    case Cause::kNoSafepoint:
      return "The code passes no check. Make a real call in the loop, or use loop, page, signal "
             "or adaptive.";
    case Cause::kForeignCode:
      return "Library code has no checks. Call it on smaller pieces, wrap it in stw::blocking, or "
             "use adaptive.";
    case Cause::kRuntime:
      return "The scheduler or the allocator was in a step that cannot be stopped; the stack "
             "shows which.";
    case Cause::kBlocked:
      return "The thread slept in the kernel. Wrap the call in stw::blocking, lock with "
             "stw::Mutex, or use adaptive.";
    case Cause::kOffCpu:
      return "The OS kept the thread waiting; the code is not at fault. Use fewer Ps, and see "
             "`stwlab doctor`.";
  }
  return "";
}

std::string location(const Holdout& holdout) {
  if (!holdout.file.empty()) return fmt::format("{}:{}", holdout.file, holdout.line);
  return shorten(holdout.function, 60);
}

std::string describe_holdout(const Holdout& holdout) { return describe(holdout, ""); }

std::string held_up_by(const Series& series) {
  const Place* worst = nullptr;
  for (const auto& [key, place] : series.places) {
    if (worst == nullptr || place.waited_ns > worst->waited_ns) worst = &place;
  }
  if (worst == nullptr) return "";
  // A rare outlier must not read as the rule.
  const bool rare = worst->stops * 10 < series.size();
  return describe(worst->holdout, rare ? ", " + count_of(worst->stops, "stop") : "");
}

std::string describe_waiting(const RankedPlace& ranked) {
  const Place& place = ranked.place;
  return printable(fmt::format("{}{} in {} of {} under {}", place.timed_out > 0 ? "over " : "",
                               format_duration(place.waited_ns), count_of(place.stops, "stop"),
                               ranked.workload, join(ranked.policies)));
}

std::string describe_signals(const Place& place) {
  if (place.signals_sent == 0) return "";
  return fmt::format("{} sent, {} refused in foreign code, {} refused in the runtime",
                     count_of(place.signals_sent, "signal"), place.refused_foreign_code,
                     place.refused_runtime);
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
  const std::vector<RankedPlace> ranking = rank_places(dataset, 5);
  if (ranking.empty()) return "";

  std::string text = "Where the world waited longest:\n";
  Strings advice;
  int rank = 0;
  for (const RankedPlace& ranked : ranking) {
    const Place& place = ranked.place;
    text += fmt::format("{:3}. {}: {}\n", ++rank, describe_holdout(place.holdout),
                        describe_waiting(ranked));
    const auto detail = [&](const char* prefix, const std::string& line) {
      if (!line.empty()) text += fmt::format("       {}{}\n", prefix, printable(line));
    };
    detail("| ", place.source_line);
    // The stack adds to the place only where it goes on into a library.
    const std::vector<Frame>& stack = place.holdout.stack;
    if (!stack.empty() && stack.front().file != place.holdout.file) {
      for (const std::string& frame : describe_stack(place.holdout, 4)) detail("in ", frame);
    }
    detail("", describe_signals(place));
    const Cause cause = *place.holdout.cause;
    add_once(advice, fmt::format("  {}: {}\n", cause_in_words(cause), advice_for(cause)));
  }
  return text + "\n" + join(advice, "");
}

}  // namespace stw::lab
