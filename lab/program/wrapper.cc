#include "lab/program/wrapper.h"

#include <unistd.h>

#include <algorithm>

#include "lab/plan/compile.h"
#include "lab/plan/experiment.h"

namespace stw::lab {
namespace {

bool has_any(const Strings& arguments, const Strings& options) {
  return std::ranges::find_first_of(arguments, options) != arguments.end();
}

// Without an input the compiler only answers a question, such as --version.
bool has_input(const Strings& arguments) {
  const Strings takes_next_word{"-o",  "-x",  "-I",       "-L",          "-D",       "-U",
                                "-B",  "-l",  "-z",       "-include",    "-isystem", "-MF",
                                "-MT", "-MQ", "-Xlinker", "-Xassembler", "--param"};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i] == "-" || !arguments[i].starts_with('-')) return true;
    if (contains(takes_next_word, arguments[i])) ++i;
  }
  return false;
}

// A holdout's line comes from the debug information.
bool strips(const std::string& argument) {
  return contains({"-s", "-Wl,-s", "-Wl,-S", "-Wl,--strip-all", "-Wl,--strip-debug"}, argument);
}

// Removes our own options, which come ahead of the compiler's.
Build take_options(Strings& arguments) {
  Build build;
  for (; !arguments.empty(); arguments.erase(arguments.begin())) {
    const std::size_t equals = arguments.front().find('=');
    const std::string name = arguments.front().substr(0, equals);
    const Word value{equals == std::string::npos ? "" : arguments.front().substr(equals + 1), name};
    if (name == "--instrumentation") {
      if (!contains(instrumentations(), value.text)) {
        reject_unknown(name, "instrumentation", value.text, instrumentations());
      }
      build.instrumentation = value.text;
    } else if (name == "--poll-spacing") {
      build.poll_spacing = spacing_text(option_named("poll-spacing").parse(value));
    } else if (name == "--baseline") {
      build.is_baseline = true;
    } else {
      break;
    }
  }
  return build;
}

}  // namespace

std::string compiler_for(Language language) {
  return language == Language::kC ? toolchain_flags("c-compiler").front() : compiler_path();
}

Strings with_checks(Language language, const Build& build, Strings arguments) {
  Strings line{compiler_for(language)};
  const auto add = [&](const Strings& more) { line.insert(line.end(), more.begin(), more.end()); };
  // Builds preprocess all sorts of text, in which our header would be out of place.
  if (!has_input(arguments) || has_any(arguments, {"-E", "-M", "-MM"})) {
    add(arguments);
    return line;
  }
  if (!has_any(arguments, {"-c", "-S", "-r", "-fsyntax-only"})) {
    if (has_any(arguments, {"-static", "--static", "-static-pie"})) {
      throw BadInput(
          "a program with checks cannot be linked with -static, since the runtime is a shared "
          "library");
    }
    add(toolchain_flags("link-program"));
  }
  std::erase_if(arguments, strips);
  add(arguments);
  // These come last, to overrule -flto and -g0.
  add(toolchain_flags("program-" + build.instrumentation));
  add(plugin_flags(build));
  return line;
}

void become_compiler(Language language, Strings arguments) {
  const Build build = take_options(arguments);
  Strings line = with_checks(language, build, std::move(arguments));
  std::vector<char*> words;
  for (std::string& word : line) words.push_back(word.data());
  words.push_back(nullptr);
  execv(words.front(), words.data());
  throw std::system_error(errno, std::generic_category(), "cannot start " + line.front());
}

}  // namespace stw::lab
