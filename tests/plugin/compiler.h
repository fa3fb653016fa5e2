// Compiles snippets with the flags that the stwlab command gives a user's file.
#pragma once

#include <string>
#include <vector>

namespace stw::testing {

using Arguments = std::vector<std::string>;

struct Outcome {
  bool succeeded;
  std::string output;  // Standard output and error.

  bool mentions(const std::string& text) const { return output.find(text) != std::string::npos; }
};

Outcome run(const Arguments& command);

// Compiles each source as a file of its own, and links them into a module.
Outcome build_module(const std::vector<std::string>& sources, const Arguments& extra_flags = {});

// Builds a program with the given checks, or with no plug-in if they are empty, and runs it.
Outcome build_and_run(const std::string& source, const Arguments& extra_flags,
                      const std::string& instrumentation);

}  // namespace stw::testing
