#include "lab/analysis/dataset.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "lab/support/files.h"
#include "lab/support/units.h"

namespace stw::lab {
namespace {

std::string scope_of(const Dimension& dimension, const Cell& cell) {
  const bool own = dimension.aspect == Aspect::kSource || dimension.aspect == Aspect::kParam ||
                   dimension.aspect == Aspect::kSetting;
  return own ? cell.first().workload : "";
}

const std::string& plain_name(const Dimension& dimension, const Cell& cell) {
  return dimension == kPolicy ? cell.first().preempt : cell.first().gc;
}

std::optional<SetUpStop> longest_set_up_stop(const RunRecord& run) {
  const auto longest = std::max_element(
      run.warmup_stops.begin(), run.warmup_stops.end(),
      [](const StopRecord& a, const StopRecord& b) { return a.ttsp_ns < b.ttsp_ns; });
  if (longest == run.warmup_stops.end()) return std::nullopt;
  SetUpStop found{*longest, ""};
  for (const SourceLine& source : run.source_lines) {
    const std::optional<Holdout>& holdout = longest->holdout;
    if (holdout && holdout->file == source.file && holdout->line == source.line) {
      found.source_line = source.text;
    }
  }
  return found;
}

double time_stalled(std::vector<Stall>& stalls) {
  std::sort(stalls.begin(), stalls.end(),
            [](const Stall& a, const Stall& b) { return a.at_ns < b.at_ns; });
  double total_ns = 0;
  std::int64_t counted_until = 0;
  for (const Stall& stall : stalls) {
    const std::int64_t from = std::max(stall.at_ns, counted_until);
    counted_until = std::max(from, stall.at_ns + stall.duration_ns);
    total_ns += static_cast<double>(counted_until - from);
  }
  return total_ns;
}

std::vector<const Cell*> in_order(const std::map<Identity, Cell>& cells,
                                  const Strings& workload_order) {
  std::map<std::pair<std::ptrdiff_t, Identity>, const Cell*> ordered;
  for (const auto& [identity, cell] : cells) {
    Identity order = identity;
    order[kCollector] = static_cast<std::int64_t>(cell.collector.position);
    order[kPolicy] = static_cast<std::int64_t>(cell.policy.position);
    const auto listed = std::ranges::find(workload_order, cell.first().workload);
    ordered[{listed - workload_order.begin(), std::move(order)}] = &cell;
  }
  std::vector<const Cell*> sorted;
  sorted.reserve(ordered.size());
  for (const auto& [key, cell] : ordered) sorted.push_back(cell);
  return sorted;
}

}  // namespace

std::optional<double> use_of(const RunRecord& run, Resource resource) {
  const auto unless_zero = [](auto figure) {
    return figure == 0 ? std::nullopt : std::optional(static_cast<double>(figure));
  };
  switch (resource) {
    case Resource::kWall: return unless_zero(run.wall_ns);
    case Resource::kCpu: return run.cpu_ns;
    case Resource::kCollectorCpu: return run.collector_cpu_ns;
    case Resource::kPeakMemory: break;
  }
  return unless_zero(run.peak_rss_bytes);
}

bool has_finished(const RunRecord& run) {
  // A watched program that ended badly has an error, but no fault.
  return run.outcome == Outcome::kOk && run.ended_by == EndedBy::kFinished && run.error.empty();
}

struct Dataset::Digest {
  SeriesBuilder builder;
  std::vector<Outage> pauses;
  std::uint64_t checksum = 0;
  std::size_t position = 0;  // in its file
  std::size_t number = 0;    // by which the observer knows it
  RunRecord run;
  SeriesByKind series;
  std::vector<double> utilisation;
  double stalled_ns = 0;
  double stopped_ns = 0;
  std::optional<SetUpStop> set_up_stop;

  void add(const StopRecord& stop) {
    builder.add(stop);
    stopped_ns += static_cast<double>(stop.stopped_ns);
    pauses.push_back({stop.at_ns, stop.pause_ns, 0});
    checksum = checksum * 31 + stop.at_ns + 7 * stop.ttsp_ns + 3 * stop.pause_ns;
  }

  void finish(RunRecord&& finished, bool with_utilisation) {
    run = std::move(finished);
    for (const StopRecord& stop : std::exchange(run.stops, {})) add(stop);
    series = std::move(builder).finish(run);
    set_up_stop = longest_set_up_stop(run);
    stalled_ns = std::min(time_stalled(run.stalls), static_cast<double>(run.wall_ns));

    std::vector<Outage> outages = std::move(pauses);
    for (Outage& pause : outages) pause.ps = run.procs;
    for (const Stall& stall : std::exchange(run.stalls, {})) {
      outages.push_back({stall.at_ns, stall.duration_ns, 1});
    }
    if (with_utilisation) {
      utilisation = minimum_utilisation(outages, run.procs, run.wall_ns, utilisation_windows());
    }
    std::exchange(run.warmup_stops, {});
    std::exchange(run.requests, {});
    std::exchange(run.trace, {});
    std::exchange(run.stack_lines, {});
  }

  std::string fingerprint() const {
    std::string text = fmt::format("{} {} {}", run.seed, run.wall_ns, checksum);
    for (const auto& [dimension, value] : identity_of(run)) text += " " + format_value(value);
    return hash_text(text);
  }
};

bool is_oversubscribed(const Cell& cell) {
  return std::any_of(cell.runs.begin(), cell.runs.end(), [](const RunRecord& run) {
    return run.oversubscribed && !is_fault(run.outcome);
  });
}

std::size_t Cell::sound_runs() const {
  return std::count_if(runs.begin(), runs.end(),
                       [](const RunRecord& run) { return !is_fault(run.outcome); });
}

std::vector<Estimate> Cell::metric(const std::string& name) const {
  std::vector<Estimate> values;
  for (const RunRecord& run : runs) {
    const auto found = run.metrics.find(name);
    if (is_fault(run.outcome) || found == run.metrics.end()) continue;
    if (std::isfinite(found->second)) values.push_back({found->second});
  }
  return values;
}

std::vector<Estimate> Cell::use(Resource resource) const {
  std::vector<Estimate> values;
  for (const RunRecord& run : runs) {
    const std::optional<double> used = use_of(run, resource);
    if (used && has_finished(run)) values.push_back({*used});
  }
  return values;
}

std::string Row::suffix() const {
  return kind == StopKind::kForced ? "" : fmt::format(" ({})", name_of(kind));
}

std::string Row::why_empty() const {
  const auto run = std::find_if(cell->runs.begin(), cell->runs.end(),
                                [](const RunRecord& each) { return !is_fault(each.outcome); });
  if (run == cell->runs.end()) return "every run had a fault";
  if (kind != StopKind::kForced) return "the heap asked for no stop";
  if (has_busy_plain_threads(*run)) return "only plain threads ran, and no stop waits for those";
  if (run->outcome == Outcome::kHeldUp) return "held up before the first request";
  return "the run ended before the first request";
}

void Dataset::add(RunRecord&& run) {
  Digest digest;
  digest.finish(std::move(run), with_utilisation_);
  pool(std::move(digest));
}

FileSummary Dataset::add_file(const std::string& path, StopObserver* observer) {
  FileSummary summary;
  std::set<std::string> in_this_file;
  const auto pool_if_new = [&](Digest&& digest) {
    const std::string fingerprint = digest.fingerprint();
    in_this_file.insert(fingerprint);
    if (fingerprints_.contains(fingerprint)) {
      summary.repeated_runs.insert(digest.position);
      return;
    }
    const std::size_t number = digest.number;
    const Cell& cell = pool(std::move(digest));
    if (observer) observer->place_run(number, cell);
  };

  Digest current;
  std::deque<Digest> awaiting_context;  // a file may give its context after its runs
  const auto on_run = [&](RunRecord&& run) {
    Digest digest = std::exchange(current, {});
    current.position = digest.position + 1;
    if (observer) digest.number = observer->end_run(run);
    digest.finish(std::move(run), with_utilisation_);
    if (digest.run.context.empty()) return awaiting_context.push_back(std::move(digest));
    pool_if_new(std::move(digest));
  };
  const auto on_stop = [&](StopRecord&& stop) {
    current.add(stop);
    if (observer) observer->add(stop);
  };
  summary.context = read_results(open_input(path).get(), path, {on_run, on_stop});
  for (; !awaiting_context.empty(); awaiting_context.pop_front()) {
    awaiting_context.front().run.context = summary.context;
    pool_if_new(std::move(awaiting_context.front()));
  }
  fingerprints_.merge(in_this_file);
  return summary;
}

const Cell& Dataset::pool(Digest&& digest) {
  const Identity identity = identity_of(digest.run);
  Cell& cell = (digest.run.placement ? timed_ : cells_)[identity];
  machines_.try_emplace(machine_name(digest.run.context), digest.run.context);
  RunRecord& run = cell.runs.emplace_back(std::move(digest.run));
  cell.stopped_ns.push_back(digest.stopped_ns);
  if (cell.runs.size() == 1) {
    cell.identity = identity;
  } else {
    for (Values* shared : {&run.params, &run.param_help, &run.settings, &run.context})
      shared->clear();
  }
  if (is_fault(run.outcome)) return cell;

  for (const StopKind kind : kStopKinds) cell.series[kind].merge(digest.series[kind]);
  cell.wall_ns += static_cast<double>(run.wall_ns);
  cell.stalled_ns += digest.stalled_ns;
  const auto wait_of = [](const auto& set_up) { return set_up ? set_up->stop.ttsp_ns : -1; };
  if (wait_of(digest.set_up_stop) > wait_of(cell.longest_set_up_stop)) {
    cell.longest_set_up_stop = std::move(digest.set_up_stop);
  }
  cell.utilisation.resize(std::max(cell.utilisation.size(), digest.utilisation.size()), 1);
  for (std::size_t i = 0; i < digest.utilisation.size(); ++i) {
    cell.utilisation[i] = std::min(cell.utilisation[i], digest.utilisation[i]);
  }
  return cell;
}

void Dataset::name_all(const Dimension& dimension, const Strings& built_in, Shown Cell::* shown) {
  std::vector<Cell*> all;
  for (auto* cells : {&cells_, &timed_}) {
    for (auto& [identity, cell] : *cells) all.push_back(&cell);
  }
  for (const Cell* cell : all) {
    versions_[{dimension, plain_name(dimension, *cell)}].insert(cell->identity.at(dimension));
  }
  std::set<std::string> names;
  for (Cell* cell : all) {
    (cell->*shown).name = has_versions(dimension, *cell)
                              ? format_value(cell->identity.at(dimension))
                              : plain_name(dimension, *cell);
    names.insert((cell->*shown).name);
  }
  Strings order = built_in;
  for (const std::string& name : names) add_once(order, name);
  for (Cell* cell : all) {
    (cell->*shown).position = std::ranges::find(order, (cell->*shown).name) - order.begin();
  }
}

void Dataset::note_what_varies(const std::vector<const Cell*>& cells) {
  std::map<std::pair<std::string, Dimension>, std::pair<Value, std::size_t>> first_values;
  std::map<std::string, std::size_t> cells_in_scope{{"", cells.size()}};
  for (const Cell* cell : cells) {
    ++cells_in_scope[cell->first().workload];
    for (const auto& [dimension, value] : cell->identity) {
      auto& [first, sharing] =
          first_values.try_emplace({scope_of(dimension, *cell), dimension}, value, 0).first->second;
      sharing += first == value ? 1 : 0;
    }
  }
  for (const auto& [scoped, seen] : first_values) {
    if (seen.second != cells_in_scope[scoped.first]) varying_.insert(scoped);
  }
}

void Dataset::sort(const Strings& workload_order) {
  name_all(kPolicy, names_in(policies()), &Cell::policy);
  name_all(kCollector, names_in(collectors()), &Cell::collector);
  sorted_ = in_order(cells_, workload_order);
  sorted_timed_ = in_order(timed_, workload_order);

  note_what_varies(sorted_);
  std::vector<const Cell*> timed_policies = sorted_timed_;
  std::erase_if(timed_policies,
                [](const Cell* cell) { return cell->first().preempt == kBaseline; });
  note_what_varies(timed_policies);

  std::set<StopKind> kinds;
  for (const Row& row : rows()) kinds.insert(row.kind);
  mixed_kinds_ = kinds.size() > 1;
}

std::vector<Row> Dataset::rows() const {
  std::vector<Row> all;
  for (const Cell* cell : sorted_) {
    const bool forced = value_of<std::int64_t>(cell->first().settings, "stops") > 0;
    const std::size_t before = all.size();
    for (const StopKind kind : kStopKinds) {
      const Row row{cell, kind};
      if (row.series().size() > 0 || (forced && kind == StopKind::kForced)) all.push_back(row);
    }
    if (all.size() == before) all.push_back({cell, StopKind::kHeap});
  }
  return all;
}

std::vector<const Cell*> Dataset::all_cells() const {
  std::vector<const Cell*> all = sorted_;
  all.insert(all.end(), sorted_timed_.begin(), sorted_timed_.end());
  return all;
}

bool Dataset::has_faults() const {
  return std::ranges::any_of(
      all_cells(), [](const Cell* cell) { return cell->sound_runs() < cell->runs.size(); });
}

bool Dataset::varies(const Dimension& dimension, const Cell& cell) const {
  return varying_.contains({scope_of(dimension, cell), dimension});
}

bool Dataset::has_versions(const Dimension& dimension, const Cell& cell) const {
  const auto found = versions_.find({dimension, plain_name(dimension, cell)});
  return found != versions_.end() && found->second.size() > 1;
}

std::string Dataset::label(const Cell& cell, const std::set<Dimension>& except) const {
  std::string text = cell.first().workload;
  Identity shown = cell.identity;
  shown[kPolicy] = cell.policy.name;
  shown[kCollector] = cell.collector.name;
  for (const auto& [dimension, value] : shown) {
    if (dimension == kWorkload || except.contains(dimension) || !varies(dimension, cell)) continue;
    text += " " + dimension.describe(value);
  }
  return printable(text);
}

std::string Dataset::label(const Row& row, const std::set<Dimension>& except) const {
  return label(*row.cell, except) + (mixed_kinds_ ? row.suffix() : "");
}

}  // namespace stw::lab
