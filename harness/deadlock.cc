#include "harness/deadlock.h"

#include <fmt/format.h>

#include "harness/stack_text.h"
#include "runtime/scheduler/spawn.h"
#include "runtime/supervisor/deadlock_watch.h"

namespace stw::harness {
namespace {

std::optional<rt::Registers> registers_of(const rt::Goroutine& g) {
  if (g.context.saved_stack_pointer() != nullptr) return g.context.saved_registers();
  for (const rt::Machine* m : rt::all_machines()) {
    if (rt::goroutine_held_by(*m) == &g && m->has_wait_site.load()) return m->wait_site;
  }
  return std::nullopt;
}

std::string describe_stack(const rt::Goroutine& g) {
  const std::optional<rt::Registers> registers = registers_of(g);
  if (!registers) return " its stack is not known";
  std::vector<Frame> frames = backtrace_from(*registers, &g).frames;
  // Of the innermost library's frames, only the one that the program called is of interest.
  while (frames.size() > 1 && frames[1].object == frames[0].object) frames.erase(frames.begin());
  return list_frames(frames);
}

}  // namespace

std::string describe_sleeping_goroutines() {
  constexpr std::size_t kShown = 20;
  std::string text;
  std::size_t count = 0;
  for (const rt::Goroutine& g : rt::all_goroutines()) {
    if (g.state.load() == rt::GoroutineState::kDead || g.system || ++count > kShown) continue;
    text += fmt::format("\ngoroutine {} \"{}\":{}", g.id, g.name.data(), describe_stack(g));
  }
  if (count > kShown) text += fmt::format("\nand {} more", count - kShown);
  return text;
}

}  // namespace stw::harness
