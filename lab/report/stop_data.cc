#include "lab/report/stop_data.h"

#include <algorithm>
#include <unordered_map>

#include "lab/output/holdouts.h"
#include "lab/report/lanes.h"
#include "lab/report/prose.h"

namespace stw::lab {
namespace {

constexpr std::size_t kMostFrames = 64;
constexpr std::size_t kMostWaits = 6;

std::string json_array(const Strings& items) { return "[" + join(items, ",") + "]"; }

// A JSON array that holds each distinct item once. Most stops share their words and their stack.
class Pool {
 public:
  std::size_t add(std::string json) {
    const auto [entry, is_new] = positions_.try_emplace(std::move(json), items_.size());
    if (is_new) items_.push_back(entry->first);
    return entry->second;
  }
  std::string json() const { return json_array(items_); }

 private:
  std::unordered_map<std::string, std::size_t> positions_;
  Strings items_;
};

class Encoder {
 public:
  std::string run(const std::string& label, const ShownRun& shown) {
    run_ = &shown;
    Strings stops;
    for (const NumberedStop& each : shown.history.kept()) stops.push_back(stop(each));
    return fmt::format(
        R"({{"label":{},"oversubscribed":{},"wall":{},"count":{},"stride":{},"stops":{}}})",
        json_string(fmt::format("{}, seed {}", label, shown.seed)), is_oversubscribed(*shown.cell),
        shown.wall_ns, shown.history.stops(), shown.history.stride(), json_array(stops));
  }

  std::string pools() const {
    return fmt::format(R"("texts":{},"stacks":{})", texts_.json(), stacks_.json());
  }

 private:
  std::size_t text(std::string_view words) { return texts_.add(json_string(printable(words))); }

  std::size_t source(const std::string& file, int line) {
    const auto found = run_->source_lines.find({file, line});
    return text(found == run_->source_lines.end() ? "" : found->second);
  }

  std::string stop(const NumberedStop& numbered) {
    const StopRecord& stop = numbered.stop;
    const Holdout* late = stop.holdout && stop.holdout->cause ? &*stop.holdout : nullptr;
    std::string kind = fmt::format("{} stop", name_of(stop.reason));
    if (stop.work.phase != Phase::kNone) kind += fmt::format(" ({})", name_of(stop.work.phase));
    std::string cause = "No thread was seen to be late.";
    if (late)
      cause = fmt::format("Held up by {}. {}", describe_holdout(*late), explain(*late->cause));
    return fmt::format("[{},{},{},{},{},{},{},{},{},{},{}]", numbered.index + 1, stop.at_ns,
                       stop.ttsp_ns, stop.stopped_ns, stop.pause_ns,
                       stop.timed_out ? 2
                       : late         ? 1
                                      : 0,
                       text(kind), text(cause), lanes(stop), late ? waits(stop) : "[]",
                       stacks_.add(late ? stack(*late) : "[]"));
  }

  std::string lanes(const StopRecord& stop) {
    Strings all;
    for (const Lane& lane : lanes_of(stop, kMostLanes, run_->cell->first().program)) {
      Strings spans;
      for (const Span& span : lane.spans) {
        spans.push_back(fmt::format("[{},{}]", span.to_ns, static_cast<int>(span.doing)));
      }
      all.push_back(fmt::format("[{},{},{}]", text(lane.name), text(typeset(lane.remark)),
                                json_array(spans)));
    }
    return json_array(all);
  }

  // The places in which the stop waited longest.
  std::string waits(const StopRecord& stop) {
    Places places;
    add_late_stop(places, stop);
    std::multimap<double, const Holdout*, std::greater<>> heaviest;
    for (const auto& [key, place] : places) heaviest.emplace(place.waited_ns, &place.holdout);
    Strings all;
    for (const auto& [waited_ns, place] : heaviest) {
      if (all.size() == kMostWaits) break;
      const std::string where =
          fmt::format("{} ({})", location(*place), cause_in_words(*place->cause));
      all.push_back(fmt::format("[{:.0f},{},{}]", waited_ns, text(trim(where)),
                                source(place->file, place->line)));
    }
    return json_array(all);
  }

  std::string stack(const Holdout& holdout) {
    Strings frames = describe_stack(holdout, kMostFrames);
    for (std::size_t depth = 0; depth < frames.size(); ++depth) {
      const Frame& frame = holdout.stack[depth];
      frames[depth] = fmt::format("[{},{}]", text(frames[depth]),
                                  depth < kMostFrames ? source(frame.file, frame.line) : text(""));
    }
    return json_array(frames);
  }

  const ShownRun* run_ = nullptr;
  Pool texts_;
  Pool stacks_;
};

}  // namespace

std::string stop_data(const Dataset& dataset, const std::vector<ShownRun>& runs) {
  std::map<const Cell*, std::vector<const ShownRun*>> runs_by_cell;
  for (const ShownRun& run : runs) runs_by_cell[run.cell].push_back(&run);
  Encoder encoder;
  Strings encoded;
  for (const Cell* cell : dataset.cells()) {
    for (const ShownRun* run : runs_by_cell[cell]) {
      encoded.push_back(encoder.run(describe_cell(dataset, *cell), *run));
    }
  }
  Strings doings;
  for (std::size_t doing = 0; doing < kDoingNames.size(); ++doing) {
    doings.push_back(
        json_array({json_string(kDoingNames[doing]), json_string(kDoingColours[doing])}));
  }
  return replace_all(fmt::format("{{\"doings\":{},{},\"runs\":[\n{}]}}", json_array(doings),
                                 encoder.pools(), join(encoded, ",\n")),
                     "<", "\\u003c");
}

}  // namespace stw::lab
