#include "lab/program/programs.h"

#include <algorithm>

#include "gc/registry.h"
#include "lab/plan/matrix.h"

namespace stw::lab {
namespace {

bool is_part_of_name(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

// Looks for `int main(`, with any spacing, so as to pass over a comment about "the main (...)".
bool defines_main(std::string_view text) {
  constexpr std::string_view kName = "main";
  for (std::size_t at = text.find(kName); at != std::string_view::npos;
       at = text.find(kName, at + 1)) {
    if (at == 0 || is_part_of_name(text[at - 1])) continue;
    const std::string_view before = trim(text.substr(0, at));
    const bool has_type =
        std::ranges::any_of(std::array{"int", "auto", "signed", "int32_t"},
                            [&](const char* type) { return before.ends_with(type); });
    if (has_type && trim(text.substr(at + kName.size())).starts_with('(')) return true;
  }
  return false;
}

void refuse_options(const Experiment& experiment, const Strings& names, std::string_view reason) {
  for (const std::string& name : names) {
    const auto given = experiment.options.find(name);
    if (given == experiment.options.end()) continue;
    throw BadInput(fmt::format("{}: {}", given->second.front().where, reason));
  }
}

// The user's own collector is loaded only in the program's process, which refuses it before main.
void refuse_write_barriers(const Experiment& experiment) {
  const auto given = experiment.options.find("gc");
  if (given == experiment.options.end()) return;
  Strings fit;
  Strings unfit;
  for (const gc::Registration& collector : gc::registered_collectors()) {
    (collector.may_need_write_barrier ? unfit : fit).push_back(collector.name);
  }
  for (const Word& word : given->second) {
    if (!contains(unfit, word.text)) continue;
    word.reject("needs a write barrier, which a program does not have; the choices are " +
                join(fit));
  }
}

}  // namespace

bool is_program_file(const fs::path& file) {
  if (is_c_source(file)) return true;
  const std::string text = read_file(file).value_or("");
  return text.find("STW_WORKLOAD") == std::string::npos &&
         text.find("<stwlab/") == std::string::npos && defines_main(text);
}

std::optional<std::string> instrumentation_of(const fs::path& executable) {
  const std::string bytes = read_file(executable).value_or("");
  for (const std::string& name : instrumentations()) {
    // <stwlab/instrumented.h> leaves these words in every file of a program.
    if (bytes.find("stwlab program with " + name + " checks") != std::string::npos) return name;
  }
  return std::nullopt;
}

void add_trailing_words(Experiment& experiment, Strings words) {
  if (words.empty()) return;
  const bool names_nothing = experiment.workloads.empty() && !experiment.build_command;
  if (names_nothing && (is_cxx_source(words.front()) || is_c_source(words.front()) ||
                        contains(built_in_names(), words.front()))) {
    // Here `--` only ends the options, as for a file whose name begins with a dash.
    for (const std::string& word : words) experiment.workloads.push_back({word, ""});
    return;
  }
  if (names_nothing || experiment.build_command) {
    experiment.executable = {words.front(), ""};
    words.erase(words.begin());
  }
  experiment.arguments.push_back(std::move(words));
}

Source find_executable(const Experiment& experiment) {
  const Word& word = *experiment.executable;
  Source source{"", fs::canonical(experiment.directory), word.text, SourceKind::kExecutable};
  if (experiment.build_command) {
    source.kind = SourceKind::kProject;
    source.build_command = experiment.build_command->text;
    source.file =
        (source.directory / word.text).lexically_normal().lexically_relative(source.directory);
    if (source.file.empty() || *source.file.begin() == "..")
      word.reject("is outside the folder that is built");
    return source;
  }
  std::error_code error;
  if (!fs::is_regular_file(source.directory / source.file, error)) {
    word.reject("cannot be read: " + (error ? error.message() : "not a file"));
  }
  if (!instrumentation_of(source.directory / source.file)) {
    word.reject("has no checks; give its build command to --build, or compile it with `stwlab cc`");
  }
  refuse_options(experiment, {"cxxflags", "ldflags", "poll-spacing"},
                 "the program is built already; give this to its compiler, or use --build");
  return source;
}

Module module_of_executable(const Source& source) {
  const fs::path path = source.directory / source.file;
  return {path, hash_text(read_file(path).value_or("")), ""};
}

WorkloadInfo declaration_of_program(const Source& source) {
  WorkloadInfo program;
  program.name =
      source.kind == SourceKind::kProgramFile ? source.file.stem() : source.file.filename();
  program.description = "A program with its own main";
  return program;
}

void check_program_options(const Experiment& experiment, bool has_program) {
  if (experiment.build_command && !experiment.executable) {
    throw BadInput(experiment.build_command->where +
                   (experiment.origin.empty()
                        ? " needs a program after --, as in: stwlab run --build make -- ./pigz big"
                        : " needs a program; add a line like program = \"./pigz\""));
  }
  if (has_program) {
    refuse_options(experiment, {"procs", "stack-size"},
                   "a program makes its own threads, so this applies only to workloads");
    refuse_write_barriers(experiment);
  } else if (!experiment.arguments.empty()) {
    reject(
        experiment,
        "only a program with its own main takes arguments; a workload has parameters, for --set");
  }
}

std::vector<Strings> argument_lists(const Experiment& experiment) {
  std::vector<Strings> lists;
  for (const Strings& list : experiment.arguments) {
    if (std::ranges::find(lists, list) == lists.end()) lists.push_back(list);
  }
  if (lists.empty()) lists.emplace_back();
  return lists;
}

std::vector<RunRecord> runtimes_for_program(const Experiment& experiment, const Source& source,
                                            const Choices& choices,
                                            std::vector<RunRecord> runtimes) {
  if (!experiment.options.contains("duration")) {
    const auto longest = static_cast<std::int64_t>(option_named("duration").max);
    for (RunRecord& runtime : runtimes) runtime.settings["duration_ns"] = longest;
  }
  if (source.kind != SourceKind::kExecutable) return runtimes;

  const std::string built_with = instrumentation_of(source.directory / source.file).value_or("no");
  std::erase_if(runtimes, [&](const RunRecord& runtime) {
    const Registered& policy = choices.policy_of(runtime);
    const std::string& needed = policy.instrumentation;
    const bool fits = can_run(needed, policy.reach.value_or(Reach::kFunctionEntries), built_with);
    if (!fits && experiment.options.contains("preempt")) {
      reject(experiment,
             fmt::format(
                 "{} has {} checks, and the policy {} needs it built with --instrumentation={}",
                 in_quotes(source.file.string()), built_with, in_quotes(runtime.preempt), needed));
    }
    return !fits;
  });
  return runtimes;
}

void describe_program(RunRecord& request, const Source& source, const Strings& arguments) {
  request.program = true;
  request.params["args"] = shell_words(arguments);
  if (source.kind == SourceKind::kProject) request.params["built_by"] = source.build_command;
}

}  // namespace stw::lab
