#include "tests/plugin/fake_runtime.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <stwlab/runtime/code.h>
#include <stwlab/runtime/guard.h>
#include <stwlab/runtime/memory.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <map>
#include <stdexcept>
#include <utility>

#include "runtime/platform/registers.h"
#include "runtime/platform/text_mirror.h"

namespace stw::testing {
namespace {

Registration* loading = nullptr;
Observation seen;
std::uint64_t steps_at_last_check = 0;
bool poll_faulted = false;

void end_unchecked_stretch() {
  seen.most_steps_unchecked =
      std::max(seen.most_steps_unchecked, steps_taken - steps_at_last_check);
  steps_at_last_check = steps_taken;
}

void on_fault(int, siginfo_t*, void* context) {
  rt::Interrupted interrupted(context);
  if (!interrupted.at_page_poll() && !interrupted.at_thread_poll()) std::abort();
  poll_faulted = true;
  interrupted.skip(interrupted.at_page_poll() ? rt::kPagePollBytes : rt::kThreadPollBytes);
  interrupted.divert_to_morestack();
}

void handle_faults() {
  static std::array<char, 128 << 10> memory;
  const stack_t stack{.ss_sp = memory.data(), .ss_flags = 0, .ss_size = memory.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, nullptr);
}

// Does all that the ABI lets a function do to its caller's registers.
[[gnu::noipa]] void overwrite_registers() {
  asm volatile(R"(
    .irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
      movq $-1, %\name
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
      pcmpeqb %xmm\number, %xmm\number
    .endr
    fninit)");
}

}  // namespace

extern "C" {

volatile std::uint64_t steps_taken = 0;
std::uint32_t stw_stop_epoch = 0;
__thread const void* volatile stw_thread_poll = &stw_stop_epoch;

void stw_answer_check(std::uintptr_t stack_pointer) {
  ++(std::exchange(poll_faulted, false) ? seen.faults : seen.guard_checks);
  end_unchecked_stretch();
  // A patched site has called the check, which has pushed the flags.
  const auto* stack = reinterpret_cast<std::uintptr_t*>(stack_pointer);
  const std::uintptr_t caller = stack[-1 - static_cast<int>(rt::kRedZoneBytes / sizeof *stack)];
  constexpr unsigned char kPopFlags = 0x9d;
  seen.last_check =
      (*reinterpret_cast<const unsigned char*>(caller) == kPopFlags ? stack[1] : caller) - 1;
  overwrite_registers();
}

void stw_note_pointer_casts() {}

void* __wrap___cxa_allocate_exception(std::size_t bytes) {
  return abi::__cxa_allocate_exception(bytes);
}

void register_subjects(const Subject* subjects, std::size_t count) {
  loading->subjects = {subjects, count};
}

void stw_register_code(const char* instrumentation, void (*probe)(), void* poll_page,
                       void* /*plain_begin*/, void* /*plain_end*/) {
  loading->instrumentation = instrumentation;
  loading->probe = probe;
  loading->poll_page = poll_page;
}

void stw_register_patch_sites(rt::PatchSite* begin, rt::PatchSite* end) {
  loading->sites = {begin, end};
  const auto [first, last] = std::ranges::minmax_element(begin, end, {}, &rt::PatchSite::address);
  loading->distance_to_writable = rt::TextMirror(first->address(), last->address() + 1).distance();
}
}

Module::Module(const std::string& variant)
    : path(SUBJECT_DIRECTORY "/subjects_" + variant + ".so") {
  static std::map<std::string, Registration> loaded;
  loading = &loaded[variant];
  void* const handle = dlopen(path.c_str(), RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  dlclose(handle);
  Registration::operator=(*loading);
}

void Module::set_sites(unsigned char rt::PatchSite::* value) const {
  for (const rt::PatchSite& site : sites) {
    *reinterpret_cast<volatile unsigned char*>(site.address() + distance_to_writable) = site.*value;
  }
}

const Subject& Module::subject(const std::string& name) const {
  for (const Subject& candidate : subjects) {
    if (candidate.name == name) return candidate;
  }
  throw std::out_of_range("no subject " + name);
}

Observation Module::observe(const std::string& name, std::int64_t n) const {
  return observe([run = subject(name).run, n] { return run(n); });
}

Observation Module::observe(const std::function<std::uint64_t()>& code) const {
  handle_faults();
  seen = {};
  steps_taken = 0;
  steps_at_last_check = 0;
  if (poll_page != nullptr) mprotect(poll_page, rt::kPageBytes, PROT_NONE);
  set_sites(&rt::PatchSite::active);
  stw_thread_poll = reinterpret_cast<const void*>(STW_ARMED_POLL);
  rt::store_guard(rt::kStackPreempt);
  seen.result = code();
  rt::store_guard(0);
  stw_thread_poll = &stw_stop_epoch;
  set_sites(&rt::PatchSite::idle);
  if (poll_page != nullptr) mprotect(poll_page, rt::kPageBytes, PROT_READ);

  end_unchecked_stretch();
  seen.steps = steps_taken;
  return seen;
}

}  // namespace stw::testing
