#include "lab/watch/wording.h"

namespace stw::lab {

std::string why_not_watched(watch::Reach reach) {
  switch (reach) {
    case watch::Reach::kNothing:
      return "the program did not load stwlab's library. It is linked statically, or is "
             "set-user-ID "
             "or not an x86-64 program. watch needs one that links libgc.so dynamically.";
    case watch::Reach::kPreloaded:
      return "the program has not loaded libgc, the Boehm collector; `ldd` lists what it links. To "
             "measure code of your own, see `stwlab run`.";
    case watch::Reach::kLibgcLoaded: return "the program links libgc, but has not started it.";
    case watch::Reach::kLibgcWithoutThreads:
      return "the program's libgc was built without threads, and so never stops the world.";
    case watch::Reach::kLibgcOutOfReach:
      return "the program has Boehm linked in statically, or one older than 7.6. watch needs one "
             "that links libgc.so dynamically.";
    case watch::Reach::kRecording: break;
  }
  return "";
}

Strings watch_caveats(const RunRecord& run) {
  Strings notes;
  const std::string name = printable(run.workload);
  if (!run.error.empty()) {
    notes.push_back(fmt::format("{} {}. Its stops until then count.", name, printable(run.error)));
  }
  if (run.outcome == Outcome::kHeldUp) {
    notes.push_back(name + " ended while a stop was waiting, which counts as far as it was seen.");
  }
  const auto note_count = [&](const char* metric, const char* text) {
    const auto found = run.metrics.find(metric);
    if (found != run.metrics.end())
      notes.push_back(fmt::format("{}: {}: {}.", name, text, found->second));
  };
  note_count(kMissedStops,
             "collections that are missing, since stwlab fell behind or lost Boehm's callback");
  note_count(kUnfinishedStops, "stops that are left out, since the program ended in their midst");
  note_count(kOtherProcesses,
             "other processes that used Boehm, of which only the first is recorded");
  if (run.metrics.contains(kRefusedHolds)) {
    notes.push_back(name + ": ptrace was refused, so a late thread that was running has no line.");
  }
  return notes;
}

std::string watch_advice(const Loop& loop) {
  const PlaceKey& key = loop.lines.front().first;
  if (key.is_stopper) {
    return "Every thread had stopped, and the collecting one had no CPU. See `stwlab doctor`.";
  }
  switch (key.cause) {
    case Cause::kNoSafepoint:
      return "The thread ran with Boehm's suspend signal blocked. Leave GC_get_suspend_signal() "
             "out "
             "of its masks, those of its signal handlers too.";
    case Cause::kBlocked:
      return "The thread slept where Boehm's suspend signal could not reach it. Unblock that "
             "signal, or make the call inside GC_do_blocking.";
    case Cause::kForeignCode:
      return "The kernel was busy in a syscall that no signal interrupts. Make it on smaller "
             "pieces, or inside GC_do_blocking.";
    case Cause::kPageFault:
      return "The kernel was handling a page fault, which nothing interrupts. Touch the memory "
             "beforehand, or do without huge pages.";
    case Cause::kOffCpu:
      return "The thread could have run, and the OS gave it no CPU. Use fewer threads, and see "
             "`stwlab doctor`.";
    default:
      return "No look at the thread showed where its time went. `stwlab doctor` measures the "
             "machine's own stalls.";
  }
}

}  // namespace stw::lab
