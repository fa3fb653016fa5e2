#include "lab/output/scene.h"

#include <algorithm>

#include "lab/output/holdouts.h"
#include "lab/support/units.h"

namespace stw::lab {
namespace {

constexpr int kBarWidth = 48;
constexpr std::array kGlyphs{"=", "#", ".", "w", "C", " "};  // by Doing

std::string time_text(std::int64_t ns) { return format_duration(static_cast<double>(ns)); }

bool is_holdout(const StopRecord& stop, const ProcessorRecord& p) {
  return p.activity == Activity::kRunning && stop.holdout && stop.holdout->goroutine == p.goroutine;
}

Lane lane_of(const StopRecord& stop, std::size_t index, bool of_program) {
  const ProcessorRecord& p = stop.ps[index];
  Lane lane{fmt::format("P{} {}", index, shorten(printable(p.name), 20)), {}, ""};
  const auto until = [&](std::int64_t to_ns, Doing doing) {
    const std::int64_t from_ns = lane.spans.empty() ? 0 : lane.spans.back().to_ns;
    to_ns = std::min(to_ns, stop.pause_ns);
    if (to_ns > from_ns) lane.spans.push_back({from_ns, to_ns, doing});
  };

  if (p.activity == Activity::kRequesting) {
    // A program's first P is none of its threads. Any other that collects keeps its thread's name.
    if (!of_program) lane.name = fmt::format("P{} collector", index);
    if (of_program && index == 0) lane.name = "requester";
    until(stop.ttsp_ns, Doing::kWaiting);
    if (!stop.timed_out) until(stop.ttsp_ns + stop.stopped_ns, Doing::kCollecting);
    until(stop.pause_ns, Doing::kWaiting);
    lane.remark = (stop.timed_out ? "gave up after " : "waited ") + time_text(stop.ttsp_ns);
  } else if (p.activity == Activity::kIdle || p.activity == Activity::kSyscall) {
    until(stop.pause_ns, Doing::kAway);
    lane.remark = name_of(p.activity);
  } else {
    const bool never = !p.arrived_ns && stop.timed_out && p.activity != Activity::kStopped;
    const bool late = never || (is_holdout(stop, p) && stop.holdout->cause);
    until(never ? stop.pause_ns : p.arrived_ns.value_or(0),
          late ? Doing::kHoldingOut : Doing::kRunning);
    until(p.resumed_ns.value_or(stop.pause_ns), Doing::kStopped);
    until(stop.pause_ns, Doing::kRunning);
    lane.remark = never ? "never stopped" : "stopped after " + time_text(p.arrived_ns.value_or(0));
  }
  return lane;
}

std::string bar(const Lane& lane, std::int64_t pause_ns) {
  std::string glyphs;
  for (int column = 0; column < kBarWidth; ++column) {
    const double middle = (column + 0.5) / kBarWidth * static_cast<double>(pause_ns);
    const auto span = std::find_if(lane.spans.begin(), lane.spans.end(), [&](const Span& s) {
      return middle < static_cast<double>(s.to_ns);
    });
    glyphs += span == lane.spans.end() ? " " : kGlyphs[static_cast<std::size_t>(span->doing)];
  }
  return glyphs;
}

std::string scene_text(const std::string& title, const StopRecord& stop, bool of_program) {
  std::string text = fmt::format("The longest stop of {}: {}\n\n", title, describe_stop(stop));
  const std::vector<Lane> lanes = lanes_of(stop, 32, of_program);
  std::size_t width = 0;
  for (const Lane& lane : lanes) width = std::max(width, display_width(lane.name));
  for (const Lane& lane : lanes) {
    text +=
        fmt::format("  {:{}} |{}| {}\n", lane.name, width, bar(lane, stop.pause_ns), lane.remark);
  }
  return text +
         fmt::format("  {:{}} request{:>{}}\n", "", width, time_text(stop.pause_ns), kBarWidth - 5);
}

}  // namespace

std::vector<Lane> lanes_of(const StopRecord& stop, std::size_t most, bool of_program) {
  std::vector<Lane> lanes;
  for (std::size_t index = 0; index < stop.ps.size() && lanes.size() < most; ++index) {
    const ProcessorRecord& p = stop.ps[index];
    const bool essential = p.activity == Activity::kRequesting || is_holdout(stop, p);
    if (essential || stop.ps.size() <= most || index + 2 < most) {
      lanes.push_back(lane_of(stop, index, of_program));
    }
  }
  return lanes;
}

std::string describe_stop(const StopRecord& stop) {
  std::string text = stop.timed_out ? "given up after " + time_text(stop.ttsp_ns)
                                    : "a pause of " + time_text(stop.pause_ns);
  if (stop.holdout && stop.holdout->cause)
    text += ", held up by " + describe_holdout(*stop.holdout);
  return text;
}

std::string scenes_text(const Dataset& dataset) {
  std::string text;
  for (const Row& row : dataset.rows()) {
    if (row.series().worst.ps.empty()) continue;
    const std::string policy = printable(row.cell->policy.name);
    text += scene_text(dataset.label(row, {kPolicy}) + " under " + policy, row.series().worst,
                       row.cell->first().program);
    text += "\n";
  }
  if (text.empty()) return text;
  for (std::size_t i = 0; i + 1 < kGlyphs.size(); ++i) {
    text += fmt::format("  {} {}", kGlyphs[i], kDoingNames[i]);
  }
  return text + "\n";
}

}  // namespace stw::lab
