#include "lab/plan/experiment.h"

#include <algorithm>

#include "harness/runner/request.h"

namespace stw::lab {
namespace {

constexpr double kDayNs = 24 * 3600e9;
constexpr double kMostBytes = 0x1p46;

std::vector<Option> make_options() {
  const Config defaults;
  const std::int64_t derived = 0;
  return {
      {"preempt", Kind::kName, "Policies, by name or as .cc files; default: every built-in one"},
      {"gc", Kind::kName, "Collectors, by name or as .cc files; default: " + defaults.gc},
      {"procs", Kind::kCount, "Ps; default: the usable CPUs, at least 2", "", derived, 1,
       kMaxProcs},
      {"runs", Kind::kCount, "Fresh processes for each cell; default: 1, or 5 in a sweep", "",
       derived, 1, 100'000},
      {"seed", Kind::kCount, "Seeds the order of the runs and their gaps; default: 1", "", derived,
       0, 1e15},
      {"stops", Kind::kCount,
       "Requests for a forced stop; 0 leaves only the heap's; default: 200, or the workload's own",
       "stops", derived, 0, kMaxStops},
      {"gap", Kind::kDuration, "Twice the mean time between two requests, in place of --watch",
       "gap_ns", derived, 1, kDayNs},
      {"deadline", Kind::kDuration, "A stop that takes longer is given up", "deadline_ns",
       defaults.deadline.count(), 1e3, kDayNs},
      {"duration", Kind::kDuration, "Upper bound on one run", "duration_ns",
       std::int64_t{30'000'000'000}, 1e3, kDayNs},
      {"heap-limit", Kind::kSize, "Largest heap; default: a quarter of usable memory",
       "heap_limit_bytes", derived, 0x1p20, kMostBytes},
      {"heap-growth", Kind::kReal, "Collect at this many times the live heap", "heap_growth",
       defaults.heap_growth, 1.01, 1000},
      {"time-slice", Kind::kDuration, "How long a goroutine runs before sysmon asks it to yield",
       "time_slice_ns", defaults.time_slice.count(), 1e3, kDayNs},
      {"sysmon-period", Kind::kDuration, "sysmon's shortest sleep", "sysmon_period_ns",
       defaults.sysmon_period.count(), 1e3, kDayNs},
      {"retry-period", Kind::kDuration, "How often the stopper asks a late P again",
       "retry_period_ns", defaults.retry_period.count(), 1e3, kDayNs},
      {"poll-spacing", Kind::kCount,
       "Instructions between two polls of an inner loop, or `never` in counted loops; default: the "
       "plug-in's",
       "poll_spacing", derived, 1, 1'000'000},
      {"stack-size", Kind::kSize, "Largest stack of a goroutine", "stack_size_bytes",
       static_cast<std::int64_t>(defaults.stack_size), 0x1p18, 0x1p34},
      {"pin", Kind::kSwitch, "Bind running Ms to CPUs", "pin", false},
      {"verify-heap", Kind::kSwitch, "Check each marking by marking again; poison freed memory",
       "verify_heap", false},
      {"torture", Kind::kSwitch, "Delay every protocol step, and preempt at every chance",
       "torture", false},
      {"cxxflags", Kind::kFlags, "More compiler flags, as one argument", "cxxflags", std::string()},
      {"ldflags", Kind::kFlags, "More linker flags, as one argument", "ldflags", std::string()},
      {"watch", Kind::kDuration,
       "The program's time to spread the requests over, or `end`; default: 2s, or more if needed",
       "watch_ns", derived, 1e3, kDayNs},
      {"cost", Kind::kSwitch, "Also give each policy's slowdown against a build without checks", "",
       false},
      {"placements", Kind::kCount, "For --cost: the layouts of the code, each timed once", "",
       std::int64_t{9}, 1, 1000},
      {"cost-time", Kind::kDuration,
       "For --cost: how long a load that counts its progress is timed", "",
       std::int64_t{200'000'000}, 1e6, kDayNs},
  };
}

}  // namespace

const std::vector<Option>& options() {
  static const std::vector<Option> all = make_options();
  return all;
}

const Option& option_named(std::string_view name) {
  return *std::find_if(options().begin(), options().end(),
                       [&](const Option& option) { return option.name == name; });
}

std::string Option::unit_key() const { return kind == Kind::kDuration ? name + "_ns" : setting; }

Value Option::parse(const Word& word) const {
  if (name == "watch" && trim(word.text) == kWatchToTheEnd) return std::string(kWatchToTheEnd);
  if (name == "poll-spacing" && trim(word.text) == kNeverPoll) return std::string(kNeverPoll);
  Value value;
  switch (kind) {
    case Kind::kName:
    case Kind::kFlags: return word.text;
    case Kind::kSwitch: return parse_bool(word);
    case Kind::kCount: value = parse_integer(word); break;
    case Kind::kReal: value = parse_real(word); break;
    case Kind::kDuration: value = parse_duration(word); break;
    case Kind::kSize: value = parse_size(word); break;
  }
  check_range(word, unit_key(), value, min, max);
  return value;
}

void check_range(const Word& word, std::string_view key, const Value& value,
                 const std::optional<Value>& min, const std::optional<Value>& max) {
  if (min && as_number(value) < as_number(*min)) {
    word.reject("is too small; the least is " + format_setting(key, *min));
  }
  if (max && as_number(value) > as_number(*max)) {
    word.reject("is too large; the limit is " + format_setting(key, *max));
  }
}

void add_list(Words& words, const Word& list) {
  for (const std::string& item : split(list.text, ',')) {
    words.push_back({std::string(trim(item)), list.where});
  }
}

void add_option(Experiment& experiment, const Option& option, const Word& word) {
  Words& words = experiment.options[option.name];
  if (option.kind == Kind::kFlags) {
    words.push_back(word);  // A comma is part of a flag, as in -Wl,-rpath.
  } else {
    add_list(words, word);
  }
}

void add_assignment(Experiment& experiment, const Word& assignment) {
  const std::size_t equals = assignment.text.find('=');
  if (equals == std::string::npos) assignment.reject("is not of the form KEY=VALUE[,VALUE...]");
  const std::string key(trim(assignment.text.substr(0, equals)));
  add_list(experiment.params[key],
           {assignment.text.substr(equals + 1), assignment.where + " " + printable(key)});
}

}  // namespace stw::lab
