#include "lab/analysis/series.h"

#include <algorithm>

namespace stw::lab {
namespace {

void merge_measure(Measure& into, const Measure& from) {
  into.all.merge(from.all);
  for (const auto figures :
       {&Measure::run_p50, &Measure::run_p99, &Measure::run_p50_low, &Measure::run_p50_high}) {
    (into.*figures).insert((into.*figures).end(), (from.*figures).begin(), (from.*figures).end());
  }
}

void add_phases(PhaseTotals& totals, const StopRecord& stop) {
  const CollectorWork& work = stop.work;
  ++totals.stops;
  totals.ttsp_ns += static_cast<double>(stop.ttsp_ns);
  totals.mark_ns += static_cast<double>(work.mark_ns);
  totals.sweep_ns += static_cast<double>(work.sweep_ns);
  totals.other_ns +=
      std::max(0.0, static_cast<double>(stop.stopped_ns - work.mark_ns - work.sweep_ns));
  totals.restart_ns += static_cast<double>(stop.restart_ns);
  totals.lazy_sweep_ns += static_cast<double>(work.lazy_sweep_ns);
}

// Finds the stop that served the most requests, and gives the share of all requests that joined it.
double largest_shared_part(const std::vector<Request>& requests) {
  std::size_t most = 0;
  std::size_t sharing = 0;
  for (std::size_t i = 1; i < requests.size(); ++i) {
    sharing = requests[i].stop == requests[i - 1].stop ? sharing + 1 : 0;
    most = std::max(most, sharing);
  }
  return static_cast<double>(most) / static_cast<double>(std::max<std::size_t>(requests.size(), 1));
}

// Every run of a program starts in the same phase and is cut off in about the same one, so the
// spread between runs hides the error that this makes. `stretch_share` is the share of the samples
// that one long stretch gives, and the error can move the median's rank by half of that.
void take_run_figures(Series& series, double stretch_share) {
  if (series.size() == 0) return;
  series.fewest_in_a_run = series.size();
  for (Measure* measure : {&series.ttsp, &series.pause}) {
    measure->run_p50 = {measure->all.percentile(0.5)};
    measure->run_p99 = {measure->all.percentile(0.99)};
    measure->run_p50_low = {measure->all.percentile(0.5 - stretch_share / 2)};
    measure->run_p50_high = {measure->all.percentile(0.5 + stretch_share / 2)};
  }
}

void quote_source_lines(Places& places, const RunRecord& run) {
  std::map<std::pair<std::string, int>, std::string> lines;
  for (const SourceLine& source : run.source_lines) lines[{source.file, source.line}] = source.text;
  for (auto& [key, place] : places) place.source_line = lines[{key.file, key.line}];
}

}  // namespace

bool has_busy_plain_threads(const RunRecord& run) {
  constexpr std::int64_t kCoarsestTickNs = 10'000'000;
  return run.plain_thread_cpu_ns > 2 * kCoarsestTickNs &&
         10 * run.plain_thread_cpu_ns >= run.wall_ns;
}

Interval Measure::interval() const {
  Interval found = median_interval(run_p50);
  found.low = median_interval(run_p50_low).low;
  found.high = median_interval(run_p50_high).high;
  return found;
}

void Series::merge(const Series& other) {
  if (totals.stops == 0 || other.worst.pause_ns > worst.pause_ns) worst = other.worst;
  merge_measure(ttsp, other.ttsp);
  merge_measure(pause, other.pause);
  cycle_pause.merge(other.cycle_pause);
  collections += other.collections;
  timed_out += other.timed_out;
  fewest_in_a_run = std::min(fewest_in_a_run, other.fewest_in_a_run);
  for (const auto phase :
       {&PhaseTotals::stops, &PhaseTotals::ttsp_ns, &PhaseTotals::mark_ns, &PhaseTotals::sweep_ns,
        &PhaseTotals::other_ns, &PhaseTotals::restart_ns, &PhaseTotals::lazy_sweep_ns}) {
    totals.*phase += other.totals.*phase;
  }
  for (const auto& [key, place] : other.places) places[key].merge(place);
}

void SeriesBuilder::add(const StopRecord& stop) {
  const bool finishes = finishes_marking(stop);
  const StopKind forced = finishes ? StopKind::kForcedFinish : StopKind::kForced;
  const StopKind heap = finishes ? StopKind::kHeapFinish : StopKind::kHeap;
  const StopKind kind = stop.reason == StopReason::kHeap ? heap : forced;
  Series& series = series_[kind];
  if (stop.pause_ns >= series.worst.pause_ns) series.worst = stop;
  if (stop.work.phase == Phase::kCollect || stop.work.phase == Phase::kStartMarking) {
    ++series.collections;
  }
  add_phases(series.totals, stop);
  if (stop.running_ps > 0) ++stops_with_mutators_;
  if (stop.holdout && stop.holdout->cause) {
    const std::vector<PlacedSpell> spells = add_late_stop(series.places, stop);
    spells_.insert(spells_.end(), spells.begin(), spells.end());
  }
  stops_.push_back({stop.ttsp_ns, stop.pause_ns, static_cast<std::uint32_t>(spells_.size()), kind,
                    stop.timed_out});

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

// A request may join a stop late. Its pause is the last `ttsp_ns` of the stop's wait, and the rest
// of the stop.
void SeriesBuilder::add_sample(StopKind kind, std::size_t stop, std::int64_t ttsp_ns,
                               std::int64_t deadline_ns) {
  const Kept& kept = stops_.at(stop);
  Series& series = series_[kind];
  if (kept.timed_out) {
    // It counts as the deadline at most, so that how late it was noticed ranks no run above
    // another.
    const std::int64_t bound = deadline_ns > 0 ? std::min(ttsp_ns, deadline_ns) : ttsp_ns;
    series.ttsp.all.add(bound, true);
    series.pause.all.add(bound, true);
    ++series.timed_out;
  } else {
    series.ttsp.all.add(ttsp_ns);
    series.pause.all.add(ttsp_ns + kept.pause_ns - kept.ttsp_ns);
  }

  const std::int64_t joined_ns = kept.ttsp_ns - ttsp_ns;
  for (std::size_t i = stop == 0 ? 0 : stops_[stop - 1].spells_end; i < kept.spells_end; ++i) {
    const PlacedSpell& spell = spells_[i];
    if (spell.until_ns <= joined_ns) continue;
    // A request may have shared a stop of another kind, whose own sums stay in that kind's row.
    const auto [entry, is_new] = series.places.try_emplace(spell.place->first);
    if (is_new) {
      entry->second.holdout = spell.place->second.holdout;
      entry->second.longest_ns = 0;
    }
    if (spell.from_ns <= joined_ns) ++entry->second.samples;
    entry->second.sampled_ns +=
        static_cast<double>(spell.until_ns - std::max(spell.from_ns, joined_ns));
  }
}

SeriesByKind SeriesBuilder::finish(const RunRecord& run) && {
  close_cycle();
  const auto deadline_ns = value_of<std::int64_t>(run.settings, "deadline_ns");
  const bool has_requests = !run.requests.empty();
  const bool measured_nobody =
      has_busy_plain_threads(run) && 20 * stops_with_mutators_ < stops_.size();
  for (std::size_t stop = 0; stop < stops_.size(); ++stop) {
    if (has_requests && stops_[stop].kind == StopKind::kForced) continue;
    add_sample(stops_[stop].kind, stop, stops_[stop].ttsp_ns, deadline_ns);
  }
  for (const Request& request : run.requests) {
    add_sample(StopKind::kForced, request.stop, request.ttsp_ns, deadline_ns);
  }
  // Only plain threads ran, so these stops waited for nothing and say nothing of the workload.
  if (measured_nobody) series_[StopKind::kForced] = series_[StopKind::kForcedFinish] = {};
  for (const StopKind kind : kStopKinds) {
    take_run_figures(series_[kind],
                     kind == StopKind::kForced ? largest_shared_part(run.requests) : 0);
    quote_source_lines(series_[kind].places, run);
  }
  return std::move(series_);
}

}  // namespace stw::lab
