// A stand-in for the runtime, which takes every check and counts them. The slow path is the real
// one.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "runtime/mutator/patch_sites.h"
#include "tests/plugin/subjects.h"

namespace stw::testing {

struct Observation {
  std::uint64_t result = 0;
  std::uint64_t steps = 0;
  std::uint64_t guard_checks = 0;
  std::uint64_t faults = 0;
  std::uint64_t most_steps_unchecked = 0;
  std::uintptr_t last_check = 0;  // An address inside its instructions.

  std::uint64_t checks() const { return guard_checks + faults; }
};

// What a module's constructors announce.
struct Registration {
  std::string instrumentation;
  std::span<const Subject> subjects;
  void (*probe)() = nullptr;
  void* poll_page = nullptr;
  std::span<const rt::PatchSite> sites;
  std::uintptr_t distance_to_writable = 0;
};

// One build of subjects.cc, such as "loop_O2".
class Module : public Registration {
 public:
  explicit Module(const std::string& variant);

  const Subject& subject(const std::string& name) const;

  // Runs a subject with the guard tripped and every kind of poll armed.
  Observation observe(const std::string& name, std::int64_t n) const;
  Observation observe(const std::function<std::uint64_t()>& code) const;

  // Under `hotspot`, each function is checked as it returns too.
  std::uint64_t checks_per_call() const { return instrumentation == "hotspot" ? 2 : 1; }

  std::string path;

 private:
  void set_sites(unsigned char rt::PatchSite::* value) const;
};

}  // namespace stw::testing
