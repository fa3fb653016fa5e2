#include "workloads/harness/deadlock.h"

#include <fmt/format.h>

#include "runtime/spawn.h"
#include "workloads/harness/symbolizer.h"

namespace stw::harness {

std::string describe_sleeping_goroutines() {
  constexpr std::size_t kShown = 20;
  std::string text;
  std::size_t count = 0;
  for (const rt::Goroutine& g : rt::all_goroutines()) {
    if (g.state.load() != rt::GoroutineState::kWaiting || g.system || ++count > kShown) continue;
    text += fmt::format("\ngoroutine {} \"{}\":", g.id, g.name.data());
    if (g.bound_machine != nullptr) {
      text += " holds a std::mutex or the like";
      continue;
    }
    const rt::Registers registers = g.context.saved_registers();
    const auto* from = reinterpret_cast<const std::byte*>(registers.values[rt::Registers::kRsp]);
    const std::span stack(from, reinterpret_cast<const std::byte*>(g.stack_top));
    std::vector<Frame> frames = backtrace_of({registers, stack}).frames;
    // From the call into the runtime outwards.
    while (frames.size() > 1 && frames[1].object == frames[0].object) frames.erase(frames.begin());
    for (const Frame& frame : frames) {
      text += fmt::format("\n    {}  {}:{}", frame.function, frame.file, frame.line);
    }
  }
  if (count > kShown) text += fmt::format("\nand {} more", count - kShown);
  return text;
}

}  // namespace stw::harness
