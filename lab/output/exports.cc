#include "lab/output/exports.h"

#include <algorithm>
#include <cmath>

#include "lab/output/holdouts.h"
#include "lab/plan/experiment.h"

namespace stw::lab {
namespace {

class JsonExporter : public Exporter {
 public:
  JsonExporter(std::FILE* file, const Values& context) : writer_(file, context) {}
  void add(const RunRecord& run, std::size_t) override { writer_.add(run); }
  void finish() override { writer_.finish(); }

 private:
  ResultWriter writer_;
};

std::string csv_value(const Values& values, const std::string& key) {
  const auto found = values.find(key);
  if (found == values.end()) return "";
  const std::string text = format_value(found->second);
  return std::holds_alternative<std::string>(found->second) ? csv_text(text) : text;
}

std::string per_p(const StopRecord& stop, std::optional<std::int64_t> ProcessorRecord::* time) {
  Strings times;
  for (const ProcessorRecord& p : stop.ps) {
    if (p.*time) times.push_back(fmt::format("P{}={}", &p - stop.ps.data(), *(p.*time)));
  }
  return join(times, " ");
}

std::string holdout_columns(const std::optional<Holdout>& holdout) {
  if (!holdout) return ",,,,,";
  return fmt::format("{},{},{},{},{},{}", holdout->goroutine, csv_text(holdout->name),
                     holdout->cause ? name_of(*holdout->cause) : "", csv_text(holdout->function),
                     csv_text(holdout->file),
                     holdout->line > 0 ? std::to_string(holdout->line) : "");
}

template <class T>
std::string if_present(const std::optional<T>& figure) {
  return figure ? fmt::format("{}", *figure) : "";
}

// The columns that tell a run from others. Every CSV file has them, on either side of its own.
class RunColumns {
 public:
  explicit RunColumns(Strings params) : params_(std::move(params)) {}

  std::string header(std::string_view own) const {
    std::string text =
        fmt::format("workload,preempt,gc,procs,run,seed,outcome,{},source_hash,machine", own);
    for (const std::string& param : params_) text += "," + csv_text("param_" + param);
    for (const Option& option : options()) {
      if (!option.setting.empty()) text += "," + option.setting;
    }
    return text + ",runtime_hash,build,preempt_hash,gc_hash,placement";
  }

  static std::string before(const RunRecord& run, std::size_t number) {
    return fmt::format("{},{},{},{},{},{},{}", csv_text(run.workload), csv_text(run.preempt),
                       csv_text(run.gc), run.procs, number, run.seed, name_of(run.outcome));
  }

  std::string after(const RunRecord& run) const {
    std::string text = csv_text(run.source_hash) + "," + machine_name(run.context);
    for (const std::string& param : params_) text += "," + csv_value(run.params, param);
    for (const Option& option : options()) {
      if (!option.setting.empty()) text += "," + csv_value(run.settings, option.setting);
    }
    text += "," + csv_text(run.runtime_hash) + "," + csv_text(run.build);
    for (const auto* source : {&run.preempt_source, &run.gc_source}) {
      text += "," + (*source ? csv_text((*source)->hash) : "");
    }
    return text + "," + if_present(run.placement);
  }

 private:
  Strings params_;
};

// A row for each of a run's stops, or each of its requests.
class CsvExporter : public Exporter {
 public:
  // Gives the columns of each row to its second argument.
  using Rows = void (*)(const RunRecord&, const std::function<void(const std::string&)>&);

  CsvExporter(std::FILE* file, const Strings& params, std::string_view columns, Rows rows)
      : file_(file), run_columns_(params), rows_(rows) {
    put(file_, run_columns_.header(columns) + "\n");
  }

  void add(const RunRecord& run, std::size_t number) override {
    const std::string before = RunColumns::before(run, number);
    const std::string after = run_columns_.after(run);
    rows_(run, [&](const std::string& row) {
      put(file_, fmt::format("{},{},{}\n", before, row, after));
    });
  }

 private:
  std::FILE* file_;
  RunColumns run_columns_;
  Rows rows_;
};

constexpr std::string_view kWholeRunColumns =
    "ended_by,error,wall_ns,cpu_ns,collector_cpu_ns,spin_cpu_ns,peak_rss_bytes,progress,steal_ns,"
    "oversubscribed,requests,real_stops,timed_out_stops,total_ttsp_ns,total_pause_ns";

std::string whole_run_columns(const RunRecord& run) {
  std::size_t timed_out = 0;
  double ttsp_ns = 0;
  double pause_ns = 0;
  for (const StopRecord& stop : run.stops) {
    timed_out += stop.timed_out ? 1 : 0;
    ttsp_ns += static_cast<double>(stop.ttsp_ns);
    pause_ns += static_cast<double>(stop.pause_ns);
  }
  const auto used = [&](Resource resource) {
    const std::optional<double> figure = use_of(run, resource);
    return figure ? fmt::format("{:.0f}", *figure) : "";
  };
  return fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{},{:.0f},{:.0f}",
                     is_lost(run.outcome) ? "" : name_of(run.ended_by), csv_text(run.error),
                     used(Resource::kWall), used(Resource::kCpu), used(Resource::kCollectorCpu),
                     if_present(run.spin_cpu_ns), used(Resource::kPeakMemory),
                     if_present(run.progress), run.steal_ns, run.oversubscribed,
                     run.requests.size(), run.stops.size(), timed_out, ttsp_ns, pause_ns);
}

class RunsCsvExporter : public Exporter {
 public:
  RunsCsvExporter(std::FILE* file, const Strings& params) : file_(file), run_columns_(params) {}

  void add(const RunRecord& run, std::size_t number) override {
    Values more;
    for (const auto& [name, value] : run.metrics) {
      if (std::isfinite(value)) more["metric_" + name] = value;
    }
    for (const auto& [key, value] : run.settings) {
      const bool has_column = std::ranges::count(options(), key, &Option::setting) > 0;
      if (!has_column) more["setting_" + key] = value;
    }
    for (const auto& [column, value] : more) more_columns_.insert(column);
    rows_.emplace_back(fmt::format("{},{},{}", RunColumns::before(run, number),
                                   whole_run_columns(run), run_columns_.after(run)),
                       std::move(more));
  }

  void finish() override {
    std::string header = run_columns_.header(kWholeRunColumns);
    for (const std::string& column : more_columns_) header += "," + csv_text(column);
    put(file_, header + "\n");
    for (auto& [line, more] : rows_) {
      std::string rest;
      for (const std::string& column : more_columns_) rest += "," + csv_value(more, column);
      put(file_, fmt::format("{}{}\n", line, rest));
    }
  }

 private:
  std::FILE* file_;
  RunColumns run_columns_;
  std::set<std::string> more_columns_;
  // The columns that every run has, and the values of those that only some have.
  std::vector<std::pair<std::string, Values>> rows_;
};

constexpr std::string_view kStopColumns =
    "at_ns,reason,timed_out,running_ps,ttsp_ns,stopped_ns,restart_ns,pause_ns,mark_ns,sweep_ns,"
    "lazy_sweep_ns,phase,cycle,heap_bytes,live_bytes,signals_sent,signals_refused_foreign_code,"
    "signals_refused_runtime,holdout_goroutine,holdout_name,holdout_cause,holdout_function,"
    "holdout_file,holdout_line,arrived_ns,resumed_ns,roots_ns,patched_sites";

void stop_rows(const RunRecord& run, const std::function<void(const std::string&)>& put_row) {
  for (const StopRecord& stop : run.stops) {
    const CollectorWork& work = stop.work;
    put_row(fmt::format(
        "{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}", stop.at_ns,
        name_of(stop.reason), stop.timed_out, stop.running_ps, stop.ttsp_ns, stop.stopped_ns,
        stop.restart_ns, stop.pause_ns, work.mark_ns, work.sweep_ns, work.lazy_sweep_ns,
        name_of(work.phase), work.cycle, work.heap_bytes, work.live_bytes, stop.signals.sent,
        stop.signals.refused_foreign_code, stop.signals.refused_runtime,
        holdout_columns(stop.holdout), per_p(stop, &ProcessorRecord::arrived_ns),
        per_p(stop, &ProcessorRecord::resumed_ns), work.roots_ns, stop.patched_sites));
  }
}

constexpr std::string_view kRequestColumns = "at_ns,ttsp_ns,timed_out,stop,pause_ns";

void request_rows(const RunRecord& run, const std::function<void(const std::string&)>& put_row) {
  for (const Request& request : run.requests) {
    const StopRecord& stop = run.stops.at(request.stop);
    put_row(fmt::format("{},{},{},{},{}", request.at_ns, request.ttsp_ns, request.timed_out,
                        request.stop, request.ttsp_ns + stop.pause_ns - stop.ttsp_ns));
  }
}

std::string log_line(const StopRecord& stop, std::size_t number) {
  const auto time = [](std::int64_t ns) { return format_duration(static_cast<double>(ns)); };
  std::string line =
      fmt::format("stop {} @{:.6f}s {}: {}{}+{}+{} = {}, {} running", number,
                  static_cast<double>(stop.at_ns) / 1e9, name_of(stop.reason),
                  stop.timed_out ? "timed out, >" : "", time(stop.ttsp_ns), time(stop.stopped_ns),
                  time(stop.restart_ns), time(stop.pause_ns), stop.running_ps);
  if (const CollectorWork& work = stop.work; work.phase != Phase::kNone) {
    line += fmt::format(", gc {} {} mark {} sweep {}, {}", work.cycle, name_of(work.phase),
                        time(work.mark_ns), time(work.sweep_ns),
                        format_size(static_cast<double>(work.heap_bytes)));
    if (work.phase != Phase::kStartMarking) {
      line += "->" + format_size(static_cast<double>(work.live_bytes));
    }
  }
  if (stop.patched_sites > 0) line += ", " + count_of(stop.patched_sites, "patched site");
  if (stop.signals.sent > 0) line += ", " + count_of(stop.signals.sent, "signal");
  if (stop.holdout) line += ", last " + describe_holdout(*stop.holdout);
  return line + "\n";
}

class LogExporter : public Exporter {
 public:
  explicit LogExporter(std::FILE* file) : file_(file) {}

  void add(const RunRecord& run, std::size_t number) override {
    put(file_, fmt::format("# run {}: {}: {}\n", number, describe_run(run), name_of(run.outcome)));
    for (std::size_t i = 0; i < run.stops.size(); ++i) put(file_, log_line(run.stops[i], i + 1));
  }

 private:
  std::FILE* file_;
};

}  // namespace

std::unique_ptr<Exporter> json_exporter(std::FILE* file, const Values& context) {
  return std::make_unique<JsonExporter>(file, context);
}

std::unique_ptr<Exporter> csv_exporter(std::FILE* file, const Strings& params) {
  return std::make_unique<CsvExporter>(file, params, kStopColumns, stop_rows);
}

std::unique_ptr<Exporter> requests_csv_exporter(std::FILE* file, const Strings& params) {
  return std::make_unique<CsvExporter>(file, params, kRequestColumns, request_rows);
}

std::unique_ptr<Exporter> runs_csv_exporter(std::FILE* file, const Strings& params) {
  return std::make_unique<RunsCsvExporter>(file, params);
}

std::unique_ptr<Exporter> log_exporter(std::FILE* file) {
  return std::make_unique<LogExporter>(file);
}

std::string csv_text(std::string_view text) {
  const bool formula = trim(text).find_first_of("=+-@") == 0;
  std::string cell = (formula ? "'" : "") + std::string(text);
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  return '"' + replace_all(cell, "\"", "\"\"") + '"';
}

std::string describe_run(const RunRecord& run) {
  std::string text = fmt::format("{} preempt={} gc={} procs={} seed={}", run.workload,
                                 versioned_name(run.preempt, run.preempt_source),
                                 versioned_name(run.gc, run.gc_source), run.procs, run.seed);
  if (run.placement) text += fmt::format(" placement={}", *run.placement);
  for (const auto& [name, value] : run.params) text += " " + name + "=" + format_value(value);
  return printable(text);
}

}  // namespace stw::lab
