#include "lab/analysis/series.h"

#include <algorithm>

namespace stw::lab {
namespace {

void merge_measure(Measure& into, const Measure& from) {
  into.all.merge(from.all);
  into.run_p50.insert(into.run_p50.end(), from.run_p50.begin(), from.run_p50.end());
  into.run_p99.insert(into.run_p99.end(), from.run_p99.begin(), from.run_p99.end());
}

void add_phases(PhaseTotals& totals, const StopRecord& stop) {
  const CollectorWork& work = stop.work;
  totals.ttsp_ns += static_cast<double>(stop.ttsp_ns);
  totals.mark_ns += static_cast<double>(work.mark_ns);
  totals.sweep_ns += static_cast<double>(work.sweep_ns);
  totals.other_ns +=
      std::max(0.0, static_cast<double>(stop.stopped_ns - work.mark_ns - work.sweep_ns));
  totals.restart_ns += static_cast<double>(stop.restart_ns);
  totals.lazy_sweep_ns += static_cast<double>(work.lazy_sweep_ns);
}

void add_place(Series& series, const StopRecord& stop) {
  const Holdout& holdout = *stop.holdout;
  Place& place = series.places[{*holdout.cause, holdout.file, holdout.line, holdout.function}];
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

// Adds what needs the run's own fields, which a file may give after its stops.
void complete(Series& series, const std::vector<std::int64_t>& given_up_ns, const RunRecord& run) {
  // A time-out counts as the deadline itself, so that how late it was noticed ranks no run above
  // another.
  const auto deadline_ns = value_of<std::int64_t>(run.settings, "deadline_ns");
  for (const std::int64_t waited_ns : given_up_ns) {
    const std::int64_t bound = deadline_ns > 0 ? std::min(waited_ns, deadline_ns) : waited_ns;
    series.ttsp.all.add(bound, true);
    series.pause.all.add(bound, true);
  }
  if (series.size() == 0) return;
  series.timed_out = given_up_ns.size();
  series.fewest_in_a_run = series.size();

  for (Measure* measure : {&series.ttsp, &series.pause}) {
    measure->run_p50 = {measure->all.percentile(0.5)};
    measure->run_p99 = {measure->all.percentile(0.99)};
  }
  std::map<std::pair<std::string, int>, std::string> lines;
  for (const SourceLine& source : run.source_lines) lines[{source.file, source.line}] = source.text;
  for (auto& [key, place] : series.places) {
    place.source_line = lines[{place.holdout.file, place.holdout.line}];
  }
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
  collections += other.collections;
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
  const bool finishes = finishes_marking(stop);
  const StopKind forced = finishes ? StopKind::kForcedFinish : StopKind::kForced;
  const StopKind kind = stop.reason == StopReason::kHeap ? StopKind::kHeap : forced;
  Series& series = series_[kind];
  if (stop.pause_ns >= series.worst.pause_ns) series.worst = stop;
  if (stop.timed_out) {
    given_up_ns_[kind].push_back(stop.ttsp_ns);
  } else {
    series.ttsp.all.add(stop.ttsp_ns);
    series.pause.all.add(stop.pause_ns);
    series.collections += finishes ? 0 : 1;
  }
  add_phases(series.totals, stop);
  if (stop.holdout && stop.holdout->cause) add_place(series, stop);

  const std::int64_t end_ns = stop.at_ns + stop.pause_ns;
  if (stop.work.phase == Phase::kStartMarking) {
    close_cycle();
    cycle_ = Cycle{kind, stop.pause_ns, end_ns};
  } else if (finishes && cycle_) {
    // A P may still be standing still for the stop before. That time counts once.
    const std::int64_t from_ns = std::max(stop.at_ns, cycle_->paused_until_ns);
    cycle_->paused_until_ns = std::max(from_ns, end_ns);
    cycle_->pause_ns += cycle_->paused_until_ns - from_ns;
    (stop.timed_out ? cycle_->timed_out : cycle_->finished) = true;
  }
}

// A stop that timed out did no work, and so has no phase of its own.
bool SeriesBuilder::finishes_marking(const StopRecord& stop) const {
  return stop.timed_out ? cycle_ && !cycle_->finished : stop.work.phase == Phase::kFinishMarking;
}

void SeriesBuilder::close_cycle() {
  if (!cycle_ || !(cycle_->finished || cycle_->timed_out)) return;
  series_[cycle_->kind].cycle_pause.add(cycle_->pause_ns, cycle_->timed_out);
}

SeriesByKind SeriesBuilder::finish(const RunRecord& run) && {
  close_cycle();
  for (const StopKind kind : kStopKinds) complete(series_[kind], given_up_ns_[kind], run);
  return std::move(series_);
}

}  // namespace stw::lab
