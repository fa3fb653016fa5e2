#include "harness/holdout.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "harness/symbolizer.h"

namespace stw::harness {
namespace {

auto line_of(const Spell& spell) { return std::tie(spell.file, spell.line, spell.function); }

Spell spell_of(const rt::Evidence& evidence, const Backtrace& trace) {
  const Frame own = trace.own.value_or(Frame{});
  const bool unchecked = evidence.code == Code::kChecked && !trace.has_checks;
  return {evidence.until.count(), evidence.cause, unchecked ? Code::kUnchecked : evidence.code,
          own.function,           own.file,       own.line,
          trace.inlined_in};
}

void append(std::vector<Spell>& spells, const Spell& next) {
  const Spell* last = spells.empty() ? nullptr : &spells.back();
  if (last != nullptr && last->cause == next.cause && last->code == next.code &&
      line_of(*last) == line_of(next)) {
    spells.back().until_ns = next.until_ns;
  } else {
    spells.push_back(next);
  }
}

Holdout blame_stopper(const rt::Diagnosis& late) {
  Holdout holdout;
  holdout.goroutine = late.goroutine.id;
  holdout.name = kStopperName;
  holdout.cause = late.cause;
  if (late.cause == Cause::kRuntime) holdout.function = rt::settings.policy->traits().asks_with;
  return holdout;
}

// The wait was for the scheduler, the collector or the requester, whose lines are not the
// program's.
Holdout blame_runtime(const rt::Diagnosis& late) {
  Holdout holdout;
  const bool ran = late.cause != Cause::kOffCpu && late.cause != Cause::kUnknown;
  holdout.cause = ran ? Cause::kRuntime : late.cause;
  return holdout;
}

Holdout name_goroutine(const ProcessorRecord& p) {
  Holdout holdout;
  holdout.goroutine = p.goroutine;
  holdout.name = p.name;
  return holdout;
}

std::optional<Holdout> last_to_arrive(const std::vector<ProcessorRecord>& ps) {
  const ProcessorRecord* last = nullptr;
  for (const ProcessorRecord& p : ps) {
    if (p.activity != Activity::kRunning) continue;
    if (last == nullptr || p.arrived_ns > last->arrived_ns) last = &p;
  }
  return last == nullptr ? std::nullopt : std::optional(name_goroutine(*last));
}

}  // namespace

void add_places(Holdout& holdout, std::span<const rt::Evidence> evidence,
                const BacktraceOf& backtrace) {
  std::map<std::tuple<std::string, int, std::string>, rt::Duration> times;
  rt::Duration from{};
  rt::Duration most{-1};
  for (const rt::Evidence& piece : evidence) {
    Backtrace trace = backtrace(piece.snapshot);
    const Spell spell = spell_of(piece, trace);
    append(holdout.spells, spell);
    const rt::Duration length = piece.until - std::exchange(from, piece.until);
    if (piece.cause != holdout.cause) continue;
    const rt::Duration time = times[line_of(spell)] += length;
    if (time <= most) continue;
    most = time;
    std::tie(holdout.file, holdout.line, holdout.function) = line_of(spell);
    holdout.stack = std::move(trace.frames);
  }
}

std::optional<Holdout> find_holdout(const rt::Diagnosis* late, std::vector<ProcessorRecord>& ps) {
  if (late == nullptr) return last_to_arrive(ps);
  ProcessorRecord& p = ps[late->p];
  if (p.activity == Activity::kRequesting) return blame_stopper(*late);
  if (p.activity != Activity::kRunning) return blame_runtime(*late);

  p.goroutine = late->goroutine.id;
  p.name = late->goroutine.name.data();
  Holdout holdout = name_goroutine(p);
  holdout.cause = late->cause;
  add_places(holdout, late->evidence, backtrace_of);
  return holdout;
}

}  // namespace stw::harness
