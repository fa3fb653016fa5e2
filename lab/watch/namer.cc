#include "lab/watch/namer.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "harness/holdout.h"

namespace stw::lab {
namespace {

// A thread that is in one of these was sent there by its caller, whose line is the one to change.
bool is_system_library(const std::string& object) {
  constexpr std::array kPrefixes{"libc.so",  "libm.so", "libstdc++.so", "libgcc_s.so",
                                 "ld-linux", "[vdso",   "libgc.so",     "stwlab-watch.so"};
  return object.empty() || std::any_of(kPrefixes.begin(), kPrefixes.end(), [&](const char* prefix) {
           return object.starts_with(prefix);
         });
}

// "libfoo.so+0x1234", with the address that addr2line and objdump use for that file.
std::string object_and_offset(harness::Symbolizer& symbolizer, const Frame& frame,
                              std::uintptr_t address) {
  Dwarf_Addr bias = 0;
  dwfl_module_getelf(dwfl_addrmodule(symbolizer.unwinder().session(), address), &bias);
  return fmt::format("{}+{:#x}", frame.object, address - bias);
}

// A relative path starts where the compiler ran, which is seldom where the program does.
std::string where_it_lies(harness::Symbolizer& symbolizer, const std::string& file,
                          std::uintptr_t address) {
  const char* folder = dwfl_line_comp_dir(dwfl_getsrc(symbolizer.unwinder().session(), address));
  if (folder == nullptr) return file;
  const std::filesystem::path whole = (std::filesystem::path(folder) / file).lexically_normal();
  std::error_code unknown;
  return whole.is_absolute() && std::filesystem::exists(whole, unknown) ? whole.string() : file;
}

harness::Backtrace backtrace(harness::Symbolizer& symbolizer, const rt::StackSnapshot& snapshot) {
  harness::Backtrace trace;
  for (const std::uintptr_t address : symbolizer.unwinder().addresses(snapshot)) {
    const bool had_own = trace.own.has_value();
    for (Frame frame : symbolizer.frames_at(address)) {
      const bool has_symbol = !frame.function.empty() && !frame.function.starts_with('+');
      const bool is_candidate = !had_own && !is_system_library(frame.object);
      if (is_candidate && frame.file.empty()) {
        // The samples of one loop have many offsets, and this is what makes them one place.
        trace.inlined_in = has_symbol
                               ? frame.function
                               : object_and_offset(symbolizer, frame,
                                                   symbolizer.unwinder().start_of_stretch(address));
        const std::string offset = object_and_offset(symbolizer, frame, address);
        trace.own = frame;
        trace.own->function = has_symbol ? offset + " in " + frame.function : offset;
      } else if (is_candidate && harness::is_workload_file(frame.file)) {
        if (trace.own) trace.inlined_in = frame.function;
        frame.file = where_it_lies(symbolizer, frame.file, address);
        if (!trace.own) trace.own = frame;
      }
      trace.frames.push_back(std::move(frame));
    }
  }
  // Every thread begins in libc, which tells nobody anything.
  while (trace.own && is_system_library(trace.frames.back().object)) trace.frames.pop_back();
  if (!trace.own && !trace.frames.empty()) trace.own = trace.frames.front();
  return trace;
}

}  // namespace

Namer::Namer() = default;
Namer::~Namer() = default;

Holdout Namer::with_places(const Blame& blame, const std::string& mappings) {
  Holdout holdout = blame.holdout;
  if (blame.stretches.empty()) return holdout;
  if (!symbolizer_ || mappings != mappings_) {
    mappings_ = mappings;
    symbolizer_ = std::make_unique<harness::Symbolizer>(mappings);
  }
  std::vector<rt::Evidence> evidence;
  evidence.reserve(blame.stretches.size());
  for (const auto& [until, cause, code, copy] : blame.stretches) {
    evidence.push_back({{copy.registers, copy.stack}, until, cause, code});
  }
  harness::add_places(holdout, evidence, [&](const rt::StackSnapshot& snapshot) {
    return backtrace(*symbolizer_, snapshot);
  });
  return holdout;
}

}  // namespace stw::lab
