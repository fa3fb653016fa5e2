#include "tests/plugin/fake_runtime.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>

namespace stw::testing {
namespace {

constexpr auto kStackPreempt = static_cast<std::uint64_t>(-1314);
constexpr int kPagePollBytes = 6;
constexpr std::size_t kPageBytes = 4096;

Module* loading = nullptr;
Observation seen;
std::uint64_t steps_at_last_check = 0;
std::function<void()> check_hook;

void set_guard(std::uint64_t guard) { asm volatile("mov %0, %%fs:0x70" ::"r"(guard) : "memory"); }

void end_unchecked_stretch() {
  seen.most_steps_unchecked =
      std::max(seen.most_steps_unchecked, steps_taken - steps_at_last_check);
  steps_at_last_check = steps_taken;
}

void note_check(std::uintptr_t address) {
  end_unchecked_stretch();
  seen.last_check = address;
  if (check_hook) check_hook();
}

void on_fault(int, siginfo_t*, void* context) {
  greg_t& pc = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
  const auto* code = reinterpret_cast<const unsigned char*>(pc);
  if (code[0] != 0x85 || code[1] != 0x05) std::abort();  // Not `test %eax, offset(%rip)`.
  ++seen.page_polls;
  note_check(pc);
  pc += kPagePollBytes;
}

}  // namespace

extern "C" {

volatile std::uint64_t steps_taken = 0;

void on_check(std::uintptr_t return_address) {
  ++seen.guard_checks;
  note_check(return_address - 1);
}

void register_subjects(const Subject* subjects, std::size_t count) {
  loading->subjects = {subjects, count};
}

void stw_register_code(const char* instrumentation, void (*probe)(), void* poll_page) {
  loading->instrumentation = instrumentation;
  loading->probe = probe;
  loading->poll_page = poll_page;
}
}

Module::Module(const std::string& variant)
    : path(SUBJECT_DIRECTORY "/subjects_" + variant + ".so") {
  loading = this;
  handle_ = dlopen(path.c_str(), RTLD_NOW);
  loading = nullptr;
  if (handle_ == nullptr) throw std::runtime_error(dlerror());
}

Module::~Module() { dlclose(handle_); }

const Subject& Module::subject(const std::string& name) const {
  for (const Subject& candidate : subjects) {
    if (candidate.name == name) return candidate;
  }
  throw std::out_of_range("no subject " + name);
}

Observation Module::observe(const std::string& name, std::int64_t n,
                            const std::function<void()>& at_each_check) const {
  check_hook = at_each_check;
  const Observation observation = observe([run = subject(name).run, n] { return run(n); });
  check_hook = nullptr;
  return observation;
}

Observation Module::observe(const std::function<std::uint64_t()>& code) const {
  struct sigaction action = {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);

  seen = {};
  steps_taken = 0;
  steps_at_last_check = 0;
  if (poll_page != nullptr) mprotect(poll_page, kPageBytes, PROT_NONE);
  set_guard(kStackPreempt);
  seen.result = code();
  set_guard(0);
  if (poll_page != nullptr) mprotect(poll_page, kPageBytes, PROT_READ);

  end_unchecked_stretch();
  seen.steps = steps_taken;
  return seen;
}

}  // namespace stw::testing
