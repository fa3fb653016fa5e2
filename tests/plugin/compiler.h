// Compiles snippets with the flags that the stwlab command gives a user's file.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace stw::testing {

using Arguments = std::vector<std::string>;

struct Outcome {
  bool succeeded;
  std::string output;  // Standard output and error.

  bool mentions(const std::string& text) const { return output.find(text) != std::string::npos; }
};

Outcome run(const Arguments& command);

struct Source {
  Source(std::string code, Arguments own_flags = {})
      : text(std::move(code)), flags(std::move(own_flags)) {}
  Source(const char* code) : text(code) {}

  std::string text;
  Arguments flags;  // for this file alone
  bool is_c = false;
};

Source c_source(std::string text, Arguments flags = {});

// The assembly for `source`, or the compiler's messages.
Outcome assembly_of(const Source& source);

// Compiles each source as a file of its own, and links them into a module.
Outcome build_module(const std::vector<Source>& sources, const Arguments& extra_flags = {});

// Builds a program with the given checks, or with no plug-in if they are empty, and runs it.
Outcome build_and_run(const std::vector<Source>& sources, const Arguments& extra_flags,
                      const std::string& instrumentation);

}  // namespace stw::testing
