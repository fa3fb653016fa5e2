#include "lab/analysis/series.h"

#include <algorithm>

namespace stw::lab {
namespace {

void merge_measure(Measure& into, const Measure& from) {
  into.all.merge(from.all);
  into.run_p50.insert(into.run_p50.end(), from.run_p50.begin(), from.run_p50.end());
  into.run_p99.insert(into.run_p99.end(), from.run_p99.begin(), from.run_p99.end());
}

}  // namespace

void Place::merge(const Place& other) {
  if (other.longest_ns > longest_ns) {
    longest_ns = other.longest_ns;
    holdout = other.holdout;
    source_line = other.source_line;
  }
  stops += other.stops;
  timed_out += other.timed_out;
  waited_ns += other.waited_ns;
  signals_sent += other.signals_sent;
  refused_foreign_code += other.refused_foreign_code;
  refused_runtime += other.refused_runtime;
}

void Series::merge(const Series& other) {
  if (other.size() == 0) return;
  if (size() == 0 || other.worst.pause_ns > worst.pause_ns) worst = other.worst;
  merge_measure(ttsp, other.ttsp);
  merge_measure(pause, other.pause);
  cycle_pause.merge(other.cycle_pause);
  timed_out += other.timed_out;
  fewest_in_a_run = std::min(fewest_in_a_run, other.fewest_in_a_run);
  for (const auto phase :
       {&PhaseTotals::ttsp_ns, &PhaseTotals::mark_ns, &PhaseTotals::sweep_ns,
        &PhaseTotals::other_ns, &PhaseTotals::restart_ns, &PhaseTotals::lazy_sweep_ns}) {
    totals.*phase += other.totals.*phase;
  }
  for (const auto& [key, place] : other.places) places[key].merge(place);
}

void SeriesBuilder::add(const StopRecord& stop) {
  if (stop.pause_ns >= series_.worst.pause_ns) series_.worst = stop;
  if (stop.timed_out) {
    given_up_ns_.push_back(stop.ttsp_ns);
  } else {
    series_.ttsp.all.add(stop.ttsp_ns);
    series_.pause.all.add(stop.pause_ns);
  }

  const CollectorWork& work = stop.work;
  PhaseTotals& totals = series_.totals;
  totals.ttsp_ns += static_cast<double>(stop.ttsp_ns);
  totals.mark_ns += static_cast<double>(work.mark_ns);
  totals.sweep_ns += static_cast<double>(work.sweep_ns);
  totals.other_ns +=
      std::max(0.0, static_cast<double>(stop.stopped_ns - work.mark_ns - work.sweep_ns));
  totals.restart_ns += static_cast<double>(stop.restart_ns);
  totals.lazy_sweep_ns += static_cast<double>(work.lazy_sweep_ns);

  if (work.phase == Phase::kStartMarking) open_cycle_ = {work.cycle, stop.pause_ns};
  if (work.phase == Phase::kFinishMarking && open_cycle_ && open_cycle_->first == work.cycle) {
    series_.cycle_pause.add(open_cycle_->second + stop.pause_ns);
  }
  if (stop.holdout && stop.holdout->cause) add_place(stop);
}

void SeriesBuilder::add_place(const StopRecord& stop) {
  const Holdout& holdout = *stop.holdout;
  Place& place = series_.places[{*holdout.cause, holdout.file, holdout.line, holdout.function}];
  if (stop.ttsp_ns > place.longest_ns) {
    place.longest_ns = stop.ttsp_ns;
    place.holdout = holdout;
  }
  ++place.stops;
  place.timed_out += stop.timed_out ? 1 : 0;
  place.waited_ns += static_cast<double>(stop.ttsp_ns);
  place.signals_sent += stop.signals.sent;
  place.refused_foreign_code += stop.signals.refused_foreign_code;
  place.refused_runtime += stop.signals.refused_runtime;
}

Series SeriesBuilder::finish(const RunRecord& run) && {
  // A time-out counts as the deadline itself, so that how late it was noticed ranks no run above
  // another.
  const auto deadline_ns = value_of<std::int64_t>(run.settings, "deadline_ns");
  for (const std::int64_t waited_ns : given_up_ns_) {
    const std::int64_t bound = deadline_ns > 0 ? std::min(waited_ns, deadline_ns) : waited_ns;
    series_.ttsp.all.add(bound, true);
    series_.pause.all.add(bound, true);
  }
  series_.timed_out = given_up_ns_.size();
  series_.fewest_in_a_run = series_.size();
  if (series_.size() == 0) return {};

  for (Measure* measure : {&series_.ttsp, &series_.pause}) {
    measure->run_p50 = {measure->all.percentile(0.5)};
    measure->run_p99 = {measure->all.percentile(0.99)};
  }
  std::map<std::pair<std::string, int>, std::string> lines;
  for (const SourceLine& source : run.source_lines) lines[{source.file, source.line}] = source.text;
  for (auto& [key, place] : series_.places) {
    place.source_line = lines[{place.holdout.file, place.holdout.line}];
  }
  return std::move(series_);
}

}  // namespace stw::lab
