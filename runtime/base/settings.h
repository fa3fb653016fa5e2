#pragma once

#include <stwlab/detail/function_ref.h>
#include <stwlab/runtime/clock.h>

#include <cstddef>
#include <cstdint>

// Spares each use of one of the runtime's few globals a load from the global offset table.
#define STW_INTERNAL [[gnu::visibility("hidden")]]

namespace stw::rt {

class Policy;

// Fixed before the first thread starts.
struct Settings {
  Policy* policy = nullptr;
  int procs = 0;
  // The mutators are the threads of a program, and `procs` is only the most that there can be.
  bool program = false;
  int usable_cpus = 0;
  bool pin = false;
  bool trace = false;
  bool torture = false;
  std::uint64_t seed = 0;
  Duration deadline{};
  int held_up_after = 0;
  Duration time_slice{};
  Duration sysmon_period{};
  Duration retry_period{};
  std::size_t stack_size = 0;
  // Every M runs its whole life through this.
  void (*run_thread)(detail::FunctionRef<void()> life) = nullptr;
};

STW_INTERNAL extern Settings settings;

}  // namespace stw::rt
