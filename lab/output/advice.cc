#include "lab/output/advice.h"

#include <algorithm>

#include "harness/runner/request.h"

namespace stw::lab {
namespace {

// A policy is a cure if it leaves under this share of the loop's waiting.
constexpr double kLeftByCure = 0.1;

// A line that was seen both inside a library and in its own code makes calls that keep returning.
bool makes_short_calls(const Loop& loop, const PlaceKey& line) {
  std::set<Code> codes;
  for (const auto& [key, place] : loop.lines) {
    if (key.file == line.file && key.line == line.line) {
      codes.insert(place.codes.begin(), place.codes.end());
    }
  }
  return codes.contains(Code::kLibrary) && codes.contains(Code::kChecked);
}

bool can_stop(const Registered& policy, Code code, bool short_calls) {
  // A loop's poll comes between two short calls, where a signal would mostly find the library.
  const bool polls = policy.reach >= Reach::kLoops && policy.instrumentation != "entry";
  switch (code) {
    case Code::kChecked: return policy.reach >= Reach::kLoops;
    case Code::kUnchecked: return policy.reach >= Reach::kOwnCode;
    case Code::kLibrary: return policy.reach == Reach::kAnywhere || (polls && short_calls);
    case Code::kAsleep: return policy.reach == Reach::kAnywhere;
    case Code::kKernel:
    case Code::kRuntime:
    case Code::kUnknown: return false;
  }
  return false;
}

// The built-in policies and those of the user's that are in the results, by the names shown.
std::vector<Registered> known_policies(const std::vector<Row>& rows) {
  std::map<Shown, OwnSource> own;
  for (const Row& row : rows) {
    if (const auto& source = row.cell->first().preempt_source) own[row.cell->policy] = *source;
  }
  std::vector<Registered> known = registered_so_far().policies;
  for (const auto& [shown, source] : own) {
    known.push_back({shown.name, source.instrumentation, source.reach});
  }
  return known;
}

bool is_made_for(const Registered& policy, const Loop& loop) {
  double out_of_reach = 0;
  for (const auto& [key, place] : loop.lines) {
    const bool short_calls = makes_short_calls(loop, key);
    const auto is_stopped = [&](Code code) { return can_stop(policy, code, short_calls); };
    if (std::none_of(place.codes.begin(), place.codes.end(), is_stopped)) {
      out_of_reach += loop.share_of(place);
    }
  }
  return out_of_reach < kLeftByCure;
}

bool differ_only_in_policy(const Row& first, const Row& second) {
  Identity identity = first.cell->identity;
  identity[kPolicy] = second.cell->identity.at(kPolicy);
  return first.kind == second.kind && identity == second.cell->identity;
}

// The row's waiting in this loop as a share of its run time, so that a run which was cut short
// weighs as much as any other.
double waiting_in(const Loop& loop, const Row& row) {
  double waited_ns = 0;
  for (const auto& [key, place] : row.series().places) {
    const auto is_same_line = [&key = key](const auto& line) {
      return line.first.file == key.file && line.first.line == key.line &&
             line.first.outer_function == key.outer_function;
    };
    if (std::any_of(loop.lines.begin(), loop.lines.end(), is_same_line))
      waited_ns += place.waited_ns;
  }
  return waited_ns / std::max(row.cell->wall_ns, 1.0);
}

std::string remedy_for(const Loop& loop) {
  const auto& [key, place] = loop.lines.front();
  if (key.is_stopper && key.cause != Cause::kRuntime) {
    return "Every goroutine had stopped, and the stopper itself had no CPU. See `stwlab doctor`.";
  }
  if (key.is_stopper) {
    const std::string slow = "Most of the wait went to the stopper's own syscall.";
    return key.outer_function == "mprotect"
               ? slow + " That waits for any other thread that is changing the memory map."
               : slow;
  }
  switch (key.cause) {
    case Cause::kNotAsked:
      return "The policy had not asked the goroutine to stop. Yield more often.";
    case Cause::kNoSafepoint: return "The code passes no check. Make a real call in the loop.";
    case Cause::kForeignCode:
      return makes_short_calls(loop, key)
                 ? "The loop calls only library code, which has no checks. Make a call of your own "
                   "in it."
                 : "Library code has no checks. Call it on smaller pieces, or wrap it in "
                   "stw::blocking.";
    case Cause::kRuntime:
      return "The scheduler or the allocator was in a step that cannot be stopped.";
    case Cause::kBlocked:
      return "The thread slept in the kernel. Wrap the call in stw::blocking, or lock with "
             "stw::Mutex.";
    case Cause::kPageFault:
      return "The kernel was handling a page fault, which nothing interrupts. Touch the memory "
             "during set-up, or do without huge pages.";
    case Cause::kOffCpu:
      return "The thread could have run, and the OS gave it no CPU. Use fewer Ps, and see `stwlab "
             "doctor`.";
    case Cause::kUnknown:
      return "No look at the thread showed where its time went. `stwlab doctor` measures the "
             "machine's own stalls.";
  }
  return "";
}

// A program has no goroutines, no Ps, and no stw::blocking to call.
std::string remedy_in_program(const Loop& loop) {
  const PlaceKey& key = loop.lines.front().first;
  if (key.is_stopper) return replace_all(remedy_for(loop), "goroutine", "thread");
  switch (key.cause) {
    case Cause::kNotAsked: return "The policy had not asked the thread to stop.";
    case Cause::kForeignCode:
      if (makes_short_calls(loop, key)) break;
      return "Library code has no checks. Call it on smaller pieces, or build it with the program.";
    case Cause::kBlocked:
      return "The thread slept in the kernel, in a call that is not known as a wait.";
    case Cause::kPageFault:
      return "The kernel was handling a page fault, which nothing interrupts.";
    case Cause::kOffCpu:
      return "The thread could have run, and the OS gave it no CPU. Use fewer threads, and see "
             "`stwlab doctor`.";
    default: break;
  }
  return remedy_for(loop);
}

}  // namespace

Cures cures_for(const Loop& loop, const std::vector<Row>& rows, const std::vector<Row>& all_rows) {
  if (loop.lines.front().first.file.empty()) return {};
  const Row& worst = *std::max_element(rows.begin(), rows.end(), [&](const Row& a, const Row& b) {
    return waiting_in(loop, a) < waiting_in(loop, b);
  });
  Cures cures;
  for (const Registered& policy : known_policies(all_rows)) {
    const auto peer = std::find_if(all_rows.begin(), all_rows.end(), [&](const Row& row) {
      return row.cell->policy.name == policy.name && row.series().size() > 0 &&
             differ_only_in_policy(worst, row);
    });
    if (peer == all_rows.end()) {
      if (is_made_for(policy, loop)) cures.expected.push_back(policy.name);
      continue;
    }
    // A policy that is held up somewhere else may never get to wait here.
    const auto tail = [](const Row& row) { return row.series().ttsp.all.percentile(0.99).value; };
    const bool is_no_worse = peer->series().timed_out == 0 && tail(*peer) <= 2 * tail(worst);
    if (is_no_worse && waiting_in(loop, *peer) < kLeftByCure * waiting_in(loop, worst)) {
      cures.measured.push_back(policy.name);
    }
  }
  return cures;
}

std::string advice_for(const Loop& loop, const Cures& cures, bool is_program) {
  std::string advice = is_program ? remedy_in_program(loop) : remedy_for(loop);
  if (!cures.measured.empty()) advice += " Here it was cured by " + join(cures.measured) + ".";
  if (!cures.expected.empty()) {
    advice += cures.measured.empty() ? " Or use one of " : " Also made for it: ";
    advice += join(cures.expected) + ".";
  }
  return advice;
}

}  // namespace stw::lab
